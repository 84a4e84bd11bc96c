"""Whole runs that share a cache, on toy packages."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from support import COMMAND, receipts, replayproof, write

FILES = {
    "look.py": """
        import json, pathlib, sys
        import langgraph
        print(json.dumps([langgraph.VERSION, len(list(pathlib.Path(sys.prefix).parent.glob("env-*")))]))
    """,
    "story.py": """
        from replayproof.story import scenario

        @scenario()
        def looks_around(lab):
            seen = lab.script("look.py").json
            lab.check("release, and environments alive", seen, seen)
    """,
}


@pytest.fixture
def run(index, tmp_path):
    write(tmp_path, FILES)

    def run(out, *versions):
        envs = [f"--env={version}" for version in versions]
        result = replayproof("run", "story.py", *envs, "--out", out, cwd=tmp_path)
        assert result.exit_code == 0, result.output
        return sorted(receipt["findings"][0]["observed"] for receipt in receipts(tmp_path / out))

    return run


@pytest.mark.slow
def test_runs_fill_a_cold_cache_together_and_then_need_no_index(index, run):
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(run, "abc", ["1.0.0"] * 3)) == [[["1.0.0", 1]]] * 3
    index.stop()
    assert run("offline", "1.0.0") == [["1.0.0", 1]]


def test_a_run_killed_while_it_downloads_does_not_harm_the_next(index, run, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))  # What a SIGKILL leaves goes with the test.
    assert replayproof("lock", "1.0.0").exit_code == 0
    index.asked.clear()
    index.may_answer.clear()
    victim = subprocess.Popen([*COMMAND, "run", "story.py", "--env=1.0.0", "--out=killed"], cwd=tmp_path)
    assert index.asked.wait(60)
    installers = psutil.Process(victim.pid).children(recursive=True)
    victim.kill()
    victim.wait()
    assert installers
    for installer in installers:
        installer.kill()
    index.may_answer.set()
    assert run("next", "1.0.0") == [["1.0.0", 1]]


@pytest.mark.slow
def test_a_walk_over_many_releases_keeps_three_environments_alive(index, run):
    versions = [f"2.{minor}" for minor in range(6)]
    for version in versions:
        index.publish("langgraph", version, "2025-04-01")
    seen = run("walk", *versions)
    assert [version for version, _ in seen] == versions
    assert max(alive for _, alive in seen) == 3
