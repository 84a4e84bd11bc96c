"""The servers topic: which cases it has, what its page says, and a few cases and a script for real."""

import runpy
import shutil

import pytest

from replayproof import api
from replayproof.apps.servers.known import KNOWN_SERVERS
from replayproof.catalogue import select
from replayproof.errors import InputError
from replayproof.report.run.other_stores import stores_not_run
from replayproof.runner import Options, Workbench, locks_for, plan, stores_for
from replayproof.stores import DEFAULT_STORES, SERVERS
from support import ROOT
from support.postgres import require_postgres

pytestmark = pytest.mark.slow

WRITER = runpy.run_path(str(ROOT / "examples/servers/write_table.py"))
SERVED, DIRECT = "served_wait_survives_sigterm", "wait_survives_a_restart"


def planned(selectors, stores):
    scenarios = select(selectors)
    return {
        (case.scenario.name, case.store_name)
        for case in plan(scenarios, ["lock"], stores_for(scenarios, stores))
    }


def test_the_default_run_has_no_server():
    assert {scenario.topic for scenario in select(["servers"])} == {"servers"}
    assert "servers" not in {scenario.topic for scenario in select()}
    assert [store.name for store in stores_for(select(), [])] == list(DEFAULT_STORES)


def test_a_scenario_runs_on_stores_or_on_servers():
    assert planned([SERVED, DIRECT], ["aegra", "sqlite"]) == {(SERVED, "aegra"), (DIRECT, "sqlite")}
    assert planned([SERVED], []) == {(SERVED, "fastapi"), (SERVED, "ag-ui")}


@pytest.mark.parametrize(
    ("scenario", "store", "said"),
    [(SERVED, "sqlite", "need a server"), (DIRECT, "aegra", "is a server"), (SERVED, "aegre", '"aegra"')],
)
def test_a_store_that_no_scenario_takes_is_refused(scenario, store, said):
    with pytest.raises(InputError, match=said):
        planned([scenario], [store])


def test_a_known_server_is_the_same_for_run_and_check():
    for name, known in KNOWN_SERVERS.items():
        assert SERVERS[name].packages == (known.package,)
        assert ("replicas" in SERVERS[name].capabilities) == known.has_replicas


def test_the_page_shows_the_archived_run():
    assert WRITER["PAGE"].read_text(encoding="utf-8") == WRITER["page"]()
    assert {name for name, _ in WRITER["ROWS"].values()} == {
        scenario.name for scenario in select(["servers"])
    }


def test_the_archived_run_proves_a_remedy_for_each_hazard_that_has_one():
    run = api.open_run(WRITER["EVIDENCE"])
    unproven = {
        (receipt.inputs.scenario, receipt.inputs.store)
        for receipt in run.receipts()
        if receipt.verdict == "hazard"
        and {found.verdict for found in receipt.findings if found.check.startswith("remedy: ")} != {"holds"}
    }
    assert unproven == {(scenario.name, "langgraph-dev") for scenario in select(["server_killed_*"])}
    assert stores_not_run([run.manifest]) == []


@pytest.fixture(scope="module")
def bench():
    options = Options(jobs=1)
    with Workbench(options, locks_for([str(ROOT / "locks/servers.lock")], [], [], options)) as opened:
        yield opened


@pytest.mark.parametrize(
    ("scenario", "server", "observed"),
    [
        ("two_replicas_pay_once", "fastapi", [[100, 100], "waits"]),
        ("ag_ui_answer_reaches_only_its_interrupt_id", "ag-ui", [[100, 9000], "finished"]),
        ("server_killed_before_the_next_question_asks_it", "aegra-redis", [[100, 9000], "finished"]),
    ],
)
def test_a_real_server_shows_its_hazard_and_its_remedy_holds(bench, scenario, server, observed):
    if server == "aegra-redis":
        require_postgres()
        if not shutil.which("redis-server"):
            pytest.skip("redis-server is not on the PATH")
    (result,) = bench.run(plan(select([scenario]), list(bench.locks), [SERVERS[server]]))
    seen = [(found.verdict, found.observed) for found in result.receipt.findings]
    assert seen == [("hazard", observed), ("holds", [[100], "waits"])], result.receipt.run.error


def test_a_plain_script_shows_its_fault(bench):
    faults = ROOT / "examples/servers/faults"
    assert [file.name for file in faults.glob("*.py") if "replayproof" in file.read_text()] == []
    with bench.lab(select([SERVED])[0].subject, next(iter(bench.locks))) as lab:
        done = lab.script(faults / "ag_ui_ignores_interrupt_id.py")
    assert (done.exit_code, done.stdout) == (1, "payments: want [100], got [100, 9000]\n"), done.stderr
