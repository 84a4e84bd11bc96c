"""Announces the points that a run passes, which `wire.points` names, and stops at those that are held."""

from __future__ import annotations

import asyncio
import collections
import contextlib
import contextvars
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from replayproof.wire.points import Point
from replayproof.wire.values import encode
from replayproof.worker import activity
from replayproof.worker.channel import Channel
from replayproof.worker.compat import channels

# Who goes first when several wait. Work under way finishes before another node starts.
_RANKS = {
    "eager": {"put": 0, "put_writes": 0, "work": 1, "node": 2, "rest": 3},
    "lag": {"work": 0, "node": 1, "put": 2, "put_writes": 2, "rest": 3},
    "writes-first": {"put_writes": 0, "work": 1, "node": 2, "put": 3, "rest": 4},
}
_AFTER_EVERY_CHECKPOINT_ID = "~"

inside_saver: contextvars.ContextVar[bool] = contextvars.ContextVar("inside_saver", default=False)
_announcer: Announcer | None = None


def announcer() -> Announcer:
    if _announcer is None:
        raise RuntimeError("effect() counts only in a process that replayproof started with lab.process()")
    return _announcer


@contextlib.contextmanager
def unannounced(is_so: bool = True) -> Iterator[None]:
    """The saver's calls within pass no point, as for a read that no story or client has asked for."""
    token = inside_saver.set(is_so or inside_saver.get())
    try:
        yield
    finally:
        inside_saver.reset(token)


def path_of(namespace: str) -> str:
    """`sub:ID|review:ID` as `sub/review`."""
    return "/".join(part.partition(":")[0] for part in namespace.split("|") if part)


def current_task() -> str:
    """The namespace of the task that the caller runs in, such as `sub:ID|review:ID`, or nothing."""
    configs = sys.modules.get("langchain_core.runnables.config")
    config = configs.var_child_runnable_config.get() if configs else None
    return str((config or {}).get("metadata", {}).get("langgraph_checkpoint_ns", ""))


class Onlooker(Protocol):
    def passed(self, point: str) -> None: ...

    def effect(self, name: str, details: dict[str, Any]) -> None: ...

    def seen(self) -> Any:
        """Sent along with a hold, so that a kill loses none of it."""


class Announcer:
    """Admits operations in the declared order, tells the controller, and stops at its holds."""

    def __init__(self, channel: Channel) -> None:
        global _announcer
        _announcer = self
        self._channel = channel
        self._lock = threading.RLock()
        self._unsent: list[dict[str, Any]] = []
        self.task_names: dict[str, str] = {}
        self._task_places: dict[str, tuple[int, ...]] = {}
        self.onlooker: Onlooker | None = None
        self.backwards = False
        """Parallel nodes start in the reverse of their usual order."""
        self.count = 0
        """Of the points that the process has passed."""
        self.begin("free", [])

    def begin(self, order: str, holds: Iterable[str], inside: bool = False, cuts: Iterable[str] = ()) -> None:
        """The saver's connection is cut once, at the first of `cuts` that is passed."""
        self._ranks = _RANKS.get(order)
        self._holds = set(holds)
        self._cuts, self._is_cut_due = set(cuts), False
        self._asks_inside = inside or bool(self._cuts)
        self.is_held = False
        self._passed: collections.Counter[str] = collections.Counter()

    @property
    def looks_inside(self) -> bool:
        return self._asks_inside or any(Point.parse(hold).edge == "inside" for hold in self._holds)

    def take_cut(self) -> bool:
        """Whether the caller, who has the saver's connection at hand, is to cut it now."""
        with self._lock:
            is_due, self._is_cut_due = self._is_cut_due, False
        return is_due

    def send(self, message: dict[str, Any] | None = None) -> None:
        with self._lock:
            points, self._unsent = self._unsent, []
            self._channel.send(*([{"points": points}] if points else []), *([message] if message else []))

    def wait(self, group: str, place: Any) -> None:
        # Waiting on the event loop's own thread would stop the saves that are being waited for.
        if self._orders() and activity.is_counted() and not _on_counted_loop():
            activity.wait_turn(self._rank(group, place))

    async def await_(self, group: str, place: Any) -> None:
        if self._orders() and activity.is_counted() and _on_counted_loop():
            await activity.await_turn(self._rank(group, place))

    async def await_saves(self) -> None:
        await self.await_("put", (_AFTER_EVERY_CHECKPOINT_ID,))

    def passes(self, name: str, **facts: Any) -> str:
        with self._lock:
            self._passed[name] += 1
            self.count += 1
            point = name if self._passed[name] == 1 else f"{name}#{self._passed[name]}"
            self._unsent.append({"point": point, "at": time.monotonic(), **facts})
            if point in self._cuts:
                self._cuts, self._is_cut_due = set(), True
            if point in self._holds:
                self.is_held = True
                self.send({"held": point, "seen": self.onlooker and self.onlooker.seen()})
                self._holds = set(self._channel.receive()["holds"])
                self.is_held = False
        if self.onlooker:
            self.onlooker.passed(point)
        return point

    @property
    def tells_progress(self) -> bool:
        return self._ranks is not None

    def tell_progress(self, node: str, size: int, tool: str | None = None) -> None:
        """So that a timeout can say where it struck."""
        if self.tells_progress:
            self._channel.send({"progress": [node, size, tool]})

    def forget_points(self) -> None:
        """For a driver inside this process, which has no controller to tell."""
        with self._lock:
            self._unsent = []
        self._passed = collections.Counter()

    def node(self, namespace: str, place: tuple[int, ...]) -> None:
        name, _, task_id = namespace.rpartition("|")[2].partition(":")
        self.task_names[task_id], self._task_places[task_id] = name, place
        if name == channels.START:
            return
        request = self._passed
        order = self.place(namespace)
        self.wait("node", _Reversed(order) if self.backwards else order)
        if request is self._passed:  # Otherwise its task was cancelled, and the run is over.
            self.passes(f"node:{path_of(namespace)}", node=path_of(namespace))

    def effect(self, name: str, details: dict[str, Any]) -> None:
        if self.onlooker:
            self.onlooker.effect(name, details)
        self.pass_effect(name, details)

    def pass_effect(self, name: str, details: dict[str, Any]) -> None:
        task = current_task()
        facts = {"effect": name, "details": encode(details), "task": task, "in": path_of(task)}
        self.wait("work", (self.place(task), name))
        self.passes(f"before:effect:{name}")
        self.passes(f"effect:{name}", **facts)
        if not self.onlooker:
            self.send()  # At once, so that it is counted even if the process dies unasked.

    def _orders(self) -> bool:
        return self._ranks is not None and not inside_saver.get()

    def _rank(self, group: str, place: Any) -> Any:
        return ((self._ranks or _RANKS["eager"])[group], place)

    def place(self, namespace: str) -> Any:
        """Sorts tasks by name, and those of one name as they were sent. Task ids are random."""
        parts = (part.partition(":") for part in namespace.split("|") if part)
        return tuple((name, self._task_places.get(task_id, ())) for name, _, task_id in parts)


class _Reversed(tuple[Any, ...]):
    def __lt__(self, other: tuple[Any, ...]) -> bool:
        return tuple.__gt__(self, other)


def _on_counted_loop() -> bool:
    return isinstance(asyncio._get_running_loop(), activity.CountedLoop)
