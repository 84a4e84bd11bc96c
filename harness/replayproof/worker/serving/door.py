"""`--through`: the user's own `start` and `resume`, with whatever lock or guard they hold."""

from __future__ import annotations

import inspect
from typing import Any

from langgraph.pregel import Pregel

from replayproof.plays.events import CodeLine
from replayproof.plays.history import Question
from replayproof.worker.apps.code_lines import defined_at
from replayproof.worker.apps.user_functions import arguments_for, resolved
from replayproof.worker.endings import Refused
from replayproof.worker.points import unannounced
from replayproof.worker.serving.question_ids import with_listed_ids
from replayproof.worker.serving.runs import RunWatch
from replayproof.worker.session import Session

_ID, _LIST, _WITH_A_VALUE = "interrupt_id", "open_questions", ("start", "resume", "edit")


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
        self.offers = [
            name for name in (*_WITH_A_VALUE, "recover", _LIST) if callable(getattr(found, name, None))
        ]
        for name in self.offers:
            self._arguments(name, None, None)
        self.offers += [_ID] if _ID in inspect.signature(found.resume).parameters else []
        self._called: CodeLine | None = None
        self.runs = RunWatch(session.callbacks, reads=False)
        self.runs.install()
        # A door may use the app's own graph and config in place of those that it is handed.
        for graph in (session.graph, *vars(session.module).values()):
            if issubclass(type(graph), Pregel) and graph.nodes is session.graph.nodes:
                graph.checkpointer, graph.store = session.saver, session.graph.store

    @property
    def takes_the_id(self) -> bool:
        return _ID in self.offers

    @property
    def line(self) -> CodeLine | None:
        """Where it ran the graph in this request, or else the method that took the request."""
        return self._called and next((run.line for run in reversed(self.runs.runs) if run.line), self._called)

    @property
    def has_refused(self) -> bool:
        """Of a request that has raised: true if that was no run of the graph."""
        return self._called is not None and not any(run.error for run in self.runs.runs)

    def begin(self) -> None:
        self._called = None
        self.runs.begin()

    def send(self, name: str, value: Any = None, interrupt_id: str | None = None) -> Any:
        """May return something to await. A graph that is driven async gets `astart` and so on, if there."""
        function = self._method(name)
        self._called = defined_at(function) or CodeLine("", 0, "")
        return function(**self._arguments(name, value, interrupt_id))

    def with_its_ids(self, questions: list[Question]) -> list[Question]:
        """A door that lists the open questions may give them ids of its own."""
        if _LIST not in self.offers or not questions:
            return questions
        with unannounced():  # The plan's client did not ask for this read.
            listed = list(self._session.settled(self._method(_LIST)(**self._arguments(_LIST, None, None))))
        questions = with_listed_ids(questions, listed)
        # Of a task that has finished and returned nothing, LangGraph still lists the question.
        return [question for question in questions if question.id in listed] or questions

    def _method(self, name: str) -> Any:
        return (self._session.is_async and getattr(self._door, f"a{name}", None)) or getattr(self._door, name)

    def _arguments(self, name: str, value: Any, interrupt_id: str | None) -> dict[str, Any]:
        session, function = self._session, self._method(name)
        config = {key: item for key, item in session.config().items() if key != "callbacks"}
        offered = {
            "graph": session.graph,
            "config": config,
            "thread_id": session.thread,
            "thread": session.thread,
        }
        parameters = inspect.signature(function).parameters
        by_place = ["graph"] if {"thread_id", "thread"} & set(parameters) else ["graph", "config"]
        if name in _WITH_A_VALUE:
            offered, by_place = offered | {"value": value}, [*by_place, "value"]
        given = arguments_for(
            function, offered | ({_ID: interrupt_id} if name in ("resume", "edit") else {}), by_place
        )
        context = session.options().get("context")
        takes_it = "context" in parameters or any(
            part.kind is part.VAR_KEYWORD for part in parameters.values()
        )
        return given | ({"context": context} if takes_it and context is not None else {})
