"""Whether a reviewer's edit is what the app goes on with."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from replayproof.judging.differences import holds, leaves, texts
from replayproof.judging.faults import Fault, severity
from replayproof.judging.gates import deeds_to_gate
from replayproof.judging.matching import Deed, unmatched
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Made, Started
from replayproof.plays.guesses import says_edit
from replayproof.plays.history import Delivery, Exchange, History


def ignored_edits(play: JudgedPlay) -> Iterator[Fault]:
    history = play.history
    for request, exchange in enumerate(history.exchanges):
        for given in filter(_is_an_edit, exchange.deliveries):
            later = _acted_on(play, request)
            replaced, new = _values_of(given, exchange)
            if any(holds(deed.call.arguments, text) for deed in later for text in new):
                continue
            if given.answer.change and play.references.approved:
                # We have changed all that we could, so a call with any other argument has heeded it.
                usual = deeds_to_gate(play.references.approved[0], exchange.turn, play.rules)
                later = [] if unmatched(later, usual, play.rules.generated) else later
            for deed in later:
                if any(holds(deed.call.arguments, text) for text in replaced):
                    asked = given.question.node
                    yield Fault.of_call("edit-ignored", severity(exchange), deed.call, asked=asked)


def restarted_subgraphs(play: JudgedPlay) -> Iterator[Fault]:
    """`update_state` on the parent gives the subgraph's task a new id, and so a new, empty history."""
    for exchange, again in itertools.pairwise(play.history.exchanges):
        for given in exchange.deliveries:
            question, (subgraph, _, _) = given.question, given.question.node.rpartition("/")
            if given.answer.kind != "edit" or not subgraph or not (exchange.stop and again.stop):
                continue
            is_back = all(question.node in stop.nodes for stop in (exchange.stop, again.stop))
            # A loop would pass the breakpoint's node, and come back at a later step.
            steps = [[start.step for start in _inside(subgraph, run)] for run in (exchange, again)]
            has_passed = any(start.by.node == question.node for start in exchange.saw(Started))
            if is_back and steps[0] == steps[1] and (steps[0][1:] if has_passed else True):
                yield Fault("work-lost", severity(exchange), "subgraph", subgraph, None, "subgraph")


def _inside(subgraph: str, exchange: Exchange) -> list[Started]:
    return [start for start in exchange.saw(Started) if start.by.node.startswith(f"{subgraph}/")]


def _is_an_edit(given: Delivery) -> bool:
    is_said = given.answer.kind == "value" and any(map(says_edit, texts(given.answer.value)))
    return not given.rejects and (is_said or given.answer.kind == "edit")


def _acted_on(play: JudgedPlay, request: int) -> list[Deed]:
    """The gated calls from that request on. After a model has spoken, a real one might have changed them."""
    history: History = play.history
    turn = history.exchanges[request].turn
    replies = (
        made for made in history.each(Made) if made.event.source == "model" and made.request >= request
    )
    until = next((made.position for made in replies), None)
    return [
        deed
        for deed in deeds_to_gate(history, turn, play.rules)
        if deed.attempts[0].request >= request and (until is None or deed.attempts[0].position < until)
    ]


def _values_of(given: Delivery, exchange: Exchange) -> tuple[list[str], list[str]]:
    """The values of the question that the edit replaces, and those that it brings."""
    shown, sent = _by_key(given.question.value), _by_key(given.answer.value)
    new = {key: values - shown.get(key, set()) for key, values in sent.items()}
    new = {key: values for key, values in new.items() if not any(map(says_edit, values))}
    replaced = [old for key in new if new[key] for old in shown.get(key, set()) - sent[key]]
    brought = [text for values in new.values() for text in values]
    # Our own edit may go by another name than the question's. Once it is stored, it has been understood.
    is_stored = exchange.stop and any(holds(exchange.stop.state, text) for text in brought)
    if not replaced and given.answer.change and is_stored:
        replaced = list(texts(given.question.value))
    return replaced, brought


def _by_key(value: Any) -> dict[str, set[str]]:
    found: dict[str, set[str]] = {}
    for path, leaf in leaves(value):
        names = [step for step in path if isinstance(step, str)]
        found.setdefault("".join(names[-1:]), set()).update(texts(leaf))
    return found
