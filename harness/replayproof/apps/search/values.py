"""Other values in the place of one: by its schema, by the constants in the app's code, and by boundaries."""

import collections
import itertools
import json
import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from replayproof.wire.examples import example, resolved
from replayproof.wire.uses import Use, constants_for, distinct

ValuePath = tuple[str | int, ...]
_LARGE = 1_000_000
_MOST_CONSTANTS, _MOST_BORROWED, _MOST_COMBINATIONS, _DEEPEST = 12, 6, 8, 6
_OF_A_MESSAGE = ("role", "type", "id", "name", "tool_call_id")
_ROLES = ("user", "human", "assistant", "ai", "system")


class Slot(NamedTuple):
    """A place in a JSON value that can be given another."""

    path: ValuePath
    value: Any
    schema: dict[str, Any]
    is_absent: bool = False
    """Then `value` is only an example of it."""

    @property
    def name(self) -> str:
        return next((step for step in reversed(self.path) if isinstance(step, str)), "")

    @property
    def is_free(self) -> bool:
        """Two real requests would differ in it, as in an id or an amount."""
        is_data = type(self.value) in (str, int, float) and self.value != ""
        return is_data and not self.is_absent and not self.schema.keys() & {"enum", "const"}


class Assignment(NamedTuple):
    path: ValuePath
    value: Any

    def told(self, spelled: Collection[str] | None) -> str:
        """A key that the app's source does not spell is the user's data."""
        steps = (
            "*" if isinstance(step, str) and spelled is not None and step not in spelled else str(step)
            for step in self.path
        )
        return f"{'.'.join(steps) or 'input'}={json.dumps(self.value, ensure_ascii=False)}"


def slots_of(value: Any, schema: Any, path: ValuePath = (), root: Any = None) -> Iterator[Slot]:
    """Of a list, the list itself and its last item, which in a chat is the new message."""
    root = root or schema
    own = resolved(schema, root)
    if len(path) > _DEEPEST:
        return
    if isinstance(value, dict):
        properties = own.get("properties") or {}
        for key in (key for key in value if not ("content" in value and key in _OF_A_MESSAGE)):
            yield from slots_of(value[key], properties.get(key), (*path, key), root)
        for key in (key for key in properties if key not in value and "content" not in value):
            inner = resolved(properties[key], root)
            yield Slot(
                (*path, key), example({**inner, "$defs": root.get("$defs")}, key), inner, is_absent=True
            )
    elif not isinstance(value, list):
        yield Slot(path, value, own)
    else:
        if not (value and value[0] in _ROLES):
            yield Slot(path, value, own)
        if value:
            yield from slots_of(value[-1], own.get("items"), (*path, len(value) - 1), root)


def assigned(value: Any, path: ValuePath, new: Any) -> Any:
    if not path:
        return new
    if isinstance(value, list):
        return [
            assigned(item, path[1:], new) if place == path[0] else item for place, item in enumerate(value)
        ]
    own = value if isinstance(value, dict) else {}
    return own | {path[0]: assigned(own.get(path[0]), path[1:], new)}


def assignments(
    slots: Sequence[Slot], uses: Sequence[Use], *, with_schema: bool = True, with_boundaries: bool = True
) -> list[list[Assignment]]:
    """The likeliest to matter first."""
    tiers = [
        _by_turns([_fitting(slot, _suggested(slot, uses, with_schema=with_schema)) for slot in slots]),
        list(_combinations(slots, uses)),
    ]
    if with_boundaries:
        tiers.append(_by_turns([_fitting(slot, _boundaries(slot)) for slot in slots]))
        tiers.append(_by_turns([_fitting(slot, _borrowed(slot, uses))[:_MOST_BORROWED] for slot in slots]))
    return distinct(itertools.chain(*tiers))


def other_values(slot: Slot, uses: Sequence[Use] = (), *, is_lower: bool = False) -> list[Any]:
    """Of a free slot: what another request of the same kind might hold, the likeliest first."""
    value = slot.value
    if isinstance(value, str):
        counted = re.sub(r"\d(?=\D*$)", lambda digit: str(int(digit[0]) % 8 + 1), value)
        near = [counted if counted != value else f"x{value}" if "@" in value else f"{value}x"]
    else:
        # Far enough not to be a count that the app shows by chance.
        near = [value - 1, value + 1] if is_lower and value > 1 else [value + 36, value + 1, value - 1]
    return [change.value for (change,) in _fitting(slot, [*near, *constants_for(slot.name, uses)])]


