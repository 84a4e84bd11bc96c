"""Collects what the app does during a request, and springs the request's mishap at its point."""

from __future__ import annotations

import asyncio
import contextvars
import os
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from replayproof.confinement.refusals import Refusal
from replayproof.plays.events import AppEvent, Call, Execution, Write
from replayproof.plays.history import Delivery
from replayproof.plays.host import Request, Response
from replayproof.plays.plan import Mishap
from replayproof.worker.apps.confinement import refusals_from_now
from replayproof.worker.apps.portable import portable
from replayproof.worker.points import current_task


class PlannedFailure(Exception):
    """As when the provider has done the job, and its reply is lost."""


class PassingFailure(PlannedFailure, ConnectionError):
    pass


class LastingFailure(PlannedFailure, RuntimeError):
    pass


@dataclass
class OpenCall:
    """A named effect that is under way."""

    asks: bool = False
    writes: list[Write] = field(default_factory=list)


class Witness:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._events: list[AppEvent] = []
        self._refused: Callable[[], list[Refusal]] = list
        self.request = Request("look")
        self.on_the_spot: list[Delivery] = []
        self.executions: dict[str, Execution] = {}
        """By the namespace of their task."""
        self.latest = Execution("", "", str(os.getpid()))
        self.open_calls: contextvars.ContextVar[tuple[OpenCall, ...]] = contextvars.ContextVar(
            "calls", default=()
        )
        self.tool: contextvars.ContextVar[str] = contextvars.ContextVar("tool", default="")
        self.cancel: Callable[[], Any] | None = None
        self.has_failed = False
        self.dawdle: Callable[[], Any] | None = None
        """Called at each point, unless that would hold up an event loop."""
        self.is_muted = False

    def begin(self, request: Request) -> None:
        self.take_up(request)
        self._events, self._refused = [], refusals_from_now()
        self.executions.clear()

    def take_up(self, request: Request) -> None:
        """Keeps what has been seen so far."""
        self.request, self.on_the_spot, self.has_failed = request, list(request.on_the_spot or ()), False

    def current(self) -> Execution:
        # A thread that a node starts by hand has no context; it most likely works for the latest node.
        return self.executions.get(current_task(), self.latest)

    def portable(self, value: Any) -> Any:
        return portable(value, self._folder)

    def checksum(self, value: Any) -> int:
        return zlib.crc32(ascii(self.portable(value)).encode())

    def see(self, event: AppEvent) -> None:
        if not self.is_muted:
            self._events.append(event)

    def seen(self) -> Response:
        """All of this request so far."""
        return Response([*self._events, *self._refused()])

    def effect(self, name: str, details: dict[str, Any]) -> None:
        self.see(Call(self.current(), name, self.portable(details)))

    def passed(self, point: str) -> None:
        mishap = self.request.mishap
        if mishap and str(mishap.point) == point:
            self._spring(mishap)
        if self.dawdle and not asyncio._get_running_loop():
            self.dawdle()

    def _spring(self, mishap: Mishap) -> None:
        if mishap.kind in ("cancel", "drop", "stop") and self.cancel:
            self.cancel()
        elif mishap.kind == "cut":  # The announcer sees to it.
            self.has_failed = True
        elif mishap.kind in ("failure", "lasting failure"):
            self.has_failed = True
            kind = PassingFailure if mishap.kind == "failure" else LastingFailure
            raise kind("replayproof made this call fail after it had done its work")
