"""The usual host of a check: real processes on a real store."""

import contextlib
import dataclasses
import functools
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, get_args

from replayproof.apps.effects import watch
from replayproof.apps.hosts.app_host import AppHost
from replayproof.apps.launch import App
from replayproof.plays.conversation import ModelScript
from replayproof.plays.driver import Driver
from replayproof.plays.events import Call
from replayproof.plays.history import History, Unmet
from replayproof.plays.host import Expect, Request, Response
from replayproof.plays.plan import Ability, Order, Plan, Restart
from replayproof.processes import OperationFailed, ProcessFailure
from replayproof.runner.machine_trouble import MachineTrouble, is_on_postgres, outage_in, said_by, shortage_in
from replayproof.story import Lab, Process
from replayproof.story.backstage import Backstage, Bookmark
from replayproof.wire.points import Point
from replayproof.wire.watching import BLOCKED, FIRST_WRITE, ListReached


class _Opening(NamedTuple):
    """The part of a plan up to its first restart, as it was played."""

    plan: Plan
    bookmark: Bookmark
    driver: Driver
    lines: set[tuple[str, int]]
    tools: set[str]


class LabHost(AppHost):
    abilities = frozenset(get_args(Ability)) - {"crash", "stop"}
    saves_in_memory = uses_a_known_server = False

    def __init__(self, lab: Lab, app: App, **how: bool) -> None:
        super().__init__(lab, app, **how)
        self._backstage = Backstage(lab)
        self._new_thread(None)

    def _new_thread(self, script: ModelScript | None, *, is_direct: bool = False) -> None:
        self._is_served = False if is_direct else self.uses_a_known_server or None
        # A ledger of the app's that is keyed by thread must not confuse two runs.
        self._thread, self._script = str(uuid.uuid4()), script
        self._process: Process | None = None
        self._opening: _Opening | None = None
        self._started = self._days = self._unanswered_before = 0
        self._was_cut = False
        """Whether a plan has broken the saver's connection in the latest process."""
        self.stuck_tool: str | None = None
        """The one in which a process hung or died."""

    @property
    def process(self) -> Process:
        self._process = self._process or self._open()
        return self._process

    def begin(self, plan: Plan) -> None:
        super().begin(plan)
        self._new_thread(plan.replies, is_direct=plan.is_direct)
        if plan.reseeded:
            self._open().close()  # A lab's processes take turns among the seeds.

    def play(self, plan: Plan) -> History:
        """Plans that agree up to their first restart share that part, where the lab can be put back."""
        if Restart() not in plan.moves or not self.lab.has("sqlite-file") or self.app.keeps_state_elsewhere:
            return super().play(plan)
        cut = plan.moves.index(Restart()) + 1
        # After a play that fails, the next one starts from the beginning.
        shared, opening, self._opening = (
            dataclasses.replace(plan, moves=plan.moves[:cut]),
            self._opening,
            None,
        )
        if opening and opening.plan == shared:
            self._backstage.go_back(opening.bookmark)
            self._process, self._days, self.refused = None, 0, []
            self._unanswered_before = len(super().unanswered())
        else:
            self.begin(plan)
            driver = Driver(plan, self)
            driver.play(shared.moves)
            opening = _Opening(shared, self._backstage.bookmark(), driver, self.lines, self.tools)
        self.lines, self.tools = set(opening.lines), set(opening.tools)
        history, self._opening = opening.driver.copy().play(plan.moves[cut:]), opening
        return history

    def unanswered(self) -> list[str]:
        return super().unanswered()[self._unanswered_before :]

    def unmet(self, expectations: Expect) -> list[Unmet]:
        return self.process.request(expectations)

    def send(self, request: Request, order: Order) -> Response:
        process, mishap = self.process, request.mishap
        answer = self._ask(
            process, request, order, [str(mishap.point)] if mishap and mishap.kind == "kill" else []
        )
        response = self._response(process, answer)
        if "held" in answer:
            self._backstage.event(process, "hold", answer["held"])
            process.kill()
            self._process = None
        elif response.stop is None:  # Its server has stopped.
            process.kill()
            self._process = None
        elif response.stop.raised:
            self._backstage.event(process, "raised", response.stop.raised.type)
            self.refused += self.app.refused(process)
        if mishap and mishap.kind == "cut" and response.stop and response.stop.raised:
            self.take_stock()
            process.kill()  # A saver that has lost its connection may not even close.
            self._process = None
        return response

    def race(self, first: Request, second: Request, loaded_at: Point) -> tuple[Response, Response]:
        self.restart(0)
        reviewers = self._open("first reviewer"), self._open("second reviewer")
        held = [
            self._ask(*reviewer, "eager", [str(loaded_at), FIRST_WRITE])
            for reviewer in zip(reviewers, (first, second), strict=True)
        ]
        # Serving code that looks at its own table and then marks the thread lets both past its look.
        for place, process in enumerate(reviewers):
            if held[place].get("held") == FIRST_WRITE:
                with self._saying_where(process):
                    held[place] = process.connection.release([str(loaded_at)])
        is_queued = held[1].get("held") == BLOCKED
        with ThreadPoolExecutor(1) as pool:
            # A lock that the first gives up and wants again has gone to the second, which must then go on.
            second_goes_on = functools.cache(lambda: pool.submit(self._to_its_end, reviewers[1], held[1]))
            responses = (
                self._to_its_end(reviewers[0], held[0], second_goes_on if is_queued else None),
                second_goes_on().result(),
            )
        self._process = reviewers[1]
        return responses

    def _to_its_end(
        self, process: Process, answer: dict[str, Any], if_blocked: Callable[[], object] | None = None
    ) -> Response:
        self._backstage.event(process, "release", "answer")
        with self._saying_where(process):
            while "held" in answer:
                is_blocked = answer["held"] == BLOCKED
                if is_blocked and if_blocked:
                    if_blocked()
                answer = process.connection.listen() if is_blocked else process.connection.release([])
        return self._response(process, answer)

    def restart(self, days_later: int) -> None:
        self._days += days_later
        self.take_stock()
        if self._process:
            self._process.close()
        self._process = None

    def crash(self) -> None:
        self.take_stock()
        if self._process:
            self._process.kill()
        self._process = None

    def take_stock(self) -> None:
        if self._process and self.covers:
            reached = self._process.request(ListReached())
            self.tools.update(reached.tools)
            self.lines.update((file, number) for file, number in reached.lines)
            self.refused += self.app.refused(self._process)

    def _open(self, name: str = "") -> Process:
        app, settings = self.app, self.app.settings
        through = settings.options.through and app.inside(self.lab, settings.options.through)
        watching = watch(
            settings.effects, settings.stubs, through=through, days_later=self._days, covers=self.covers
        )
        self._started += 1
        name, self._was_cut = name or f"app {self._started}", False
        try:
            return app.process(
                self.lab,
                name,
                thread=self._thread,
                watching=watching,
                script=self._script,
                saves_in_memory=self.saves_in_memory,
                is_served=self._is_served,
            )
        except OperationFailed as failure:
            self._blame_the_machine(said_by(failure))
            raise

    def _ask(self, process: Process, request: Request, order: Order, holds: list[str]) -> dict[str, Any]:
        self._backstage.event(process, "request", request.kind)
        with self._saying_where(process):
            cuts = [str(request.mishap.point)] if request.mishap and request.mishap.kind == "cut" else []
            self._was_cut |= bool(cuts)
            server = self.app.server
            is_ordered = not server or server.orders_its_saves or bool(server.known and not self._is_served)
            return process.connection.ask(
                request,
                order=order if is_ordered else "free",
                holds=holds,
                cuts=cuts,
                inside=self.looks_inside,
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
            raise type(failure)(f"{failure}. {where}.", failure.detail) from None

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
            raised = dataclasses.replace(stop.raised, message=self.app.savable(stop.raised.text))
            stop = dataclasses.replace(stop, raised=raised)
        return dataclasses.replace(
            response, stop=stop, points=list(map(Point.parse, process.connection.points))
        )

    def _blame_the_machine(self, said: str, *, is_our_connection: bool = False) -> None:
        """Raises if these words of an error show that it is no doing of the app's."""
        outage = outage_in(said, was_cut=self._was_cut, is_our_connection=is_our_connection)
        if trouble := shortage_in(said) or outage:
            raise MachineTrouble(trouble) from None
