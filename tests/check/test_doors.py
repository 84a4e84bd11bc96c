"""Behind the door that `init` writes, no sound app has a fault of its caller."""

import itertools
import shlex
import shutil

import pytest

from check import test_earned_passes, test_gates, test_habits, test_search, test_sound_apps
from replayproof.commands.init import write_door
from support import ROOT, replayproof, write
from support.postgres import require_postgres

PAY = {"effects": ["call:bank.pay"], "rejections": [False]}
SOUND = [
    ("sound.py:plain", PAY),
    *((f"sound.py:{graph}", {"rejections": [False], **given}) for graph, given in test_sound_apps.SOUND),
    *((f"gates.py:{graph}", PAY | given) for graph, given in test_gates.SOUND),
    *((f"habits.py:{graph}", given) for graph, given in test_habits.SOUND),
    *((f"earned.py:{graph}", PAY) for graph in test_earned_passes.SOUND),
    *(
        (f"searched.py:{graph}", test_search.CLAIM | given)
        for graph, given, found in test_search.APPS
        if not found
    ),
    ("searched_agents.py:careful", test_search.CHAT),
    ("searched.py:chat_without", {"input": {"order": "O-1"}, "answers": [], "ignore": ["state.number"]}),
]
# The search varies the conversation, and a fork goes past any door.
MISHAPS = ["kills", "races", "failures", "streams", "turns", "edits"]
# Each takes up to a minute, so `make test-slow` has these few, and `make test-doors` the rest.
ALWAYS = {
    "sqlite": ("sound:fanned_out", "gates:routes_by_the_edit", "gates:raises_to_wait"),
    "postgres": ("sound:made_async",),
}


def cases():
    for database, (graph, given) in itertools.product(ALWAYS, SOUND):
        name = graph.replace(".py", "")
        marks = pytest.mark.slow if name in ALWAYS[database] else pytest.mark.doors
        yield pytest.param(database, graph, given, id=f"{database}-{name}", marks=marks)


@pytest.mark.parametrize(("database", "graph", "given"), list(cases()))
def test_all_that_remains_is_a_repeat_of_a_call_with_no_key(request, tmp_path, database, graph, given):
    given = given | {"through": f"{write_door(tmp_path, database)}:Door", "tries": MISHAPS}
    if database == "postgres":
        given["store"] = given.get("store", "sqlite").replace("sqlite", "postgres")
        given["variables"] = {**given.get("variables", {}), "DATABASE_URL": "{postgres}"}
    checked = request.getfixturevalue("check_with_postgres" if database == "postgres" else "check")(
        graph, **given
    )
    found = {f"{finding.verdict} {finding.scope} {finding.code}" for finding in checked.run.findings}
    lacks_a_key = any(":key=" not in effect for effect in given.get("effects", ()))
    own = {
        f"hazard {code}"
        for code in test_sound_apps.HAZARDS.get(graph.partition(":")[2], ())
        if "app " in code
    }
    assert (checked.errors, found) == ("", own | ({"hazard app effect-repeated"} if lacks_a_key else set()))
    assert "killed_at_every_point" in checked.cases("holds")
    if graph.startswith("sound.py"):  # Each of these waits for a reviewer.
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
