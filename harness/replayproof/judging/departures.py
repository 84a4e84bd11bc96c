"""How one run's outcome departs from another's."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from replayproof.judging.deeds import deeds_of
from replayproof.judging.differences import Change, differences, masked, without_tuples
from replayproof.judging.matching import Deed, changed_arguments, unmatched
from replayproof.judging.references import JudgedPlay, Rules
from replayproof.plays.events import CodeLine
from replayproof.plays.history import AppError, History, Stop
from replayproof.wire.records import Record


@dataclass(frozen=True)
class Departure(Record):
    kind: Literal["raised", "missing", "extra", "argument", "place", "value", "unforeseen", "unasked"]
    """A call is `missing`, `extra` or has another `argument`. The run stops at another `place`, or with
    another `value`. A fork makes an `unforeseen` call, or leaves its question `unasked`."""
    effect: str = ""
    node: str = ""
    line: CodeLine | None = None
    change: Change | None = None
    raised: AppError | None = None
    waits_at: tuple[str, ...] = ()
    should_wait_at: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name in ("waits_at", "should_wait_at"):  # The wire brings them back as lists.
            object.__setattr__(self, name, tuple(getattr(self, name)))

    @property
    def path(self) -> str:
        """Of the value that differs, if one does."""
        return self.change.path if self.change else ""

    @property
    def subject(self) -> str:
        """The same for the same departure from another reference. Ids are made of it."""
        what = self.raised.type if self.raised else self.path or self.kind
        return f"{self.effect} {what}" if self.effect else what


def from_all(play: JudgedPlay, references: Sequence[History], *, each_stop: bool = False) -> list[Departure]:
    """With several references, a run may side with any of them, value by value."""
    found = [departures(want, play.history, play.deeds, play.rules, each_stop) for want in references]
    subjects = [{departure.subject for departure in others} for others in found]
    first = found[0] if found else []
    return [departure for departure in first if all(departure.subject in others for others in subjects)]


def departures(
    want: History, history: History, deeds: list[Deed], rules: Rules, each_stop: bool
) -> list[Departure]:
    if raised := history.end.raised:
        return [] if want.end.raised else [Departure("raised", "", raised.node, raised.line, raised=raised)]
    found = list(of_deeds(deeds_of(want, rules.generated), deeds, rules))
    pairs = zip(want.stops, history.stops, strict=False) if each_stop else [(want.end, history.end)]
    for wanted, stop in pairs:
        found += of_stops(wanted, stop, rules)
        if wanted.nodes != stop.nodes:
            break
    return list({departure.subject: departure for departure in reversed(found)}.values())[::-1]


def of_deeds(want: list[Deed], deeds: list[Deed], rules: Rules) -> Iterator[Departure]:
    extra = [deed.call for deed in unmatched(deeds, want, rules.generated)]
    for call in (deed.call for deed in unmatched(want, deeds, rules.generated)):
        other = next((made for made in extra if made.effect == call.effect), None)
        if other is None:
            yield Departure("missing", call.effect, call.by.node, call.line)
            continue
        extra.remove(other)
        for difference in changed_arguments(call, other, rules.generated):
            change = difference.as_fact(values=rules.show_values)
            yield Departure("argument", call.effect, other.by.node, other.line, change)
    for call in extra:
        yield Departure("extra", call.effect, call.by.node, call.line)


def of_stops(want: Stop, stop: Stop, rules: Rules) -> Iterator[Departure]:
    if want.nodes != stop.nodes:
        asked = (stop.questions or want.questions)[0]
        yield Departure("place", "", asked.node, asked.line, waits_at=stop.nodes, should_wait_at=want.nodes)
        return
    shown = ([question.value for question in side.questions] for side in (want, stop))
    pairs: list[tuple[Any, ...]] = [("state", want.state, stop.state), ("question", *shown)]
    returns_its_state = isinstance(stop.returned, dict) and isinstance(stop.state, dict) and stop.state
    if not stop.questions and not returns_its_state and None not in (want.returned, stop.returned):
        pairs.append(("result", want.returned, stop.returned))
    for name, before, after in pairs:
        for difference in differences(without_tuples(before), without_tuples(after), rules.generated, name):
            yield Departure("value", change=difference.as_fact(values=rules.show_values), waits_at=stop.nodes)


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
