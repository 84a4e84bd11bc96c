"""A story's client of a real server. It sends one request at a time, through the host that `check` uses."""

import contextlib
import dataclasses
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from replayproof.apps.hosts.server import ServerHost
from replayproof.apps.launch import ServerDidNotStart, running
from replayproof.apps.options import AppOptions
from replayproof.apps.project import locate
from replayproof.apps.servers.table import server_of
from replayproof.apps.settings import load_settings
from replayproof.apps.workarounds import with_settings
from replayproof.plays.conversation import Answer, Conversation
from replayproof.plays.events import Call
from replayproof.plays.history import Delivery, Question, Stop
from replayproof.plays.host import Request, Response
from replayproof.plays.plan import Mishap, Plan
from replayproof.processes import ProcessFailure
from replayproof.story import Lab
from replayproof.story.backstage import Backstage
from replayproof.story.journal import StoryError
from replayproof.wire.points import Point
from replayproof.wire.values import decode, encode

ThreadStatus = Literal["waits", "finished", "stalled", "gone", "unknown"]
_BEFALLS = {"kill": "SIGKILL", "stop": "SIGTERM", "drop": "the client disconnects"}
# Most of a server's start. None is a server's own package, since all of a run's servers share the imports.
_LIBRARIES = """
    replayproof.worker.apps.confinement replayproof.worker.apps.project replayproof.worker.apps.requests
    alembic.command anyio._backends._asyncio asyncpg fastapi httpx langchain.agents langgraph.prebuilt
    psycopg_pool redis.asyncio sqlalchemy.dialects.postgresql sqlalchemy.ext.asyncio uvicorn
"""


class FiredCall(NamedTuple):
    arguments: dict[str, Any]
    key: Any


class ServedThread:
    """One thread on the server. A process starts when a request needs one."""

    def __init__(self, host: ServerHost, *, is_second: bool = False) -> None:
        self._host, self._is_second = host, is_second
        self._stop: Stop | None = None
        self.calls: list[FiredCall] = []
        """Of the named effects, in any process."""

    @property
    def questions(self) -> list[Question]:
        return self._stop.questions if self._stop else []

    @property
    def status(self) -> ThreadStatus:
        """`stalled` has work left that the server does not run. `unknown` lasts from a kill to a `look`."""
        if self._stop is None:
            return "unknown"
        if self._stop.is_stalled or self._stop.questions:
            return "stalled" if self._stop.is_stalled else "waits"
        return "gone" if self._stop.step is None else "finished"

    def second_thread(self) -> "ServedThread":
        """On the same processes, which saves a start. There are only these two."""
        return ServedThread(self._host, is_second=True)

    def start(self, value: Any) -> None:
        self._send(Request("input", encode(value)))

    def answer(
        self,
        question: Question,
        value: Any,
        *,
        by_id: bool = False,
        meets: tuple[Literal["kill", "stop", "drop"], str] | None = None,
    ) -> None:
        """`meets` is a SIGKILL, a SIGTERM or a client that disconnects, and its point."""
        mishap = Mishap(meets[0], Point.parse(meets[1])) if meets else None
        if meets:
            self._host.lab.fault(f"{_BEFALLS[meets[0]]} at {meets[1]}")
        response = self._send(dataclasses.replace(self._answer(question, value, by_id=by_id), mishap=mishap))
        if mishap and mishap.point not in response.points:
            raise StoryError(f"the run never reached {mishap.point}")

    def race(self, question: Question, value: Any, *, loaded_at: str, by_id: bool = False) -> None:
        """Two replicas each take this answer and stop at `loaded_at`. Then one goes on after the other."""
        request = self._answer(question, value, by_id=by_id)
        request = dataclasses.replace(request, contested=True, on_second_thread=self._is_second)
        self._host.lab.fault(f"two replicas take an answer, and stop at {loaded_at}")
        for response in self._host.race(request, request, Point.parse(loaded_at)):
            self._note(response)

    def look(self) -> None:
        """Reads the thread, once the server has had time for a recovery of its own."""
        self._send(Request("look"))

    def proceed(self) -> None:
        """The `recover` route. On a known server: cancels a dead run, and starts one with no input."""
        self._send(Request("continue"))

    def deploy(self, **variables: str) -> None:
        """Stops the server. Its next processes have these variables, by which the app may differ."""
        self.stop_the_server()
        app = self._host.app
        self._host.app = with_settings(app, variables=app.settings.variables | variables)
        self._host.lab.fault(f"a deploy with {variables}")

    def stop_the_server(self) -> None:
        self._host.lab.fault("SIGTERM while idle")
        self._host.restart(0)

    def kill_the_server(self) -> None:
        self._host.crash()

    def _answer(self, question: Question, value: Any, *, by_id: bool) -> Request:
        assert self._host.app.server
        if not (by_id or self._host.app.server.spec.by_id):  # Or a route's `{id}` would be filled.
            question = dataclasses.replace(question, id=None)
        delivery = Delivery(question, 0, Answer("value", encode(value)))
        return Request("answer", deliveries=[delivery], by_id=by_id)

    def _send(self, request: Request) -> Response:
        request = dataclasses.replace(request, on_second_thread=self._is_second)
        return self._note(self._host.send(request, "eager"))

    def _note(self, response: Response) -> Response:
        calls = (event for event in response.events if isinstance(event, Call))
        self.calls += [FiredCall(decode(call.arguments), decode(call.key)) for call in calls]
        self._stop = response.stop
        if self._stop and (raised := self._stop.raised) and raised.origin == "graph":
            raise StoryError(f"the graph raised {raised}")
        return response


@contextlib.contextmanager
def served(lab: Lab, graph: str, **options: Any) -> Iterator[ServedThread]:
    """Empties the lab, and serves the app. `graph` is as for `check`, and `options` are `AppOptions`."""
    project = locate(graph)
    settings = load_settings(project, AppOptions(show_values=True, **options))
    if not (server := server_of(project, settings.options, None)):
        raise StoryError("served() needs server_kind, or the routes of a server table")
    server = dataclasses.replace(server, spec=dataclasses.replace(server.spec, recovers_by_hand=True))
    Backstage(lab).preload(_LIBRARIES.split())
    with running(project, settings) as app:
        host = ServerHost(lab, dataclasses.replace(app, server=server))
        host.begin(Plan([], Conversation([])))
        try:
            yield ServedThread(host)
        except ServerDidNotStart as failure:
            raise ProcessFailure(str(failure), failure.log) from None
        finally:
            Backstage(lab).kill_all()  # Before their databases go.
