"""Behind the door that `init` writes, no sound app has a fault of its caller."""

import shlex
import shutil

import pytest

from replayproof.commands.init import write_door
from support import ROOT, replayproof, write
from support.postgres import require_postgres

PAY = {"effects": ["call:bank.pay"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("graph", "given", "limits"),
    [
        ("collects_answers", PAY, []),
        ("made_async", {"effects": ["call:bank.pay_later"]}, []),
        ("breakpoint_only", {"effects": ["node:settle"], "answers": [], "rejections": []}, []),
        # A rejected task writes nothing, so it is stored as one that waits at a second question.
        ("fanned_out", PAY, ["hazard caller answer-lost"]),
    ],
)
def test_what_remains_is_the_repeat_of_a_call_that_has_no_key(check, tmp_path, graph, given, limits):
    given = {"rejections": [False], "through": f"{write_door(tmp_path, 'sqlite')}:Door", **given}
    checked = check(f"sound.py:{graph}", tries="all", **given)
    found = [f"{each.verdict} {each.scope} {each.code}" for each in checked.run.findings]
    assert (checked.errors, found) == ("", ["hazard app effect-repeated", *limits])
    assert "two_reviewers_race" in checked.cases("holds")


@pytest.mark.slow
def test_the_door_on_postgres_passes_the_check_that_init_prints(tmp_path):
    require_postgres()
    project = shutil.copytree(ROOT / "examples/service", tmp_path / "project")
    write(project, {"replayproof.toml": (project / "replayproof.toml").read_text().partition("[server]")[0]})
    hint = replayproof("init", ".", "--door", "postgres", cwd=project).stdout.partition("check GRAPH")[2]
    done = replayproof("check", "flow.py:builder", *shlex.split(hint), "--skip=search", "--json", cwd=project)
    assert (done.json["errors"], done.json["findings"], done.json["tested"]["approved"]) == ([], [], 2)


def test_init_replaces_no_door(tmp_path):
    assert replayproof("init", ".", "--door", "postgres", cwd=tmp_path).exit_code == 0
    written = (tmp_path / "door.py").read_text()
    again = replayproof("init", ".", "--door", "sqlite", cwd=tmp_path)
    assert (again.exit_code, "door.py" in again.stderr) == (2, True)
    assert (tmp_path / "door.py").read_text() == written
