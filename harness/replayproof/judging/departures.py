"""How one run's outcome departs from another's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from replayproof.judging.deeds import Deed, deeds_of, unmatched
from replayproof.judging.differences import differences, masked, without_tuples
from replayproof.judging.faults import Dossier, Rules
from replayproof.plays.events import CodeLine
from replayproof.plays.history import History, Stop

_MOST_SHOWN = 8


class Departure(NamedTuple):
    subject: str
    """The same for the same departure from another reference."""
    text: str
    node: str = ""
    line: CodeLine | None = None
    path: str | None = None
    """Of the value, if only a value differs."""
    is_of_type: bool = False
    exact: str = ""
    """`path` with the keys that are data. It is never saved."""


def from_all(dossier: Dossier, references: Sequence[History], *, each_stop: bool = False) -> list[Departure]:
    """With several references, a run may side with any of them, value by value."""
    found = [
        departures(each, dossier.history, dossier.deeds, dossier.rules, each_stop) for each in references
    ]
    subjects = [{each.subject for each in others} for others in found]
    return [each for each in found[0] if all(each.subject in others for others in subjects)] if found else []


def departures(
    want: History, history: History, deeds: list[Deed], rules: Rules, each_stop: bool
) -> list[Departure]:
    if raised := history.end.raised:
        return (
            []
            if want.end.raised
            else [Departure(raised.type, f"it raised {raised}", raised.node, raised.line)]
        )
    found = list(of_deeds(deeds_of(want, rules.generated), deeds, rules))
    stops = ([each.stop for each in run.exchanges if each.stop] for run in (want, history))
    for wanted, stop in zip(*stops, strict=False) if each_stop else [(want.end, history.end)]:
        found += of_stops(wanted, stop, rules)
        if wanted.place != stop.place:
            break
    return list({each.subject: each for each in reversed(found)}.values())[::-1]


def of_deeds(want: list[Deed], deeds: list[Deed], rules: Rules) -> Iterator[Departure]:
    extra = [each.call for each in unmatched(deeds, want, rules.generated)]
    for call in (each.call for each in unmatched(want, deeds, rules.generated)):
        other = next((each for each in extra if each.effect == call.effect), None)
        if other is None:
            yield Departure(f"{call.effect} missing", f"{call.effect} is not called", call.by.node, call.line)
            continue
        extra.remove(other)
        for each in differences(call.arguments, other.arguments, rules.generated, "arguments"):
            text = f"{call.effect} gets other {each.describe(values=rules.show_values)}"
            yield Departure(
                f"{call.effect} {each.path}", text, other.by.node, other.line, each.path, exact=each.exact
            )
    for call in extra:
        yield Departure(f"{call.effect} extra", f"{call.effect} is called once more", call.by.node, call.line)


def of_stops(want: Stop, stop: Stop, rules: Rules) -> Iterator[Departure]:
    if want.place != stop.place:
        question = (stop.questions or want.questions)[0]
        yield Departure("place", f"it stops {stop.place}, not {want.place}", question.node, question.line)
        return
    asked = ([each.value for each in side.questions] for side in (want, stop))
    pairs: list[tuple[Any, ...]] = [("state", want.state, stop.state), ("question", *asked)]
    if not stop.questions and not (
        isinstance(stop.returned, dict) and isinstance(stop.state, dict) and stop.state
    ):
        pairs += [("result", want.returned, stop.returned)] * (None not in (want.returned, stop.returned))
    for name, before, after in pairs:
        for each in differences(without_tuples(before), without_tuples(after), rules.generated, name):
            text = f"{each.describe(values=rules.show_values)}, {stop.place}"
            yield Departure(each.path, text, path=each.path, is_of_type=each.kind == "type", exact=each.exact)


def unordered(value: Any, rules: Rules) -> str:
    """Text that is equal for two values if they differ only in the order of their lists."""

    def sorted_within(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: sorted_within(item) for key, item in part.items()}
        if isinstance(part, list):
            return sorted(map(sorted_within, part), key=lambda item: masked(item, rules.generated))
        return part

    return masked(sorted_within(value), rules.generated)


def unordered_calls(history: History, rules: Rules) -> str:
    return unordered(
        [[deed.call.effect, deed.call.arguments] for deed in deeds_of(history, rules.generated)], rules
    )


def shortened(found: Sequence[Departure]) -> tuple[str, ...]:
    more = [f"and {len(found) - _MOST_SHOWN} more"] if found[_MOST_SHOWN:] else []
    return (*(each.text for each in found[:_MOST_SHOWN]), *more)
