"""The driver's host for a check: real processes on a real store."""

import collections
import contextlib
import dataclasses
import uuid
from collections.abc import Iterator
from typing import Any, get_args

from replayproof.apps.effects import watch
from replayproof.apps.launch import App
from replayproof.confinement.refusals import Refusal
from replayproof.plays.events import Call
from replayproof.plays.host import Host, Request, Response
from replayproof.plays.plan import Ability, Order
from replayproof.processes import OperationFailed, ProcessFailure
from replayproof.runner.machine_trouble import MachineTrouble, is_on_postgres, outage_in, said_by, shortage_in
from replayproof.story import Lab, Process
from replayproof.story.backstage import Backstage
from replayproof.wire.watching import BLOCKED, ListReached


@dataclasses.dataclass
class Reach:
    """What the runs of an app have touched between them."""

    lines: dict[str, set[int]] = dataclasses.field(default_factory=lambda: collections.defaultdict(set))
    tools: set[str] = dataclasses.field(default_factory=set)


class LabHost(Host):
    abilities = frozenset(get_args(Ability))

    def __init__(self, lab: Lab, app: App, reach: Reach | None = None) -> None:
        """With `reach`, it notes there what its processes touch."""
        self._lab, self._app, self._reach = lab, app, reach
        self._backstage = Backstage(lab)
        # A ledger of the app's that is keyed by thread must not confuse two runs.
        self._thread = str(uuid.uuid4())
        self._process: Process | None = None
        self._started = self._days = 0
        self._was_cut = False
        """Whether a plan has broken the saver's connection in the latest process."""
        self.looks_inside = False
        """Whether responses list the points inside the saver's calls."""
        self.refused: list[Refusal] = []
        self.stuck_tool: str | None = None
        """The one in which a process hung or died."""

    @property
    def process(self) -> Process:
        self._process = self._process or self._open()
        return self._process

    def send(self, request: Request, order: Order) -> Response:
        process, mishap = self.process, request.mishap
        answer = self._ask(
            process, request, order, mishap.point if mishap and mishap.kind == "kill" else None
        )
        response = self._response(process, answer)
        if "held" in answer:
            self._backstage.event(process, "hold", answer["held"])
            process.kill()
            self._process = None
        elif response.stop and response.stop.raised:
            self._backstage.event(process, "raised", response.stop.raised.type)
            self.refused += self._app.refused(process)
        if mishap and mishap.kind == "cut" and response.stop and response.stop.raised:
            self.take_stock()
            process.kill()  # A saver that has lost its connection may not even close.
            self._process = None
        return response

    def race(self, first: Request, second: Request, loaded_at: str) -> tuple[Response, Response]:
        self.restart(0)
        reviewers = self._open("first reviewer"), self._open("second reviewer")
        held = [self._ask(*each, "eager", loaded_at) for each in zip(reviewers, (first, second), strict=True)]
        responses = []
        for process, answer in zip(reviewers, held, strict=True):
            self._backstage.event(process, "release", "answer")
            with self._saying_where(process):
                while "held" in answer:
                    waits_for_us = answer["held"] != BLOCKED
                    answer = process.connection.release([]) if waits_for_us else process.connection.listen()
            responses.append(self._response(process, answer))
        self._process = reviewers[1]
        return responses[0], responses[1]

    def restart(self, days_later: int) -> None:
        self._days += days_later
        if process := self.take_stock():
            process.close()
        self._process = None

    def take_stock(self) -> Process | None:
        if self._process and self._reach:
            reached = self._process.request(ListReached())
            self._reach.tools.update(reached.tools)
            for file, numbers in reached.lines.items():
                self._reach.lines[file].update(numbers)
            self.refused += self._app.refused(self._process)
        return self._process

    def start_over(self) -> None:
        """After the lab has been put back to where it was between two processes."""
        self._process, self._days, self.refused = None, 0, []

    def _open(self, name: str = "") -> Process:
        app, settings = self._app, self._app.settings
        through = settings.options.through and app.inside(self._lab, settings.options.through)
        how = {"through": through, "days_later": self._days, "covers": self._reach is not None}
        self._started += 1
        watching = watch(settings.effects, settings.stubs, **how)
        name, self._was_cut = name or f"app {self._started}", False
        try:
            return app.process(self._lab, name, thread=self._thread, watching=watching)
        except OperationFailed as failure:
            self._blame_the_machine(said_by(failure))
            raise

    def _ask(self, process: Process, request: Request, order: Order, hold: str | None) -> dict[str, Any]:
        self._backstage.event(process, "request", request.kind)
        with self._saying_where(process):
            cuts = [request.mishap.point] if request.mishap and request.mishap.kind == "cut" else []
            self._was_cut |= bool(cuts)
            return process.connection.ask(
                request, order=order, holds=[hold] if hold else [], cuts=cuts, inside=self.looks_inside
            )

    @contextlib.contextmanager
    def _saying_where(self, process: Process) -> Iterator[None]:
        try:
            yield
        except ProcessFailure as failure:
            self._blame_the_machine(said_by(failure))
            if isinstance(failure, OperationFailed) or not (progress := process.connection.progress):
                raise
            node, size, self.stuck_tool = progress
            amount = f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{max(1, round(size / 1000))} kB"
            tool = f' and its tool "{self.stuck_tool}"' if self.stuck_tool else ""
            where = f'It had last entered the node "{node}"{tool}, and the state held about {amount}'
            raise ProcessFailure(f"{failure}. {where}.", failure.detail) from None

    def _response(self, process: Process, answer: dict[str, Any]) -> Response:
        response: Response = answer["seen"] if "held" in answer else answer["reply"]
        stop = response.stop
        # The app may have caught it, or retried, and then acts as it otherwise would not.
        self._blame_the_machine(
            " ".join(str(call.raised) for call in response.events if isinstance(call, Call))
        )
        if stop and stop.raised:
            # With no state, even our own look at the thread has failed.
            is_saver = stop.raised.line is None or stop.step is None
            self._blame_the_machine(
                f"{stop.raised.type}: {stop.raised.text}",
                is_our_connection=is_saver and is_on_postgres(process.connection.journal),
            )
            raised = dataclasses.replace(stop.raised, message=self._app.savable(stop.raised.text))
            stop = dataclasses.replace(stop, raised=raised)
        return dataclasses.replace(response, stop=stop, points=list(process.connection.points))

    def _blame_the_machine(self, said: str, *, is_our_connection: bool = False) -> None:
        """Raises if these words of an error show that it is no doing of the app's."""
        outage = outage_in(said, was_cut=self._was_cut, is_our_connection=is_our_connection)
        if trouble := shortage_in(said) or outage:
            raise MachineTrouble(trouble) from None
