"""A worker process as a story sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import TracebackType
from typing import Any, Literal, Self, TypedDict, Unpack, get_args

from replayproof.model.verdicts import judge
from replayproof.plays.plan import Order
from replayproof.processes import ProcessFailure
from replayproof.story.connection import Connection
from replayproof.story.journal import StoryError
from replayproof.story.observations import Checkpoint, Interrupt, Raised, State
from replayproof.wire.points import Point
from replayproof.wire.records import Operation, Reply
from replayproof.wire.sessions import CloseSession
from replayproof.wire.steps import CallFunction, GetHistory, GetState, Invoke, Returned, UpdateState
from replayproof.wire.values import decode, encode

Holds = str | Sequence[str] | None


class StepOptions(TypedDict, total=False):
    hold_at: Holds
    """Stop at this point, or at the first of several, until `kill()` or `release()`."""
    cut_at: Holds
    """Cut the saver's connection at this point, or at the first of several. At a reply, the server has
    done the work and the reply is lost. Anywhere else, the saver's next request finds it broken."""
    inside: bool
    """List the points inside the saver's calls too, such as `inside:put:3@reply1`."""
    order: Order
    """`eager` (default): every save lands before the next node or effect. `lag`: saves wait as long
    as the durability mode allows. `writes-first`: only checkpoints wait, so their writes overtake them.
    `free`: nothing is ordered, so results may vary."""
    may_raise: bool
    """The story judges `error` itself. Otherwise an exception is a violated check."""


class RunOptions(StepOptions, total=False):
    thread: str
    checkpoint: Checkpoint | None
    durability: Literal["sync", "async", "exit"] | None
    config: Mapping[str, Any]
    context: Any
    interrupt_before: list[str]
    interrupt_after: list[str]


@dataclass(frozen=True)
class Outcome:
    """How a request ended: it returned, it raised, or it stands at a hold."""

    process: "Process" = field(repr=False)
    points: list[str]
    value: Any = None
    interrupts: list[Interrupt] = field(default_factory=list)
    error: Raised | None = None
    held_at: str | None = None

    @property
    def questions(self) -> list[Any]:
        return [interrupt.value for interrupt in self.interrupts]

    @property
    def raised(self) -> str | None:
        """The name of the exception's class."""
        return self.error.type if self.error else None

    def kill(self) -> None:
        self.process.kill()

    def release(self, *, hold_at: Holds = None) -> "Outcome":
        """Let it go on from its hold. If it never got there, that is already a violation."""
        return self.process.release(hold_at=hold_at) if self.held_at else self


