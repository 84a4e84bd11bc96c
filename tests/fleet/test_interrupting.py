import json
import signal

import psutil
import pytest

from support import replayproof
from support.stories import survivors


def receipt_of(run, ticket):
    files = (run / "receipts").glob("*.json")
    return next(
        file for file in files if json.loads(file.read_text())["inputs"]["parameters"]["ticket"] == ticket
    )


@pytest.mark.parametrize(("number", "arguments"), [(signal.SIGINT, []), (signal.SIGTERM, ["--no-fork"])])
@pytest.mark.slow
def test_a_signal_leaves_a_partial_run_and_nothing_else(gated, number, arguments):
    command, worker = gated.stop_at_the_gate("--jobs", "1", "--out", "run", *arguments)
    family = psutil.Process(command.pid).children(recursive=True)
    assert worker in [process.pid for process in family]
    command.send_signal(number)
    manifest = json.loads(command.communicate()[0])

    assert command.returncode == 3
    assert (manifest["partial"], manifest["planned"], manifest["counts"]["error"]) == (True, 6, 0)
    assert 2 <= manifest["counts"]["holds"] <= 3  # The third may not have been written yet.
    assert [process for process in family if process.is_running()] == []
    assert list(gated.temporary.glob("replayproof*")) == []
    assert "partial run" in replayproof("verify", gated.folder / "run").stdout


@pytest.mark.slow
def test_a_killed_run_resumes_from_its_verified_receipts(gated, whole_digest):
    command, _ = gated.stop_at_the_gate("--jobs", "1", "--out", "run")
    (scratch,) = gated.temporary.glob("replayproof*")
    assert "still writing" in gated.run("--resume", "run").stderr
    assert scratch.exists()
    family = psutil.Process(command.pid).children(recursive=True)
    command.kill()
    command.communicate()
    assert survivors(family) == []
    assert scratch.exists()
    (gated.temporary / "replayproof-notes").mkdir()
    gated.remove_the_gate()
    assert gated.take_tickets() == [0, 1, 2, 3]

    edited = receipt_of(gated.folder / "run", 1)
    edited.write_text(edited.read_text().replace('"ticket",', '"forged",'))
    refused = gated.run("--resume", "run", "--store", "memory")
    assert (refused.exit_code, "was begun with other" in refused.stderr) == (2, True)

    arguments = ["run", "--resume", "run", "--pass-variable", "CONTROL", "--json"]
    resumed = replayproof(*arguments, cwd=gated.folder, env=gated.variables)
    assert (resumed.exit_code, resumed.json["digest"]) == (0, whole_digest)
    assert gated.take_tickets() == [1, 3, 4, 5]
    assert [each.name for each in gated.temporary.glob("replayproof*")] == ["replayproof-notes"]
    assert replayproof("verify", gated.folder / "run").exit_code == 0
