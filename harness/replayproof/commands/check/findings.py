"""From the sightings of all cases to one finding for each fault, and the table of gates."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from replayproof.apps.graph_line import graph_line
from replayproof.commands.check.excerpts import excerpt
from replayproof.commands.check.trial import AppTrial, PlanSighting
from replayproof.findings.grouping import finding_of, gravest_first, grouped
from replayproof.findings.words import apps, cause_of
from replayproof.judging.gates import approved_deeds, gates_of
from replayproof.model.check import AppFinding, GatedCall, GateRow, GateTable, plans_match
from replayproof.plays.events import Call, CodeLine
from replayproof.runner.scrubbing import Scrubber
from replayproof.story.journal import without_generated_ids


def findings_of(sightings: Iterable[PlanSighting], scrub: Scrubber) -> list[AppFinding]:
    findings = []
    for identity, alike in grouped(sightings, _identity).items():
        chosen = [
            sighting for sighting in alike if plans_match(sighting.plan, sighting.trial.only_plan or "")
        ]
        for is_split_off, own in grouped(chosen, lambda sighting: sighting.fault.is_split_off).items():
            own.sort(key=_plainness)
            findings.append(_finding((*identity, "caller") if is_split_off else identity, own, scrub))
    return gravest_first(findings)


def _identity(sighting: PlanSighting) -> tuple[str, ...]:
    return *sighting.fault.identity, sighting.trial.app.project.target.rpartition("/")[2]


def _plainness(sighting: PlanSighting) -> tuple[Any, ...]:
    """What the app does on its own explains a fault better than any mishap. Then comes the shortest plan."""
    steps, fault = sighting.steps, sighting.fault
    causes = list(apps.CODES[fault.code])
    cause = len(causes) if fault.how in apps.MISHAPS else causes.index(cause_of(fault))
    return (
        fault.scope,
        sighting.pin is not None,
        cause,
        len(steps),
        sighting.saves_late,
        len("".join(steps)),
        sighting.plan,
    )


def _finding(identity: tuple[str, ...], sightings: list[PlanSighting], scrub: Scrubber) -> AppFinding:
    shortest = sightings[0]
    fault, trial = shortest.fault, shortest.trial
    is_the_callers = fault.scope == "caller" or (fault.code == "store-not-durable" and not fault.line)
    line = shortest.caller if is_the_callers and shortest.caller and shortest.caller.file else fault.line
    options, place = trial.options, where(line, fault.node, trial)
    is_a_tool = fault.subject.startswith("tool:") and not fault.is_split_off
    return finding_of(
        AppFinding,
        # With the verdict, so that accepting a hazard does not accept the violation that it may become.
        [*identity, fault.verdict],
        sightings,
        where=place,
        accept=options.accept,
        context={
            "is_guessed_effect": is_a_tool and "effects" in trial.baseline.rules.guessed,
            "saves_late": options.durability != "sync",
        },
        clean=lambda text: scrub.log(without_generated_ids(text)),
        cases=sorted({sighting.case for sighting in sightings}),
        graph=trial.app.project.name,
        path=None if trial.is_generated else trial.path,
        pin=shortest.pin and scrub.log(shortest.pin),
        plan=shortest.plan,
        steps=shortest.steps,
        source=excerpt(place, trial, scrub) if options.show_source else None,
    )


def where(line: CodeLine | None, node: str, trial: AppTrial) -> str:
    """The line itself; else its node's, or that of the nearest node around it; else the graph's."""
    parts = node.partition(", ")[0].split("/")
    around = (trial.anatomy.nodes.get("/".join(parts[:depth])) for depth in range(len(parts), 0, -1))
    return str(line or next(filter(None, around), None) or graph_line(trial.app.project))


def gate_tables(trial: AppTrial, sightings: Sequence[PlanSighting]) -> Iterator[GateTable]:
    rules = trial.baseline.rules
    detours = [
        sighting.fault
        for sighting in sightings
        if sighting.fault.how == "detour" and sighting.trial.graph == trial.graph
    ]

    def conditions(call: Call) -> list[str]:
        own = (fault.facts["changes"] for fault in detours if fault.subject == call.effect)
        return sorted({" and ".join(changes) for changes in own if changes})

    for turn in range(trial.control.turns):
        deeds = approved_deeds(trial.approved, turn, rules)
        rows = []
        for gate in gates_of(trial.approved, deeds, turn, trial.baseline.references, rules):
            question = gate.delivery.question
            stops = (
                None
                if gate.stops is None
                else [any(deed is stopped for stopped in gate.stops) for deed in deeds]
            )
            rows.append(GateRow(question.node, where(question.line, question.node, trial), stops))
        calls = [
            GatedCall(
                call.effect,
                where(call.line, call.by.node, trial),
                not rules.needs_approval(call),
                conditions(call),
            )
            for call in (deed.call for deed in deeds)
        ]
        if calls and any(row.stops is not None for row in rows):
            yield GateTable(trial.app.project.name, trial.path, turn + 1, calls, rows)
