"""`--through`: the user's own `start` and `resume`, with whatever lock or guard they hold."""

from __future__ import annotations

import contextlib
import inspect
import sys
import threading
import traceback
from collections.abc import Iterator
from typing import Any

from langgraph.pregel import Pregel

from replayproof.wire.watching import BLOCKED
from replayproof.worker.apps.user_functions import arguments_for, resolved
from replayproof.worker.endings import Refused
from replayproof.worker.points import announcer
from replayproof.worker.session import Session

_GLANCES, _GLANCE_SECONDS = 12, 0.1


class Door:
    def __init__(self, session: Session, written: str) -> None:
        self._session = session
        found = resolved(written, "--through")
        if inspect.isclass(found) or (callable(found) and not hasattr(found, "start")):
            found = found(**arguments_for(found, {"graph": session.graph}, ["graph"]))
        if not all(callable(getattr(found, name, None)) for name in ("start", "resume")):
            raise Refused(
                f'--through: "{written.rpartition(":")[2]}" needs start(graph, config, input) '
                "and resume(graph, config, answer)."
            )
        self._door = found
        for function in (found.start, found.resume):
            self._arguments(function, None)
        # A door may use the app's own graph and config in place of those that it is handed.
        for graph in (session.graph, *vars(session.module).values()):
            if issubclass(type(graph), Pregel) and graph.nodes is session.graph.nodes:
                graph.checkpointer, graph.store = session.saver, session.graph.store
                graph.config = {**(graph.config or {}), "callbacks": list(session.callbacks)}

    def send(self, name: str, value: Any) -> Any:
        """May return something to await."""
        function = getattr(self._door, name)
        return function(**self._arguments(function, value))

    def _arguments(self, function: Any, value: Any) -> dict[str, Any]:
        session = self._session
        config = {key: each for key, each in session.config().items() if key != "callbacks"}
        offered = {
            "graph": session.graph,
            "config": config,
            "thread_id": session.thread,
            "thread": session.thread,
        }
        has_thread = {"thread_id", "thread"} & set(inspect.signature(function).parameters)
        by_place = ["graph", "value"] if has_thread else ["graph", "config", "value"]
        return arguments_for(function, {**offered, "value": value}, by_place)


@contextlib.contextmanager
def telling_when_blocked() -> Iterator[None]:
    """A lock that another process holds gives no sign, so the only one is that nothing moves."""
    ended, main = threading.Event(), threading.get_ident()

    def glance() -> tuple[int, list[tuple[str, int | None]]]:
        stack = traceback.walk_stack(sys._current_frames()[main])
        own = [(frame.f_code.co_filename, line) for frame, line in stack]
        return announcer().count, [
            each for each in own if not each[0].startswith((sys.prefix, sys.base_prefix))
        ]

    def watch() -> None:
        last, still = None, 0
        while not ended.wait(_GLANCE_SECONDS) and not announcer().has_held:
            now = glance()
            last, still = now, (still + 1 if now == last else 0)
            if still == _GLANCES:
                announcer().send({"held": BLOCKED, "seen": None})
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        ended.set()
        watcher.join()
