"""Two ways to load a value that is to be stored again.

The new code's serializer turns an object that it cannot rebuild into plain data, or drops its fields, and
says nothing. Storing that would make the loss last, and hide it from the scan of the moved copy.
"""

from __future__ import annotations

import dataclasses
from typing import Any

import ormsgpack
from langgraph.types import Interrupt, Send

from replayproof.worker.compat.serializers import CONSTRUCTED, DELTA_SNAPSHOT, delta_snapshot
from replayproof.worker.scan.decoding import Flaw, Inspector, unpacked_record

# What holds the names of nodes, or the ids of questions.
_OPENED = (["langgraph.types", "Send"], ["langgraph.types", "Interrupt"])


class Sealer(Inspector):
    """Its `serde` leaves the app's objects as the bytes that were stored, and stores those again."""

    def plain_bytes(self, value: Any) -> Any:
        """Not encrypted, so that equal values give equal bytes."""
        return self._reader.dumps_typed(value)

    def _outermost(self, code: int, data: bytes) -> Any:
        if code == DELTA_SNAPSHOT:
            return delta_snapshot(unpacked_record(data, self._outermost))
        record = unpacked_record(data, self._outermost) if code in CONSTRUCTED else []
        if record[:2] == ["builtins", "set"] and all(type(name) is str for name in record[2]):
            return set(record[2])  # The arrivals at a join.
        built = self._build(code, data) if record[:2] in _OPENED else None
        if isinstance(built, Send):
            built.arg = record[2][1]
        elif isinstance(built, Interrupt):
            built = dataclasses.replace(built, value=record[2]["value"])
        return built if isinstance(built, (Send, Interrupt)) else ormsgpack.Ext(code, data)


class StoredFields(dict[str, Any]):
    """What a converter gets for an object that no longer loads: `old.amount` and `old["amount"]` work."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class Opener(Inspector):
    """Its `serde` gives an object that does not load as it was stored as its stored contents."""

    def _outermost(self, code: int, data: bytes) -> Any:
        flaws: list[Flaw] = []
        value = self._inspect(code, data, flaws)
        if not flaws:
            return value
        self.unplaced += flaws
        record = unpacked_record(data, self._outermost)
        return delta_snapshot(record) if code == DELTA_SNAPSHOT else _with_attributes(record[2])


def _with_attributes(contents: Any) -> Any:
    """A pydantic model stores the models inside it as plain dicts."""
    if type(contents) is dict:
        return StoredFields({name: _with_attributes(value) for name, value in contents.items()})
    return list(map(_with_attributes, contents)) if type(contents) is list else contents
