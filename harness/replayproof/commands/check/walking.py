"""Taking one thread of the app from pause to pause, as its server and its reviewers would."""

import contextlib
import uuid
from collections.abc import Iterator, Sequence
from typing import Any

from replayproof.apps.effects import firings, portable
from replayproof.apps.launch import App
from replayproof.commands.check.traces import Question, Stop, Trace
from replayproof.errors import HarnessError
from replayproof.story import Lab, Outcome, Process, Raised, State
from replayproof.story.journal import without_generated_ids

_ASYNC_ONLY = ("No synchronous function", "does not support sync invocation", "Synchronous implementation")


class CannotJudge(HarnessError):
    """The run says nothing about the app as it really behaves."""


class Walk:
    """With `restarts`, each step gets a new process, unless it is handed one."""

    def __init__(self, lab: Lab, app: App, *, restarts: bool, **run_options: Any) -> None:
        self.lab = lab
        self.stops: list[Stop] = []
        self.error: Raised | None = None
        self.refused: list[str] = []
        self._app = app
        self._restarts = restarts
        self._options: Any = {"may_raise": True, **run_options}
        # A ledger of the app's that is keyed by thread must not confuse two runs.
        self._thread = str(uuid.uuid4())
        self._shared: Process | None = None
        self._answers: list[list[Any]] = []
        self._fired_by: list[int] = []

    @property
    def waits(self) -> bool:
        return self.error is None and self.stops[-1].waits

    def open(self, name: str) -> Process:
        return self._app.process(self.lab, name, thread=self._thread)

    def shared(self, name: str = "app") -> Process:
        """The one process of a walk without restarts. After a kill, it is a new one."""
        self._shared = self._shared or self.open(name)
        return self._shared

    def kill(self) -> None:
        self.shared().kill()
        self._shared = None

    def start(self) -> None:
        with self._process("starter") as process:
            self.note(process, self.send(process, None))

    def answer(self, answers: Sequence[Any], *, by_id: bool = False) -> None:
        self._answers.append(list(answers))
        with self._process(f"reviewer {len(self._answers)}") as process:
            self.note(process, self.send(process, self.stops[-1], answers, by_id=by_id))

    def follow(self, answers: Sequence[Sequence[Any]], *, by_id: bool = False) -> None:
        """Give the control's answers, pause by pause, for as long as the same number are asked for."""
        for each in answers:
            if not self.waits or len(each) != len(self.stops[-1].questions):
                return
            self.answer(each, by_id=by_id)

    def send(
        self,
        process: Process,
        stop: Stop | None,
        answers: Sequence[Any] = (),
        *,
        by_id: bool = False,
        **hold: Any,
    ) -> Outcome:
        """Send what takes the thread on from `stop`; with none, that is the input."""
        options = {**self._options, **hold}
        if stop is None:
            return process.start(self._app.settings.options.input, **options)
        if not stop.questions:
            return process.proceed(**options)
        if len(answers) == 1 and not (by_id and stop.questions[0].id):
            return process.resume(answers[0], **options)
        ids = [question.id for question in stop.questions]
        return process.resume(dict(zip(ids, answers, strict=True)), **options)

    def recover(self) -> None:
        """Go on from the last checkpoint. If the kill left none, send the input again."""
        process = self.shared("rescuer")
        outcome = process.proceed(**self._options)
        self.note(process, self.send(process, None) if outcome.raised == "EmptyInputError" else outcome)

    def note(self, process: Process, outcome: Outcome) -> None:
        """Record where a request left the thread."""
        self.refused += self._app.refused(process)
        state = process.state(subgraphs=True, may_raise=True)
        self.error = outcome.error or state.error
        self._fired_by.append(len(firings(self._app.settings.effects, self.lab)))
        self.stops.append(
            Stop(
                questions=self._questions(outcome, state),
                next=state.next,
                step=state.step,
                state=portable(state.values, self.lab),
                returned=portable(outcome.value, self.lab),
                points=outcome.points,
            )
        )

    def trace(self) -> Trace:
        raised = None
        if self.error:
            nodes = [
                point[5:].partition("#")[0] for point in self.stops[-1].points if point.startswith("node:")
            ]
            message = without_generated_ids(self.error.message)[:500].rstrip(".")
            raised = f"{self.error.type}{f' in node {nodes[-1]}' if nodes else ''}: {message}"
        return Trace(
            self.stops, self._answers, firings(self._app.settings.effects, self.lab), self._fired_by, raised
        )

    def require_realistic(self) -> None:
        """What fails because of our stand-in or our guard is no fault of the app."""
        if unanswered := self._app.unanswered(self.lab):
            raise CannotJudge(f"{unanswered[0]} Add a reply to the --replies file.")
        if self.error and self.refused:
            raise CannotJudge(
                f"The app raised {self.error.type} after its connection to {self.refused[0]} was refused. "
                "Script the model with --replies, replace the client with --stub or --setup, or --allow it."
            )
        if self.error and any(text in self.error.message for text in _ASYNC_ONLY):
            raise CannotJudge("A part of the app is async only. Give an async store: --store sqlite-async.")

    @contextlib.contextmanager
    def _process(self, name: str) -> Iterator[Process]:
        with self.open(name) if self._restarts else contextlib.nullcontext(self.shared()) as process:
            yield process

    def _questions(self, outcome: Outcome, state: State) -> list[Question]:
        stored = list(_stored_questions(state))
        # The state also lists questions whose task has finished since, and before 0.4 only it lists any.
        if open_ids := {each.id for each in outcome.interrupts}:
            fresh = {each.id: each.value for each in outcome.interrupts}
            nodes = {identity: node for identity, node, _ in stored if identity in open_ids}
            nodes |= {identity: "?" for identity in fresh if identity not in nodes}
            stored = [(identity, node, fresh[identity]) for identity, node in nodes.items()]
        return [Question(identity, node, portable(value, self.lab)) for identity, node, value in stored]


def _stored_questions(state: State, above: str = "") -> Iterator[tuple[str | None, str, Any]]:
    for task in state.tasks:
        inner = list(_stored_questions(task.state, f"{above}{task.name}/")) if task.state else []
        yield from inner
        known = {identity for identity, _, _ in inner}
        yield from (
            (each.id, above + task.name, each.value) for each in task.interrupts if each.id not in known
        )
