"""Consistent saved runs with invented findings, for tests of what reads them. Nothing is executed."""

import json

from click.testing import CliRunner

from replayproof.cli import main
from replayproof.model.digests import case_digest, run_digest, sha256, source_file
from replayproof.model.manifest import MANIFEST_SCHEMA, EnvironmentRecord, Manifest, StoreRecord
from replayproof.model.receipt import (
    RECEIPT_SCHEMA,
    About,
    Edge,
    Event,
    GraphShape,
    Inputs,
    Pins,
    ProcessRecord,
    Receipt,
    RunRecord,
    Schedule,
)
from replayproof.model.verdicts import Hazard, Judgement, count, judge, verdict_of
from replayproof.receipts import RunFolder, open_run

STORY = b"# a story\n"
STORY_FILE = source_file("story.py", sha256(STORY))
RERUN = Hazard("The node starts again from its top.", "Move the effect to an earlier node.", documented=True)
HOLDS = judge("refunds", 1, 1)
HAZARD = judge("notifications", 2, 1, [RERUN.when(2)])
VIOLATED = judge("amount", (7,), [7])
ERROR = Judgement("the story finishes", "timed out", None, "error")
NOT_APPLICABLE = Judgement("needs durable", False, True, "not-applicable")
SHAPE = GraphShape(
    ["__start__", "review", "pay", "__end__"],
    [
        Edge("__start__", "review"),
        Edge("review", "pay", True, "approved"),
        Edge("review", "__end__", True),
        Edge("pay", "__end__"),
    ],
)
EVENTS = [
    Event(1, 0, "request", "start"),
    Event(2, 0, "save", "put"),
    Event(3, 0, "node", "review"),
    Event(4, 0, "effect", "notify"),
    Event(9, 0, "kill", "SIGKILL"),
    Event(12, 1, "request", "resume"),
    Event(15, 1, "effect", "refund"),
]


def case(
    scenario,
    *findings,
    store="sqlite",
    release="1.2.12",
    parameters=None,
    headline=None,
    story=STORY,
    harms=(),
    **run,
):
    inputs = Inputs(
        scenario=scenario,
        sources={"story.py": sha256(story)},
        environments=[Pins(None, {"langgraph": release})],
        store=store,
        parameters=parameters or {},
        settings={},
        schedule=Schedule(),
    )
    processes = [
        ProcessRecord("starter", 4101, release, "fork", 1, "killed", 0, 10),
        ProcessRecord("approver", 4102, release, "fork", 2, "exit 0", 11, 20),
    ]
    run = {"processes": processes, "events": EVENTS, "graph": SHAPE, **run}
    words = [scenario, store, release, *map(str, inputs.parameters.values())]
    return Receipt(
        schema=RECEIPT_SCHEMA,
        case="-".join("".join(c for c in word if c.isalnum() or c in "_.")[:40] for word in words),
        verdict=verdict_of(findings),
        about=About("refunds", ["core"], f"What happens in {scenario}.", "story.py", headline, dict(harms)),
        inputs=inputs,
        findings=list(findings),
        run=RunRecord("2026-01-02T03:04:05Z", 0.02, "0.1.0", "linux", [release], ["3.11.2"], **run),
        digest=case_digest(inputs, findings),
    )


def three_cases():
    return [case("pays_once", HOLDS), case("notifies_twice", HOLDS, HAZARD), case("loses_a_type", VIOLATED)]


def save(path, receipts, *, stories=(STORY,), python_note=None, **fields):
    folder = RunFolder.create(path)
    entries = [folder.add_receipt(receipt) for receipt in receipts]
    for story in stories:
        folder.add_file(source_file("story.py", sha256(story)), story)
    environments = []
    for release in dict.fromkeys(name for entry in entries for name in entry.environments):
        lock = f"locks/{release}.lock"
        folder.add_file(lock, f"langgraph=={release}\n".encode())
        environments.append(
            EnvironmentRecord(release, lock, None, {"langgraph": release}, "3.11.2", python_note)
        )
    manifest = {
        "schema": MANIFEST_SCHEMA,
        "kind": "run",
        "digest": run_digest(entry.digest for entry in entries),
        "counts": count(entry.verdict for entry in entries),
        "partial": False,
        "planned": len(entries),
        "plan": "0" * 64,
        "harness": "0.1.0",
        "started": "2026-01-02T03:04:05Z",
        "seconds": 1.5,
        "environments": environments,
        "stores": [StoreRecord(store, []) for store in dict.fromkeys(entry.store for entry in entries)],
        "files": folder.files,
        "receipts": entries,
    }
    folder.write_manifest(Manifest(**manifest | fields))
    return open_run(path)


def edit_json(path, change):
    document = json.loads(path.read_bytes())
    change(document)
    path.write_text(json.dumps(document))


def replayproof(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
