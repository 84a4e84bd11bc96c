"""From a played case's journal to its receipt."""

import datetime
import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from replayproof import __version__
from replayproof.model.digests import case_digest, sha256
from replayproof.model.manifest import EnvironmentRecord
from replayproof.model.receipt import RECEIPT_SCHEMA, About, Inputs, Pins, Receipt, RunRecord, Schedule
from replayproof.model.verdicts import verdict_of
from replayproof.runner.cases import Case
from replayproof.runner.scrubbing import Scrubber
from replayproof.story.journal import Journal
from replayproof.wire.messages import STRICT_MSGPACK
from replayproof.wire.values import encode


@dataclass(frozen=True)
class Evidence:
    receipt: Receipt
    sources: Mapping[str, bytes]
    """By their names in the receipt's inputs."""
    stands_for: int = 1
    """How many planned cases it answers: an unusable environment is reported once."""
    missing_files: tuple[str, ...] = ()
    """What the story asked for and did not find, relative to its folder."""
    is_void: bool = False
    """The machine was in trouble, so nothing that the case saw counts."""
    result: Any = None
    """What a command's own case has handed back. It is never saved."""


def timestamp(seconds_ago: float = 0) -> str:
    moment = datetime.datetime.now(datetime.UTC) - datetime.timedelta(seconds=seconds_ago)
    return moment.isoformat(timespec="seconds")


def evidence(
    case: Case,
    journal: Journal,
    environments: Sequence[EnvironmentRecord],
    sources: Mapping[str, bytes],
    scrub: Scrubber,
    *,
    keep_output: bool,
) -> Evidence:
    scenario, seconds = case.scenario, journal.now_ms() / 1000
    findings = [
        replace(
            each,
            check=scrub.text(each.check),
            observed=scrub.value(each.observed),
            want=scrub.value(each.want),
            hazard=each.hazard and replace(each.hazard, harm=UNSET),
        )
        for each in journal.findings
    ]
    verdict = verdict_of(findings)
    settings = dict(scenario.settings)
    if journal.strict_msgpack is not None:
        settings[STRICT_MSGPACK] = "true" if journal.strict_msgpack else "false"
    inputs = Inputs(
        scenario=scenario.name,
        sources={**(scenario.hashes or {}), **{name: sha256(content) for name, content in sources.items()}},
        environments=[Pins(each.requirements_sha256, each.pins) for each in environments],
        store=case.store_name,
        parameters=scrub.value(encode(dict(case.parameters))),
        settings=scrub.value(settings),
        schedule=Schedule([scrub.text(step) for step in journal.schedule], case.switch_at),
    )
    shown = keep_output and verdict in ("violated", "error")
    run = RunRecord(
        started=timestamp(seconds),
        seconds=round(seconds, 3),
        harness=__version__,
        platform=f"{platform.system()} {platform.machine()}",
        environments=list(case.environments),
        pythons=[each.python for each in environments],
        processes=[
            replace(each, output=scrub.log(each.output) if shown else "") for each in journal.processes
        ],
        events=[replace(each, name=scrub.text(each.name)) for each in journal.events],
        events_left_out=journal.events_left_out,
        graph=journal.shape,
        error=scrub.log("\n\n".join(journal.traces[:3] + journal.traces[3:][-1:])) or None,
        servers=[scrub.text(each) for each in journal.servers],
    )
    story = scenario.file.name if scenario.file and scenario.hashes is None else None
    hazards = [each.hazard for each in journal.findings if each.hazard]
    harms = {hazard.cause: hazard.harm for hazard in hazards if hazard.harm is not UNSET}
    about = About(scenario.topic, list(scenario.tags), scenario.description, story, scenario.headline, harms)
    digest = case_digest(inputs, findings)
    receipt = Receipt(RECEIPT_SCHEMA, case.id, verdict, about, inputs, findings, run, digest)
    return Evidence(receipt, sources, missing_files=tuple(journal.missing_files), result=journal.result)
