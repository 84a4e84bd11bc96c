"""One real run, as the schemas, `verify --rerun` and the reports meet it."""

import json
import runpy
import shutil

import pytest

from support import ROOT, receipts, replayproof, write
from support.schemas import validator

STORY = {
    "toll_graph.py": """
        import os
        from typing import TypedDict
        from langgraph.graph import END, START, StateGraph

        class State(TypedDict):
            toll: str

        graph = StateGraph(State).add_node("pay", lambda state: {"toll": os.environ["TOLL"]})
        graph.add_conditional_edges(START, lambda state: "pay", ["pay", END])
    """,
    "story.py": """
        from replayproof.story import scenario

        @scenario("toll_graph.py:graph")
        def pays_the_toll(lab):
            with lab.process("payer") as payer:
                payer.start({"toll": ""})
                toll = payer.state().values["toll"]
            lab.check("toll", toll, "seven", point="first")
            lab.check("toll", True, True, point="second")
            lab.check("kept as a tuple", [1], (1,), hazards=[[1]])
    """,
}
TOLL = ("--pass-variable", "TOLL")


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    project = write(tmp_path_factory.mktemp("project"), STORY)
    out = tmp_path_factory.mktemp("evidence") / "run"
    done = replayproof(
        "run", project / "story.py", "--store", "memory", "--out", out, *TOLL, env={"TOLL": "seven"}
    )
    assert done.exit_code == 0, done.output
    shutil.rmtree(project)
    return out


def test_the_schemas_are_current():
    generated = runpy.run_path(ROOT / "schemas/generate.py")["schemas"]()
    saved = {path.name: path.read_text() for path in (ROOT / "schemas").glob("*.json")}
    assert saved == generated, "Run: python schemas/generate.py"


def test_a_real_run_fits_the_schemas(run):
    (receipt,), manifest = receipts(run), json.loads((run / "manifest.json").read_text())
    validator("receipt").validate(receipt)
    validator("manifest").validate(manifest)
    assert not validator("receipt").is_valid(receipt | {"verdict": "fine"})
    assert not validator("manifest").is_valid(manifest | {"counts": {"holds": 1}})


def test_a_real_report_has_the_pins_the_process_and_a_dashed_edge(run):
    (receipt,), html = receipts(run), (run / "report.html").read_text()
    pin = receipt["inputs"]["environments"][0]["pins"]["langgraph"]
    assert f"<dt>langgraph</dt><dd>{pin}</dd>" in html
    assert f"PID {receipt['run']['processes'][0]['pid']}" in html
    assert html.count('stroke-dasharray="') == 2


def test_an_archive_is_reproduced_without_its_project_after_a_warning(run):
    archive = replayproof("archive", run, "--json").json
    arguments = (archive["archive"], "--rerun", "--digest", archive["digest"], "--json", *TOLL)
    verified = replayproof("verify", *arguments, env={"TOLL": "seven"})
    assert (verified.exit_code, verified.json["proved"]) == (0, ["consistent", "same-digest", "reproduced"])
    assert verified.stderr.startswith("warning: --rerun executes")


def test_a_rerun_that_observes_something_else_fails_and_leaves_the_run_as_it_was(run):
    verified = replayproof("verify", run, "--rerun", *TOLL, env={"TOLL": "nine"})
    assert verified.exit_code == 1
    assert "was 'seven' (holds), and is now 'nine' (violated)" in verified.stdout
    assert replayproof("verify", run, "--json").json["proved"] == ["consistent"]
