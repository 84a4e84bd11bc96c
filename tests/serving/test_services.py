"""`check` through real servers: what only the serving code gets wrong is put there."""

import shutil
import tomllib
from pathlib import Path
from typing import get_args

import pytest

from replayproof.apps.options import Skippable
from support import ROOT, replayproof, write
from support.postgres import require_postgres

pytestmark = pytest.mark.slow
OPTIONS = """
input = { order = 7 }
answer = true
reject = false
effects = ["call:billing.refund:key=idempotency_key"]
"""
ROUTES = """
[server]
start = { post = "/refunds/{thread}", json = "{input}" }
answer = { post = "/refunds/{thread}/decision", json = { question_id = "{id}", approved = "{answer}" } }
"""


@pytest.fixture
def project(tmp_path):
    folder = shutil.copytree(Path(__file__).with_name("desk"), tmp_path / "desk")
    for name in ("flow.py", "billing.py", "requirements.txt"):
        shutil.copy(ROOT / "examples/service" / name, folder)
    return folder


def check(project, target, *more, table=ROUTES, tries=()):
    if table is not None:
        write(project, {"replayproof.toml": OPTIONS + table})
    before = {file: file.read_bytes() for file in project.iterdir() if file.is_file()}
    skipped = [f"--skip={name}" for name in get_args(Skippable) if name not in tries]
    shutil.rmtree(out := project.parent / "out", ignore_errors=True)
    done = replayproof("check", target, *skipped, *more, "--out", out, cwd=project)
    if "--write-options" not in more:
        assert {file: file.read_bytes() for file in project.iterdir()} == before
    return done


def found(project, done):
    """By verdict, scope and code, the line that each finding points at."""
    assert done.json["errors"] == [], done.output
    places = {
        f"{each['verdict']} {each['scope']} {each['code']}": each["where"] for each in done.json["findings"]
    }
    lines = {name: where.split(":") for name, where in places.items()}
    return {
        name: (project / file).read_text().splitlines()[int(line) - 1].strip()
        if file.endswith(".py")
        else file
        for name, (file, line) in lines.items()
    }


def test_a_service_that_refuses_a_stale_answer_has_no_finding(project):
    done = check(project, "services.py:sound", "--json", tries=["turns", "search"])
    assert (found(project, done), done.exit_code) == ({}, 0)
    assert (done.json["tested"]["approved"], done.json["tested"]["rejected"]) == (2, 2)


def test_an_answer_that_goes_to_whatever_waits_is_the_services_fault(project):
    done = check(project, "services.py:stale", "--json", tries=["turns"])
    line = "graph.invoke(Command(resume=body.approved), config)"
    assert found(project, done) == {"hazard caller answer-misrouted": line}
    assert {"a_stale_approval_arrives", "an_answer_is_delivered_twice"} <= {
        name for each in done.json["findings"] for name in each["seen_in"]
    }


@pytest.mark.parametrize(
    "table",
    [ROUTES, '[server]\nclient = "client.py:Client"', ROUTES + 'command = "python services.py {port}"'],
    ids=["routes", "client", "command"],
)
def test_a_garbled_answer_is_not_blamed_on_the_nodes(project, table):
    done = check(project, "services.py:garbling", "--json", table=table)
    line = "graph.invoke(Command(resume={body.question_id: True}), config)"
    assert found(project, done)["violated caller caller-changes-result"] == line
    assert {each["scope"] for each in done.json["findings"]} == {"caller"}
    assert done.exit_code == 1


def test_a_wait_that_a_restart_loses_is_a_violation(project):
    done = check(project, "services.py:forgetful", "--json")
    assert list(found(project, done)) == ["violated app store-not-durable"]


def test_a_service_with_no_table_gets_a_draft_that_works(project):
    refused = check(project, "services.py:sound", table=None)
    assert (refused.exit_code, 'start = { post = "/refunds/{thread}"' in refused.stderr) == (2, True)
    check(project, "services.py:sound", "--write-options", table=None)
    assert (
        tomllib.loads((project / "replayproof.toml").read_text())["server"] == tomllib.loads(ROUTES)["server"]
    )
    assert "2 questions approved and 2 rejected" in check(project, "services.py:sound", table=None).stdout


def test_a_route_that_does_not_work_is_told_with_the_servers_error(project):
    done = check(project, "services.py:sound", table=ROUTES.replace("approved =", "yes ="))
    assert done.exit_code == 2
    assert all(part in done.stderr for part in ("POST /refunds/", '"yes": true', "422", "Field required"))


def test_a_server_that_cannot_start_is_told_with_its_log(project):
    done = check(project, "services.py:unstartable")
    assert (done.exit_code, "the bank's line is down" in done.output) == (3, True)


def test_an_ag_ui_endpoint_takes_any_answer_for_the_open_question(project):
    shutil.copy(ROOT / "scenarios/servers/shop/ag_ui_service.py", project)
    # The endpoint has pydantic describe the state, which before Python 3.12 needs this TypedDict.
    graph = (project / "flow.py").read_text().replace("from typing import", "from typing_extensions import")
    write(project, {"order_graph.py": graph})
    arguments = ("ag_ui_service.py:app", "--server=ag-ui", "--with=ag-ui-langgraph==0.0.47", "--json")
    done = check(project, *arguments, table='[server]\npath = "/agent"')
    assert "hazard caller answer-misrouted" in found(project, done)
    assert (done.json["tested"]["approved"], done.exit_code) == (2, 0)


def test_two_replicas_of_aegra_obey_two_reviewers(project):
    require_postgres()
    write(project, {"langgraph.json": '{"dependencies": ["."], "graphs": {"refunds": "./flow.py:builder"}}'})
    done = check(project, "langgraph.json#refunds", "--server=aegra", "--json", table="", tries=["races"])
    assert found(project, done)["hazard caller answers-conflict"] == "langgraph.json"
    assert {each["scope"] for each in done.json["findings"]} == {"caller"}