def all_others(value: Any, schema: Any, *, is_lower: bool = False) -> Any:
    """It differs in every free slot."""
    for slot in [slot for slot in slots_of(value, schema) if slot.is_free]:
        value = assigned(value, slot.path, [*other_values(slot, is_lower=is_lower), slot.value][0])
    return value


def with_known_values(value: Any, schema: Any, uses: Sequence[Use]) -> Any:
    """Each text is one that the code knows, such as a key of its table of orders."""
    for slot in [slot for slot in slots_of(value, schema) if slot.is_free and isinstance(slot.value, str)]:
        for (change,) in _fitting(slot, [*filter(None, constants_for(slot.name, uses))])[:1]:
            value = assigned(value, slot.path, change.value)
    return value


def _suggested(slot: Slot, uses: Sequence[Use], *, with_schema: bool = True) -> list[Any]:
    constants = _around(constants_for(slot.name, uses))[: 3 * _MOST_CONSTANTS]
    if "enum" in slot.schema or isinstance(slot.value, bool):
        return slot.schema.get("enum", [True, False]) if with_schema or constants else []
    if isinstance(slot.value, list):
        return [[constant] for constant in constants if isinstance(constant, str)][:_MOST_CONSTANTS]
    return [*constants, *([slot.value] if slot.is_absent and with_schema else [])]


def _boundaries(slot: Slot) -> list[Any]:
    value = slot.value
    if isinstance(value, list):
        return [] if slot.name == "messages" else [[]]
    if isinstance(value, str):
        return [""]
    limits = [slot.schema[key] for key in ("minimum", "maximum") if key in slot.schema]
    return [0, -1, _LARGE, *limits] if type(value) in (int, float) else []


def _borrowed(slot: Slot, uses: Sequence[Use]) -> list[Any]:
    """A value may reach a comparison by a way that we have not followed. Free text is left to chats."""
    if isinstance(slot.value, str) and slot.name not in ("content", "messages"):
        return []
    return _around([value for use in uses if use.kind == "compared" for value in use.values], steps=(1, -1))


def _around(constants: list[Any], steps: Sequence[int] = (0, 1, -1)) -> list[Any]:
    """A limit shows itself only from both sides. Between 0 and 1 it is likely a share."""
    values: list[Any] = []
    for constant in constants:
        if type(constant) not in (int, float):
            values.append(constant)
        else:
            values += [round(constant + step * (0.01 if 0 < abs(constant) < 1 else 1), 6) for step in steps]
    return distinct(values)


def _combinations(slots: Sequence[Slot], uses: Sequence[Use]) -> Iterator[list[Assignment]]:
    """A condition on several values shows nothing new until all of them fit."""
    by_line = collections.defaultdict(list)
    for use in uses:
        by_line[use.line].append(use)
    for own in by_line.values():
        choices = [_fitting(slot, _suggested(slot, own, with_schema=False)) for slot in slots]
        if len(choices := list(filter(None, choices))) > 1:
            for chosen in itertools.islice(itertools.product(*choices), _MOST_COMBINATIONS):
                yield [change for (change,) in chosen]


def _fitting(slot: Slot, values: list[Any]) -> list[list[Assignment]]:
    return [
        [Assignment(slot.path, value)]
        for value in distinct(values)
        if _fits(value, slot) and (slot.is_absent or value != slot.value)
    ]


def _fits(value: Any, slot: Slot) -> bool:
    schema, kind = slot.schema, type(slot.value)
    if schema.keys() & {"enum", "const"}:
        return value in schema.get("enum", ())
    if type(value) in (int, float) and kind in (int, float):
        is_within = schema.get("minimum", value) <= value <= schema.get("maximum", value)
        is_within &= (
            schema.get("exclusiveMinimum", value - 1) < value < schema.get("exclusiveMaximum", value + 1)
        )
        return is_within and (type(value) is int or kind is float or schema.get("type") == "number")
    if isinstance(value, str | list):
        size = "Length" if isinstance(value, str) else "Items"
        if not schema.get(f"min{size}", 0) <= len(value) <= schema.get(f"max{size}", len(value)):
            return False
    return type(value) is kind or slot.value is None


def _by_turns(columns: list[list[list[Assignment]]]) -> list[list[Assignment]]:
    return [change for row in itertools.zip_longest(*columns) for change in row if change]
