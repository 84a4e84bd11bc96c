"""One checkpoint's channels and values, under the new code's names."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Callable, Collection
from typing import Any

from langgraph.types import Send

from replayproof.judging.faults import Fault
from replayproof.wire.migrations import Renames
from replayproof.worker.compat.channels import BRANCH, ERROR_SOURCE, JOIN, SENDS, START
from replayproof.worker.compat.serializers import delta_snapshot, is_wrapper
from replayproof.worker.moves.sealing import Opener, Sealer
from replayproof.worker.scan.outline import Join, Outline
from replayproof.worker.scan.position import is_deferred
from replayproof.worker.scan.reasons import error_of


class UnmovableError(Exception):
    def __init__(self, how: str, subject: str = "", **facts: Any) -> None:
        self.fault = Fault("not-moved", "unknown", subject, how=how, facts=facts)


@dataclasses.dataclass(frozen=True)
class LoadedMapping:
    renames: Renames
    converters: dict[str, Callable[[Any], Any]]
    defaults: dict[str, Any]
    sealer: Sealer
    opener: Opener

    def opened(self, sealed: Any) -> Any:
        """Afterwards, the opener's `unplaced` has what did not load as it was stored."""
        self.opener.unplaced.clear()
        return self.opener.serde.loads_typed(self.sealer.serde.dumps_typed(sealed))


@dataclasses.dataclass
class Translation:
    """For one graph or subgraph. It notes what it does to the state."""

    mapping: LoadedMapping
    new: Outline
    path: str
    """Of the subgraph's node in the old code, with a slash."""
    renames_keys: bool = False
    converted: set[str] = dataclasses.field(default_factory=set)
    defaulted: set[str] = dataclasses.field(default_factory=set)

    def node(self, name: str) -> str:
        return self.mapping.renames.nodes.get(self.path + name, name)

    def channel(self, name: str) -> str:
        if name.startswith(BRANCH):
            return BRANCH + self.node(name.removeprefix(BRANCH))
        if not name.startswith(JOIN):
            return self._key(name, self.new.keys)
        sources, _, target = name.removeprefix(JOIN).rpartition(":")
        renamed, target = list(map(self.node, sources.split("+"))), self.node(target)
        # The new code may list the same sources in another order.
        same = (
            channel for channel, join in self.new.joins.items() if join == Join(frozenset(renamed), target)
        )
        return next(same, f"{JOIN}{'+'.join(renamed)}:{target}")

    def value(self, channel: str, value: Any) -> Any:
        """What the channel holds, or what is written to it."""
        if channel == SENDS:
            return [self._send(send) for send in value] if isinstance(value, list) else self._send(value)
        if channel.startswith(JOIN) and is_deferred(value):
            return [self.value(channel, value[0]), value[1]]
        if channel.startswith(JOIN) or channel == ERROR_SOURCE:
            return self.node(value) if isinstance(value, str) else set(map(self.node, value))
        if channel == START:
            return self._input(value, self.new.keys)
        if is_wrapper(value) and channel in self.mapping.converters:
            return delta_snapshot(self.value(channel, value.value))
        return self._converted(channel, self.channel(channel), value)

    def defaults(self, known: Collection[str], held: Collection[str]) -> dict[str, Any]:
        lacking = {
            key: value for key, value in self.mapping.defaults.items() if key in known and key not in held
        }
        self.defaulted.update(lacking)
        return lacking

    def _key(self, key: str, known: Collection[str]) -> str:
        """A subgraph that has kept the old name keeps the value under it."""
        renamed = self.mapping.renames.keys.get(key, key)
        return renamed if renamed in known else key

    def _send(self, send: Any) -> Any:
        if not isinstance(send, Send):
            return send
        moved = copy.copy(send)
        moved.node = self.node(send.node)
        if node := self.new.nodes.get(moved.node):
            inner = node.subgraphs[0].keys if node.is_graph and node.subgraphs else ()
            moved.arg = self._input(send.arg, {*node.code.reads, *inner})
        return moved

    def _input(self, given: Any, known: Collection[str]) -> Any:
        if type(given) is not dict:
            return given
        names = {key: self._key(key, known) for key in given}
        moved = distinct([(names[key], self._converted(key, names[key], given[key])) for key in given])
        return moved | self.defaults(known, moved)

    def _converted(self, key: str, renamed: str, value: Any) -> Any:
        mapping = self.mapping
        self.renames_keys |= renamed != key
        if key not in mapping.converters or renamed != mapping.renames.keys.get(key, key):
            return value
        try:
            result = mapping.converters[key](mapping.opened(value))
            is_changed = mapping.sealer.plain_bytes(result) != mapping.sealer.plain_bytes(value)
        except (Exception, SystemExit) as error:
            raise UnmovableError("converter", key, error=error_of(error)) from None
        self.converted.update([renamed] if is_changed else [])
        return result


def distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuses a thread in which a rename would put one thing in the place of another."""
    found: dict[str, Any] = {}
    for name, value in pairs:
        if name in found:
            raise UnmovableError("both names", name.rpartition(":")[2])
        found[name] = value
    return found
