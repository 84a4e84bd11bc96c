"""Traces in, problems out, as sentences that name the effect and the node. No I/O."""

import collections
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from replayproof.apps.effects import Firing
from replayproof.commands.check.traces import Stop, Trace
from replayproof.plays.differences import Difference, Generated, differences
from replayproof.wire.values import same_encoded

_MOST_SHOWN = 8
# LangChain keeps a provider's raw objects here, and expects them back as plain data.
_RAW_FIELDS = (".additional_kwargs", ".response_metadata")


@dataclass(frozen=True)
class Sorted:
    """Each firing is in exactly one of these."""

    first: list[Firing] = field(default_factory=list)
    repeated: list[Firing] = field(default_factory=list)
    under_new_key: list[Firing] = field(default_factory=list)
    under_same_key: list[Firing] = field(default_factory=list)


@dataclass(frozen=True)
class Judge:
    generated: Generated
    show_values: bool = False

    def sort(self, firings: Sequence[Firing]) -> Sorted:
        """A repeat is the same effect and arguments, fired by another execution of the same task.

        A loop's next round is another task, and an execution that fires twice means to.
        """
        result = Sorted()
        # Each group is one deed, with every attempt at it.
        groups: list[list[Firing]] = []
        for firing in firings:
            alike = [group for group in groups if self._same_deed(group[0], firing)]
            again = [
                group
                for group in alike
                if group[0].task == firing.task and all(each.execution != firing.execution for each in group)
            ]
            keyed = [group for group in alike if any(_same_key(each, firing) for each in group)]
            if keyed:
                result.under_same_key.append(firing)
            elif again:
                (result.under_new_key if has_key(firing) else result.repeated).append(firing)
            else:
                result.first.append(firing)
                groups.append([])
            (keyed or again or groups[-1:])[0].append(firing)
        return result

    def departures(self, controls: Sequence[Trace], trace: Trace, *, only_the_end: bool = False) -> list[str]:
        """How a run differs from its control. With two, it may side with either, value by value."""
        found = [self._departures(control, trace, only_the_end) for control in controls]
        shared = [text for place, text in found[0].items() if all(place in other for other in found)]
        return shared[:_MOST_SHOWN] + (
            [f"and {len(shared) - _MOST_SHOWN} more"] if shared[_MOST_SHOWN:] else []
        )

    def changed_types(self, control: Trace, inputs: Sequence[tuple[str, Any, Any]]) -> list[str]:
        """`inputs` are what each node that ran again was given before the pause and after."""
        pairs = [(f"node {node}", before, after) for node, before, after in inputs]
        # A pydantic state converts what it is given, so there only what a node sees counts.
        if not any(isinstance(before, dict) and "$instance" in before for _, before, _ in inputs):
            paused = [stop for stop in control.stops if stop.waits and stop.returned and stop.state]
            pairs += [(f"the pause {stop.place}", stop.returned, stop.state) for stop in paused]
        changes: dict[str, str] = {}
        for where, before, after in pairs:
            for each in differences(before, after, self.generated):
                lossy = each.kind == "type" or each.path.endswith((".zone", ".maxlen"))
                if lossy and not any(raw in each.path for raw in _RAW_FIELDS):
                    changes.setdefault(each.path, f"{self._text(each)}, in {where}")
        return list(changes.values())[:_MOST_SHOWN]

    def after_rejection(self, control: Trace, trace: Trace, pause: int) -> list[str]:
        """Effects that fired although the questions of `pause`, counted from 0, were rejected."""
        harmless = self.sort(trace.firings).under_same_key
        late = [each for each in trace.firings[trace.fired_by[pause] :] if each not in harmless]
        if any(stop.questions for stop in control.stops[:pause]):
            # Earlier approvals may be acted on only now, so the rejection has to have stopped something.
            fresh = control.firings[control.fired_by[pause] :]
            approved = collections.Counter(map(_name, fresh))
            fired = collections.Counter(map(_name, trace.firings[trace.fired_by[pause] :]))
            late = [each for each in late if fired[_name(each)] >= approved[_name(each)]]
        return sentences(late, f"fired after the rejection {control.stops[pause].place}")

    def near_repeats(self, trace: Trace) -> list[str]:
        """A task ran again and, in place of an earlier firing, made one with other arguments."""
        firsts: dict[tuple[str, str, str], Firing] = {}
        for each in trace.firings:
            firsts.setdefault((each.effect, each.task, each.execution), each)
        earliest: dict[tuple[str, str], Firing] = {}
        found = []
        for each in firsts.values():
            earlier = earliest.setdefault((each.effect, each.task), each)
            if not _same_key(earlier, each) and (changes := self._other_arguments(earlier, each)):
                found.append(
                    f"{_name(each)} fired each time its task ran, but with other {changes[0].path}. "
                    "That is not counted as a repeat; if it is one, --ignore the argument."
                )
        return found

    def does_the_same(self, control: Trace, trace: Trace) -> bool:
        """It stopped at the same places and fired the same effects, whatever its state holds."""
        want, places = ([stop.place for stop in each.stops] for each in (control, trace))
        return not trace.raised and places == want and not self._other_deeds(control, trace)

    def same(self, left: Any, right: Any) -> bool:
        return not differences(left, right, self.generated)

    def same_place(self, left: Stop, right: Stop) -> bool:
        return (left.step, left.place) == (right.step, right.place) and self.same(_asked(left), _asked(right))

    def _departures(self, control: Trace, trace: Trace, only_the_end: bool) -> dict[str, str]:
        if trace.raised:
            return {"raised": f"it raised {trace.raised}"}
        found = {}
        pairs = list(zip(control.stops, trace.stops, strict=False))
        for want, stop in [(control.stops[-1], trace.stops[-1])] if only_the_end else pairs:
            if want.place != stop.place:
                found["place"] = f"it stopped {stop.place}, and the control {want.place}"
                break
            changes = differences(want.state, stop.state, self.generated)
            changes += differences(_asked(want), _asked(stop), self.generated, "question")
            for each in changes:
                found.setdefault(each.path, f"{self._text(each)}, {stop.place}")
        return found | self._other_deeds(control, trace)

    def _other_deeds(self, control: Trace, trace: Trace) -> dict[str, str]:
        """Order is left out: parallel branches have none."""
        extra, missing, found = self.sort(trace.firings).first, [], {}
        for want in self.sort(control.firings).first:
            if twin := next((each for each in extra if self._same_deed(want, each)), None):
                extra.remove(twin)
            else:
                missing.append(want)
        for want in missing:
            if other := next((each for each in extra if each.effect == want.effect), None):
                extra.remove(other)
                for each in self._other_arguments(want, other):
                    found[f"{want.effect} {each.path}"] = f"{_name(want)} got other {self._text(each)}"
            else:
                found[f"{want.effect} missing"] = f"{_name(want)} fired less often than in the control"
        return found | {
            f"{each.effect} extra": f"{_name(each)} fired more often than in the control" for each in extra
        }

    def _same_deed(self, left: Firing, right: Firing) -> bool:
        return left.effect == right.effect and not self._other_arguments(left, right)

    def _other_arguments(self, left: Firing, right: Firing) -> list[Difference]:
        return differences(left.arguments, right.arguments, self.generated, "arguments")

    def _text(self, difference: Difference) -> str:
        return difference.describe(values=self.show_values)


def sentences(firings: Iterable[Firing], what: str) -> list[str]:
    counts = collections.Counter(map(_name, firings))
    return [
        f"{name} {what}" + (f" ({count} times)" if count > 1 else "")
        for name, count in sorted(counts.items())
    ]


def has_key(firing: Firing) -> bool:
    return firing.key is not None and firing.key != ""


def _same_key(left: Firing, right: Firing) -> bool:
    return has_key(left) and same_encoded(left.key, right.key)


def _name(firing: Firing) -> str:
    return f"{firing.effect} in node {firing.node}" if firing.node else firing.effect


def _asked(stop: Stop) -> list[Any]:
    return [question.value for question in stop.questions]
