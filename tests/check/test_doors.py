"""Behind the door that `init` writes, no sound app has a fault of its caller."""

import pytest

from replayproof.commands.init import write_door
from support import replayproof
from support.postgres import require_postgres

PAY = {"effects": ["call:bank.pay"]}
VARIABLES = {"sqlite": {"DOOR_FOLDER": "{case}/door"}, "postgres": {"DATABASE_URL": "{postgres}"}}


@pytest.fixture(scope="module")
def doors(tmp_path_factory):
    return {name: write_door(tmp_path_factory.mktemp(name), name) for name in VARIABLES}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("database", "graph", "given"),
    [
        ("sqlite", "collects_answers", PAY),
        ("sqlite", "stamped_loop", PAY),
        ("sqlite", "made_async", {"effects": ["call:bank.pay_later"]}),
        ("sqlite", "fanned_out", PAY),
        ("sqlite", "breakpoint_only", {"effects": ["node:settle"], "answers": [], "rejections": []}),
    ],
)
def test_what_remains_is_the_repeat_of_a_call_that_has_no_key(check, doors, database, graph, given):
    if database == "postgres":
        require_postgres()
    given = {"rejections": [False], "variables": VARIABLES[database], **given}
    checked = check(f"sound.py:{graph}", through=f"{doors[database]}:Door", tries="all", **given)
    assert checked.errors == ""
    found = [(each.verdict, each.scope, each.code) for each in checked.run.findings]
    assert found == [("hazard", "app", "effect-repeated")]
    assert {"two_reviewers_race", "an_answer_is_delivered_twice"} <= checked.cases("holds")


def test_init_replaces_no_door(tmp_path):
    assert replayproof("init", ".", "--door", "postgres", cwd=tmp_path).exit_code == 0
    written = (tmp_path / "door.py").read_text()
    again = replayproof("init", ".", "--door", "sqlite", cwd=tmp_path)
    assert (again.exit_code, "door.py" in again.stderr) == (2, True)
    assert (tmp_path / "door.py").read_text() == written
