"""From the sightings of all cases to one finding for each fault, and the table of gates."""

import collections
from collections.abc import Iterable, Iterator
from typing import Any

from replayproof.commands.check.excerpts import excerpt
from replayproof.commands.check.trial import AppTrial, FaultSighting
from replayproof.commands.check.wording import CODES, cause_rank, words_for
from replayproof.judging.gates import approved_deeds, gates_of
from replayproof.model.check import AppFinding, GatedCall, GateRow, GateTable, plans_match
from replayproof.model.digests import canonical_digest
from replayproof.plays.events import CodeLine
from replayproof.runner.scrubbing import Scrubber
from replayproof.story.journal import without_generated_ids
from replayproof.wire.watching import Anatomy


def findings_of(sightings: Iterable[FaultSighting], scrub: Scrubber) -> list[AppFinding]:
    """The gravest first."""
    by_fault: dict[tuple[str, ...], list[FaultSighting]] = collections.defaultdict(list)
    for sighting in sightings:
        by_fault[*sighting.fault.identity, sighting.trial.app.project.target.rpartition("/")[2]].append(
            sighting
        )
    findings = []
    for identity, alike in by_fault.items():
        # A fault that shows with no mishap is not put down to the mishaps that show it too.
        alike = [sighting for sighting in alike if sighting.fault.verdict == "violated"] or alike
        alike = [sighting for sighting in alike if plans_match(sighting.plan, sighting.trial.only_plan or "")]
        alike.sort(key=_plainness)
        if own := [sighting for sighting in alike if not sighting.fault.is_split_off]:
            findings.append(_finding(identity, own, scrub))
        if split_off := [sighting for sighting in alike if sighting.fault.is_split_off]:
            findings.append(_finding((*identity, "caller"), split_off, scrub))
    order = list(CODES)
    return sorted(
        findings,
        key=lambda each: (
            each.verdict != "violated",
            order.index(each.code),
            each.where,
            each.scope,
            each.id,
        ),
    )


def _plainness(sighting: FaultSighting) -> tuple[Any, ...]:
    """The most telling cause first, and then the shortest plan."""
    steps, fault = sighting.steps, sighting.fault
    return fault.scope, cause_rank(fault), len(steps), sighting.saves_late, len("".join(steps)), sighting.plan


def _finding(identity: tuple[str, ...], sightings: list[FaultSighting], scrub: Scrubber) -> AppFinding:
    shortest = sightings[0]
    fault, trial = shortest.fault, shortest.trial
    options = trial.app.settings.options
    accepted = options.accept
    # With the verdict, so that accepting a hazard does not accept the violation that it may become.
    finding_id = canonical_digest([*identity, fault.verdict])[:8]
    words = words_for(
        fault,
        [sighting.fault.how for sighting in sightings],
        guessed_effects="effects" in trial.rules.guessed,
        saves_at_once=options.durability == "sync",
    )
    place = where(fault.line, fault.node, trial.anatomy)

    def clean(text: str) -> str:
        return scrub.log(without_generated_ids(text))

    return AppFinding(
        id=finding_id,
        code=fault.code,
        verdict=fault.verdict,
        where=place or trial.app.project.name,
        node=fault.node,
        summary=clean(words.summary),
        details=list(map(clean, words.details)),
        cause=words.cause,
        remedy=words.remedy,
        seen_in=sorted({each.scenario for each in sightings}),
        cases=sorted({each.case for each in sightings}),
        graph=trial.app.project.name,
        path=trial.path,
        plan=shortest.plan,
        steps=shortest.steps,
        scope=fault.scope,
        accepted=finding_id in accepted,
        reason=accepted.get(finding_id) or None,
        source=excerpt(place, trial, scrub) if options.show_source else None,
    )


def where(line: CodeLine | None, node: str, anatomy: Anatomy) -> str:
    """The line itself; else its node's, or that of the nearest node around it; else the graph's."""
    parts = node.partition(", ")[0].split("/")
    around = (anatomy.nodes.get("/".join(parts[:depth])) for depth in range(len(parts), 0, -1))
    return str(line or next(filter(None, around), None) or anatomy.where or "")


def gate_tables(trial: AppTrial) -> Iterator[GateTable]:
    anatomy, rules = trial.anatomy, trial.rules
    for turn in range(trial.control.turns):
        deeds = approved_deeds(trial.approved, turn, rules)
        rows = []
        for gate in gates_of(trial.approved, deeds, turn, trial.references, rules):
            question = gate.delivery.question
            stops = (
                None if gate.stops is None else [any(deed is each for each in gate.stops) for deed in deeds]
            )
            rows.append(GateRow(question.node, where(question.line, question.node, anatomy), stops))
        calls = [
            GatedCall(call.effect, where(call.line, call.by.node, anatomy), not rules.needs_approval(call))
            for call in (deed.call for deed in deeds)
        ]
        if calls and any(row.stops is not None for row in rows):
            yield GateTable(trial.app.project.name, trial.path, turn + 1, calls, rows)