class Process:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        """For the harness's own commands, not for stories."""
        self._journal = connection.journal
        self._held: tuple[str, bool] | None = None
        self.name = connection.name
        self.pid = connection.child.pid

    def start(self, value: Any, /, **options: Unpack[RunOptions]) -> Outcome:
        """`invoke(value)`"""
        return self._invoke("start", value, options)

    def resume(self, answer: Any, /, **options: Unpack[RunOptions]) -> Outcome:
        """`invoke(Command(resume=answer))`. To answer by id, pass `{id: answer}`."""
        return self._invoke("resume", answer, options)

    def proceed(self, **options: Unpack[RunOptions]) -> Outcome:
        """`invoke(None)`: go on from the last checkpoint, or replay from `checkpoint`."""
        return self._invoke("proceed", None, options)

    def state(
        self,
        *,
        thread: str | None = None,
        checkpoint: Checkpoint | None = None,
        subgraphs: bool = False,
        may_raise: bool = False,
    ) -> State:
        answer = self._ask("state", GetState(encode(thread), encode(checkpoint), subgraphs))
        if error := self._raised("state", answer, may_raise):
            return State({}, [], [], error=error)
        return State.from_reply(decode(answer["reply"].value))

    def history(self, *, thread: str | None = None) -> list[State]:
        """Newest first."""
        answer = self._ask("history", GetHistory(encode(thread)))
        if self._raised("history", answer, False):
            return []
        return list(map(State.from_reply, decode(answer["reply"].value)))

    def update(
        self,
        values: Any,
        /,
        *,
        as_node: str | None = None,
        thread: str | None = None,
        checkpoint: Checkpoint | None = None,
        **options: Unpack[StepOptions],
    ) -> Outcome:
        """`update_state`. The outcome's value is the new checkpoint."""
        operation = UpdateState(encode(values), as_node, encode(thread), encode(checkpoint))
        return self._step("update", operation, options)

    def call(self, function: str, /, *arguments: Any, **options: Unpack[StepOptions]) -> Outcome:
        """Run `function(session, *arguments)` of the graph file."""
        return self._step(function, CallFunction(function, encode(list(arguments))), options)

    def request(self, operation: Operation[Reply], /) -> Reply:
        """Run one of the harness's own operations, unordered. Not for stories."""
        return self.connection.request(operation)

    def release(self, *, hold_at: Holds = None) -> Outcome:
        if self._held is None:
            raise StoryError(f'process "{self.name}" stands at no hold, so it cannot be released')
        (label, may_raise), self._held, holds = self._held, None, _holds(hold_at)
        self._journal.schedule.append(
            f"{self.name}: release" + (f" until {' or '.join(holds)}" if holds else "")
        )
        self._journal.event(self.connection.index, "release", label)
        return self._outcome(label, self.connection.release(holds), holds, may_raise)

    def kill(self) -> None:
        """SIGKILL, with no chance to flush or close anything."""
        if self.connection.alive:
            self._journal.schedule.append(f"{self.name}: kill")
            self._journal.event(self.connection.index, "kill", "SIGKILL")
            self._held = None
            self.connection.end("killed")

    def close(self) -> None:
        """Close the store and exit cleanly. A process that still stands at a hold is killed."""
        if self._held:
            self.kill()
        if self.connection.alive:
            self._raised("closing the store", self.connection.ask(CloseSession()), False)
            if status := self.connection.wait_for_exit():
                raise ProcessFailure(f'process "{self.name}" did not exit cleanly: status {status}')

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, _error: object, _trace: TracebackType | None
    ) -> None:
        if kind is None:
            self.close()
        else:
            self.connection.end("killed")

    def _invoke(self, label: str, value: Any, options: RunOptions) -> Outcome:
        passed: dict[str, Any] = {name: each for name, each in options.items() if each is not None}
        step: Any = {name: passed.pop(name) for name in StepOptions.__annotations__ if name in passed}
        _refuse_unknown(options, RunOptions)
        thread, checkpoint = (encode(passed.pop(name, None)) for name in ("thread", "checkpoint"))
        operation = Invoke(encode(value), label == "resume", thread, checkpoint, encode(passed))
        return self._step(label, operation, step)

    def _step(self, label: str, operation: Operation[Returned], options: StepOptions) -> Outcome:
        _refuse_unknown(options, StepOptions)
        holds, order = _holds(options.get("hold_at")), options.get("order", "eager")
        if order not in get_args(Order):
            raise StoryError(f'order must be "eager", "lag", "writes-first" or "free", not {order!r}')
        cuts = _holds(options.get("cut_at"))
        if holds or cuts or order != "eager":
            cut = f", cut at {' or '.join(cuts)}" if cuts else ""
            until = f", until {' or '.join(holds)}" if holds else ""
            self._journal.schedule.append(f"{self.name}: {label}, {order}{cut}{until}")
        inside = options.get("inside", False)
        self._journal.was_cut |= bool(cuts)
        answer = self._ask(label, operation, order=order, holds=holds, cuts=cuts, inside=inside)
        if cut_at := next((point for point in self.connection.points if point in cuts), None):
            self._journal.event(self.connection.index, "fault", f"connection cut at {cut_at}")
        elif cuts and "held" not in answer:
            self._missed(cuts)
        return self._outcome(label, answer, holds, options.get("may_raise", False))

    def _ask(self, label: str, operation: Operation[Returned], **how: Any) -> dict[str, Any]:
        if not self.connection.alive:
            raise StoryError(f'process "{self.name}" has ended; start another with lab.process()')
        if self._held:
            raise StoryError(f'process "{self.name}" stands at a hold; release or kill it first')
        self._journal.event(self.connection.index, "request", label)
        return self.connection.ask(operation, **how)

    def _outcome(self, label: str, answer: dict[str, Any], holds: list[str], may_raise: bool) -> Outcome:
        points = list(self.connection.points)
        if "held" in answer:
            self._held = (label, may_raise)
            self._journal.event(self.connection.index, "hold", answer["held"])
            return Outcome(self, points, held_at=answer["held"])
        error = self._raised(label, answer, may_raise)
        if holds:
            self._missed(holds)
        reply: Returned = answer.get("reply", Returned(None))
        interrupts = [Interrupt(**each) for each in decode(reply.interrupts)]
        return Outcome(self, points, decode(reply.value), interrupts, error)

    def _missed(self, points: list[str]) -> None:
        wanted, passed = " or ".join(points), list(self.connection.points)
        self._journal.add(judge(f"{self.name}: reaches {wanted}", {"passed only": passed}, wanted))

    def _raised(self, label: str, answer: dict[str, Any], may_raise: bool) -> Raised | None:
        if "raised" not in answer:
            return None
        raised = Raised(answer["raised"]["type"], answer["raised"]["message"])
        self._journal.event(self.connection.index, "raised", raised.type)
        self._journal.raised.add(str(raised))
        if not may_raise:
            self._journal.unexpected(self.name, label, raised)
            self._journal.traces.append(answer["raised"]["trace"])
        return raised


def _holds(hold_at: Holds) -> list[str]:
    points = [hold_at] if isinstance(hold_at, str) else list(hold_at or ())
    # An effect's own point already comes after it, and a first pass carries no number.
    parsed = (Point.parse(point.removesuffix("#1")) for point in points)
    return [
        str(point.at("") if (point.edge, point.kind) == ("after", "effect") else point) for point in parsed
    ]


def _refuse_unknown(options: Mapping[str, Any], known: type) -> None:
    for name in options:
        if name not in known.__annotations__:
            raise StoryError(f'there is no option "{name}"; choose from {", ".join(known.__annotations__)}')
