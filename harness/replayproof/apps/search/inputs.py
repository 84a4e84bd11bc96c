"""Other inputs."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from replayproof.apps.search.values import Assignment, Slot, assignments, slots_of
from replayproof.apps.search.variants import Variation
from replayproof.judging.differences import without_tuples
from replayproof.plays.history import History
from replayproof.wire.uses import Use
from replayproof.wire.values import encode


def input_slots(inputs: Sequence[Any], schema: Any, runs: Sequence[History]) -> list[Slot]:
    """Each path begins with its turn. A state also lists what its nodes fill in, and no caller sets that."""
    found = []
    for turn, given in enumerate(inputs):
        states = [
            stop.state for run in runs for stop in run.of_turn(turn).stops if isinstance(stop.state, dict)
        ]
        found += [
            slot._replace(path=(turn, *slot.path))
            for slot in slots_of(given, schema)
            if not (isinstance(given, dict) and slot.path and _is_filled_in(slot.path[0], given, states))
        ]
    return found


def input_variations(
    slots: Sequence[Slot], uses: Sequence[Use], spelled: Collection[str] | None, *, all_kinds: bool = True
) -> Iterator[list[Variation]]:
    """Without `all_kinds`, only what these uses themselves suggest."""

    def variation(change: Assignment) -> Variation:
        turn, told = change.path[0], change._replace(path=change.path[1:]).told(spelled)
        return Variation(f"then.{told}" if turn else told, change.path, input=change)

    for changes in assignments(slots, uses, with_schema=all_kinds, with_boundaries=all_kinds):
        yield list(map(variation, changes))


def _is_filled_in(key: Any, given: dict[str, Any], states: list[dict[str, Any]]) -> bool:
    held = [without_tuples(state[key]) for state in states if key in state]
    if key not in given:
        return any(value is False or value for value in held)  # A reducer's key begins empty.
    # A reducer or a model's class gives the input another form, and that is not the app's doing.
    is_plain = not isinstance(given[key], list | dict)
    return is_plain and any(type(value) is not dict and value != encode(given[key]) for value in held)
