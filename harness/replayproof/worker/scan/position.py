"""Where a thread stands, read from its checkpoint alone.

Asking the new graph would not do: it sees no task for a node it lacks, and calls the thread finished.
"""

from __future__ import annotations

import zlib
from collections.abc import Collection
from typing import Any, NamedTuple

from replayproof.worker.compat.channels import (
    BRANCH,
    ERROR,
    ERROR_SOURCE,
    INTERRUPT,
    JOIN,
    NO_TASK,
    PUSH,
    RESUME,
    SCHEDULED,
    SENDS,
    START,
    TRIGGERS,
    is_state_key,
)

_NOT_A_RESULT = frozenset({INTERRUPT, RESUME, ERROR, ERROR_SOURCE, SCHEDULED})
_NAMING_KEYS = ("name", "action", "action_name", "tool", "tool_name", "type", "kind")

Writes = dict[str, list[tuple[str, Any]]]
"""What each task of the current step has stored, by task id."""


class Stored(NamedTuple):
    """The work that a checkpoint holds."""

    due: set[str]
    """Nodes triggered by an edge, or `START` for input that no node has taken yet."""
    sends: list[Any]
    deferred: set[str]
    arrivals: dict[str, set[str]]
    """The sources that have reached each join."""
    writes: Writes

    @property
    def addressed(self) -> set[str]:
        """The nodes that its sends go to. One that did not load names none."""
        return {send.node for send in self.sends if hasattr(send, "node")}

    @property
    def finished(self) -> bool:
        return not (self.due or self.sends or self.deferred or self.waiting)

    @property
    def waiting(self) -> bool:
        return any(is_waiting(writes) for task, writes in self.writes.items() if task != NO_TASK)

    @property
    def state(self) -> str:
        if self.waiting:
            return "waiting"
        if self.finished:
            return "finished"
        return "failed" if any(ERROR in dict(writes) for writes in self.writes.values()) else "stopped"


class Position(NamedTuple):
    """What the rules on routes and keys need. Many threads share one, so they are judged once."""

    pending: frozenset[str]
    """Nodes that have yet to run, or to finish, on the graph's state."""
    sent: frozenset[str]
    """Nodes that have yet to run on the input of a `Send`."""
    entered: frozenset[str]
    """Pending nodes whose subgraph has a checkpoint of its own."""
    ran: frozenset[str]
    channels: frozenset[str]
    """Every channel that the thread has ever written."""
    arrivals: frozenset[tuple[str, str]]
    """(join channel, source), finished tasks of this step included."""
    keys: frozenset[str]
    """State keys that have a value."""


def read_stored(checkpoint: Any, pending_writes: Any) -> Stored:
    values = checkpoint["channel_values"]
    stored = Stored(set(), [*(checkpoint.get("pending_sends") or values.get(SENDS) or ())], set(), {}, {})
    for channel, value in values.items():
        if channel == START:
            stored.due.add(START)
        elif channel.startswith(TRIGGERS):
            released = value[1] if is_deferred(value) else True
            (stored.due if released else stored.deferred).add(channel.rpartition(":")[2])
        elif channel.startswith(JOIN):
            arrived, released = value if is_deferred(value) else (value, True)
            stored.arrivals[channel] = set(arrived)
            sources, _, target = channel.removeprefix(JOIN).rpartition(":")
            if sorted("+".join(arrived).split("+")) == sorted(sources.split("+")):
                (stored.due if released else stored.deferred).add(target)
    for task, channel, value in pending_writes or ():
        stored.writes.setdefault(task, []).append((channel, value))
    return stored


def without_leftovers(stored: Stored, saved: Any, nodes: Collection[str]) -> Stored:
    """`update_state` under new code leaves the trigger of a vanished node behind the one that it writes."""
    if saved.metadata.get("source") != "update":
        return stored
    versions = saved.checkpoint["channel_versions"]
    steps = {name: int(str(versions.get(BRANCH + name, 0)).partition(".")[0]) for name in stored.due}
    newest = max((step for name, step in steps.items() if name in nodes), default=0)
    return stored._replace(
        due={name for name, step in steps.items() if name in nodes or not 0 < step < newest}
    )


def is_deferred(value: Any) -> bool:
    """The trigger of a node with `defer=True` is stored with a flag: has everything else ended?"""
    return isinstance(value, (list, tuple)) and len(value) == 2 and isinstance(value[1], bool)


def is_sent(task: Any) -> bool:
    return bool(task.path[0] == PUSH)


def is_done(writes: list[tuple[str, Any]]) -> bool:
    return not _NOT_A_RESULT.issuperset(dict(writes))


def is_waiting(writes: list[tuple[str, Any]]) -> bool:
    written = dict(writes)
    return bool(written.get(INTERRUPT)) and _NOT_A_RESULT.issuperset(written)


def position_of(
    checkpoint: Any, stored: Stored, tasks: list[Any], entered: set[str], keys: set[str]
) -> Position:
    pending, channels = set(stored.deferred), set(checkpoint["channel_versions"])
    ran = checkpoint["versions_seen"].keys() - {INTERRUPT}
    sent: set[str] = set()
    arrivals = {(join, source) for join, sources in stored.arrivals.items() for source in sources}
    for task in tasks:
        writes = stored.writes.get(task.id, [])
        if not is_done(writes):
            (sent if is_sent(task) else pending).add(task.name)
            continue
        # A finished task does not run again, so its stored writes count and its new edges do not.
        ran.add(task.name)
        for channel, value in writes:
            channels.add(channel)
            if channel.startswith(BRANCH):
                pending.add(channel.removeprefix(BRANCH))
            elif channel.startswith(JOIN):
                arrivals.add((channel, value))
            elif channel == SENDS and hasattr(value, "node"):
                sent.add(value.node)
        keys = keys | set(filter(is_state_key, dict(writes).keys() - checkpoint["channel_versions"].keys()))
    return Position._make(map(frozenset, (pending, sent, entered, ran, channels, arrivals, keys)))


def question_shape(stored: Stored) -> int:
    """A checksum of how many questions were answered, and of the keys and tool names in the open ones."""
    parts: set[str] = set()
    for writes in stored.writes.values():
        for channel, value in writes:
            if channel == RESUME and type(value) is list:
                parts.add(str(len(value)))
            elif channel == INTERRUPT and isinstance(value, (list, tuple)):
                _collect_shape([getattr(each, "value", None) for each in value], parts, depth=5)
    return zlib.crc32("\n".join(sorted(parts)).encode(errors="replace"))


def _collect_shape(value: Any, parts: set[str], depth: int) -> None:
    if type(value) is dict:
        parts.update(f"{key}={item}" if key in _NAMING_KEYS else str(key) for key, item in value.items())
        value = list(value.values())
    if depth and type(value) is list:
        for item in value:
            _collect_shape(item, parts, depth - 1)
