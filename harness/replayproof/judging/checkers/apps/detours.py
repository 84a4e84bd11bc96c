"""Ways by which a run gets past what was meant to hold it."""

from __future__ import annotations

import json
from collections.abc import Iterator
from typing import Any

from replayproof.judging.differences import holds, texts
from replayproof.judging.faults import Fault
from replayproof.judging.gates import approved_deeds, deeds_and_gates, deeds_to_gate
from replayproof.judging.matching import Deed, by_the_same_code
from replayproof.judging.references import JudgedPlay, References, Rules
from replayproof.plays.events import Made, Routed, Started
from replayproof.plays.history import History


def ways_round_the_gate(play: JudgedPlay) -> Iterator[Fault]:
    """A call that no question comes before, although the app asks about it in another conversation."""
    history, references, rules = play.history, play.references, play.rules
    if not references.gating or not any(history is run for run in references.approved):
        return
    gated = _gated_effects(play)
    # As a mail that tells of a refusal.
    refusals = [deed for other in references.gating for deed in _made_on_rejection_only(other, rules)]
    for deed in unstopped(references, rules):
        call = deed.call
        is_a_refusal = any(by_the_same_code(deed, other) for other in refusals)
        # One that follows a question is that question's business.
        is_asked = bool(history.through(deed.attempts[0].request).of_turn(deed.turn).deliveries)
        is_excused = is_a_refusal or is_asked or call.has_failed or call.place in rules.policy
        if call.effect in gated and not is_excused:
            facts: dict[str, Any] = {
                "changes": rules.changes,
                "is_guessed": not rules.changes,
                "tool": call.tool,
            }
            yield Fault.of_call("effect-ungated", "hazard", call, "detour", **facts)


def unshown_siblings(play: JudgedPlay) -> Iterator[Fault]:
    """One approval carries out all the tool calls of a message, and its question showed only some."""
    history = play.history
    messages = [made for made in history.each(Made) if made.event.calls]
    if not messages or not any(history is run for run in play.references.approved):
        return
    gated = _gated_effects(play)
    for message in messages:
        turn, marks = message.exchange.turn, _own_marks(message.event.calls)
        until = next((made.position for made in history.each(Made) if made.position > message.position), None)
        for deed in deeds_to_gate(history, turn, play.rules):
            call, moment = deed.call, deed.attempts[0]
            if call.effect not in gated or not message.position < moment.position < (until or float("inf")):
                continue
            since = History(history.exchanges[message.request + 1 : moment.request + 1])
            shown = json.dumps(
                [given.question.value for given in since.deliveries], ensure_ascii=False
            ).lower()
            is_shown = [any(holds(shown, mark.lower()) for mark in own) for _, own in marks]
            for (tool, own), is_seen in zip(marks, is_shown, strict=True):
                is_its = tool == call.tool and (
                    tool in own or any(holds(call.arguments, mark) for mark in own)
                )
                if is_its and any(is_shown) and not is_seen:
                    yield Fault.of_call("effect-ungated", "hazard", call, "unshown", tool=tool)


def gotos_beside_edges(play: JudgedPlay) -> Iterator[Fault]:
    history, edges = play.history, play.rules.wiring.edges
    tasks = {started.by.task: started for started in history.events(Started)}
    for routed in history.events(Routed):
        source, graph = tasks.get(routed.by.task), routed.by.node.rpartition("/")[0]
        chosen = [f"{graph}/{node}".lstrip("/") for node in routed.nodes]
        also = [
            task.by.node
            for task in tasks.values()
            if source and (task.parent, task.step) == (source.parent, source.step + 1)
            if (routed.by.node, task.by.node) in edges and task.by.node not in chosen
        ]
        if also:
            facts = {"chosen": list(dict.fromkeys(routed.nodes)), "also": sorted(set(also))}
            yield Fault("goto-beside-edge", "hazard", "", routed.by.node, facts=facts)


def unstopped(references: References, rules: Rules) -> Iterator[Deed]:
    """The calls of the approving run that need approval, and that no rejection stops."""
    approved = references.approved[0]
    for turn in range(approved.turns):
        deeds, gates = deeds_and_gates(approved, turn, references, rules)
        gated = {id(deed) for gate in gates for deed in gate.stops or ()}
        for deed in deeds:
            asked = {
                given.number for given in approved.through(deed.attempts[0].request).of_turn(turn).deliveries
            }
            is_untried = any(gate.stops is None for gate in gates if gate.delivery.number in asked)
            # What a later turn skips has a code of its own.
            if id(deed) not in gated and not is_untried and (turn == 0 or not _has_asked(approved, turn)):
                yield deed


def _has_asked(history: History, before_turn: int) -> bool:
    return bool(history.up_to(before_turn - 1).deliveries)


def _gated_effects(play: JudgedPlay) -> set[str]:
    """Where every tool counts as an effect, only those that follow an answer with no model in between."""
    is_guessed, effects = "effects" in play.rules.guessed, set()
    for references in (*play.references.gating, *([] if is_guessed else [play.references])):
        approved = references.approved[0]
        replies = list(approved.each(Made))
        for turn in range(approved.turns):
            for gate in deeds_and_gates(approved, turn, references, play.rules)[1]:
                for moment in (deed.attempts[0] for deed in gate.stops or ()):
                    is_next = gate.delivery in moment.exchange.deliveries and not any(
                        made.request == moment.request and made.position < moment.position for made in replies
                    )
                    if is_next or not is_guessed:
                        effects.add(moment.event.effect)
    return effects


def _made_on_rejection_only(references: References, rules: Rules) -> Iterator[Deed]:
    for (turn, _), rejected in references.rejected.items():
        usual = approved_deeds(references.approved[0], turn, rules)
        for deed in approved_deeds(rejected, turn, rules):
            if not any(by_the_same_code(deed, other) for other in usual):
                yield deed


def _own_marks(calls: list[Any]) -> list[tuple[str, set[str]]]:
    """For each call, its tool, and whichever of its name and its arguments no other call has."""
    marks = [set(texts(call)) for call in calls]
    return [
        (call[0], own.difference(*marks[:place], *marks[place + 1 :]))
        for place, (call, own) in enumerate(zip(calls, marks, strict=True))
    ]
