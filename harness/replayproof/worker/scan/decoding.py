"""Load stored values as the app would, and notice those that do not come back as they were stored.

LangGraph's serializer never raises over a class: what it cannot rebuild becomes a dict, `None` or a
half-filled model. So each object is compared with the record that it was built from.
"""

from __future__ import annotations

import copy
import enum
import sys
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import ormsgpack

from replayproof.judging.faults import Fault
from replayproof.worker.compat.serializers import (
    CONSTRUCTED,
    DELTA_SNAPSHOT,
    PYDANTIC,
    Hook,
    allowed_classes,
    allows,
    hook_of,
    set_hook,
)
from replayproof.worker.scan.enums import Members, judge_member
from replayproof.worker.scan.models import judge_fields, judge_model
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.reasons import blocked, warning

_RECORDS = {*CONSTRUCTED, *PYDANTIC, DELTA_SNAPSHOT}


class Flaw(NamedTuple):
    fault: Fault
    raw: bool = False
    """The value came back as its plain contents, from which a pydantic state can rebuild it."""


class _Flagged:
    """Stands in for a faulty value until `take_flaws` finds out which key holds it."""

    def __init__(self, value: Any, flaws: list[Flaw]) -> None:
        self.value, self.flaws = value, flaws


class Inspector:
    """Owns `serde`, a copy of the app's serializer that reports what it could not restore."""

    def __init__(self, serde: Any, script: Any = None, old_members: Members | None = None) -> None:
        self.old_members = old_members or {}
        self.script = script
        self.flagging = False
        self.flagged = False
        self.unplaced: list[Flaw] = []
        """Flaws met while `flagging` was off, such as in the history of a delta channel."""
        self.serde = inner = copy.copy(serde)
        while hasattr(inner, "serde"):  # An encrypting serializer wraps the real one.
            inner.serde = inner = copy.copy(inner.serde)
        self.can_inspect = hook_of(inner) is not None
        self._readers: dict[tuple[Any, ...], Any] = {(): copy.copy(inner)}
        self._reader = self._readers[()]
        self._build: Any = hook_of(self._reader)
        if self.can_inspect:
            set_hook(inner, self._outermost)

    def allow_also(self, outlines: Sequence[Outline]) -> None:
        """In strict mode a subgraph adds the classes of its own state to what may be loaded."""
        readers = self._readers
        if not outlines and self._reader is readers[()]:
            return
        subgraphs = tuple(each.graph for each in outlines)
        if subgraphs not in readers:
            more = {each for graph in subgraphs for each in allowed_classes(graph) or ()}
            extend = getattr(readers[()], "with_msgpack_allowlist", None)
            readers[subgraphs] = extend(more) if more and extend else readers[()]
        self._reader = readers[subgraphs]
        self._build = hook_of(self._reader)

    def _outermost(self, code: int, data: bytes) -> Any:
        flaws: list[Flaw] = []
        value = self._inspect(code, data, flaws)
        if flaws and self.flagging:
            self.flagged = True
            return _Flagged(value, flaws)
        self.unplaced += flaws
        return value

    def _inspect(self, code: int, data: bytes, flaws: list[Flaw]) -> Any:
        value = self._build(code, data)
        if code in PYDANTIC and type(value).__module__.startswith("langchain_core.messages"):
            return value  # Most of a typical database, and not the user's to change.
        if code not in _RECORDS:
            return value
        record = unpacked_record(data, lambda inner, body: self._inspect(inner, body, flaws))
        if code == DELTA_SNAPSHOT:
            return value
        module, name, contents = record[:3]
        if module == "__main__" and hasattr(self.script, name):
            # The app ran as a script, so there its module was `__main__`.
            setattr(sys.modules[module], name, getattr(self.script, name))
            value = self._build(code, data)
            flaws.append(Flaw(warning("class-in-script", "", name)))
        flaws.extend(_judge(code, module, name, contents, value, self._reader))
        if isinstance(value, enum.Enum):
            flaws.extend(map(Flaw, judge_member(value, self.old_members.get((module, name), {}))))
        return value


def unpacked_record(data: bytes, hook: Hook) -> Any:
    """What an object was stored as: its module, its name and its contents."""
    return ormsgpack.unpackb(data, ext_hook=hook, option=ormsgpack.OPT_NON_STR_KEYS)


def _judge(code: int, module: str, name: str, contents: Any, value: Any, reader: Any) -> Iterator[Flaw]:
    # Never import here: a strict serializer has just refused to.
    kind = getattr(sys.modules.get(module), name, None)
    if isinstance(kind, type) and isinstance(value, kind):
        if code in PYDANTIC:
            yield from map(Flaw, judge_model(value, contents))
        elif not module.startswith("langgraph."):  # Its own classes know their earlier fields.
            yield from map(Flaw, judge_fields(value, contents))
        return
    if value is not None and kind is not None and not isinstance(kind, type):
        return  # A function that builds the value, such as `re.compile`.
    if kind is None:
        cause = "class-missing"
    else:
        cause = "value-rejected" if allows(reader, module, name) or value is None else "class-not-allowed"
    yield Flaw(blocked(cause, "", f"{module}.{name}", becomes=type(value).__name__), raw=value is not None)


def take_flaws(value: Any, flaws: list[Flaw]) -> Any:
    """`value` as the app would get it. What was wrong with it is added to `flaws`."""
    if isinstance(value, _Flagged):
        flaws += value.flaws
        return value.value
    if type(value) is list:
        return [take_flaws(item, flaws) for item in value]
    if type(value) is dict:
        return {take_flaws(key, flaws): take_flaws(item, flaws) for key, item in value.items()}
    return value
