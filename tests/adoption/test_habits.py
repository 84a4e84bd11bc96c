"""`init`, the Python API, the pytest plugin and the shell."""

import importlib.metadata
import subprocess
import sys

import pytest

from replayproof import __version__, api
from replayproof.cli import COMMANDS
from support import replayproof


def test_the_starter_runs_through_the_api_and_is_never_overwritten(tmp_path):
    assert replayproof("init", cwd=tmp_path).exit_code == 0
    run = api.run(tmp_path / "stories", stores=["sqlite"], out=tmp_path / "run")
    assert (run.manifest.counts["holds"], run.manifest.counts["hazard"]) == (1, 1)
    assert (run.exit_code(), run.exit_code("hazard")) == (0, 1)
    assert api.verify(api.open_run(run.path), digest=run.manifest.digest).ok

    story = tmp_path / "stories/refund_story.py"
    story.write_text("mine")
    assert replayproof("init", cwd=tmp_path).exit_code == 2
    assert story.read_text() == "mine"


@pytest.mark.slow
def test_pytest_runs_each_case_as_a_test(tmp_path):
    replayproof("init", tmp_path)
    story = (tmp_path / "refund_story.py").read_text()
    wrong = (
        '\n@scenario()\ndef wrong_sum(lab):\n    lab.check("sum", 2, 3)\n\ndef test_plain():\n    assert 1\n'
    )
    (tmp_path / "test_refunds.py").write_text(story + wrong)
    installed = importlib.metadata.entry_points(group="pytest11", name="replayproof")
    plugin = [] if installed else ["-p", "replayproof.pytest_plugin"]
    stores = ["--replayproof-store=sqlite", "--replayproof-store=memory"]
    command = [sys.executable, "-m", "pytest", "-v", *plugin, *stores]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    assert "1 failed, 3 passed, 2 skipped, 1 warning" in output, output
    assert "approval_outlives_a_kill[sqlite] PASSED" in output
    assert "violated: sum: wanted 3, observed 2" in output
    assert "remedy:" in output


def test_version_help_and_a_mistyped_command():
    assert __version__ in replayproof("--version").stdout
    for name in COMMANDS:
        assert f"Usage: replayproof {name}" in replayproof(name, "--help").stdout
    assert 'Did you mean "verify"?' in replayproof("verfy").stderr


def test_the_shell_completes_commands_and_options():
    def completions(*words):
        asked = {"COMP_WORDS": " ".join(["replayproof", *words]), "COMP_CWORD": str(len(words))}
        return replayproof(env={"_REPLAYPROOF_COMPLETE": "bash_complete", **asked}).stdout.split()

    assert completions("ve") == ["plain,verify"]
    assert completions("run", "--no") == ["plain,--no-fork"]
