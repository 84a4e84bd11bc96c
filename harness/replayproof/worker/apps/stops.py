"""Where a request has left the thread."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, Literal

from replayproof.plays.events import Ask, Started
from replayproof.plays.history import AppError, Question, Stop
from replayproof.wire.values import encode
from replayproof.worker.apps.code_lines import raised_at
from replayproof.worker.apps.validity import refused_next_time
from replayproof.worker.apps.watching import watchers
from replayproof.worker.compat import channels
from replayproof.worker.points import unannounced
from replayproof.worker.session import Session
from replayproof.worker.steps import checkpoint_of, id_of, plain

_LONGEST_MESSAGE = 500


def snapshot_of(session: Session) -> Any:
    with unannounced():
        return session.call(session.graph, "get_state", session.config(), subgraphs=True)


def stop_after(session: Session, result: Any, raised: AppError | None, *, keeps_returned: bool) -> Stop:
    fresh = result.pop(channels.INTERRUPT, ()) if isinstance(result, dict) else ()
    try:
        snapshot = snapshot_of(session)
    except Exception as error:
        return Stop([], None, None, raised=raised or app_error(error, "graph"))
    return stop_of(session.graph, snapshot, result if keeps_returned else None, raised, fresh)


def stop_of(
    graph: Any, snapshot: Any, returned: Any, raised: AppError | None, fresh: Sequence[Any] = ()
) -> Stop:
    portable = watchers().effects.witness.portable
    metadata, writers = snapshot.metadata or {}, watchers().effects.tasks.updates.writers
    for invalid in () if raised else refused_next_time(graph, snapshot.values, writers):
        watchers().effects.witness.see(invalid)
    return Stop(
        questions=_questions(snapshot, fresh, metadata.get("step")),
        step=metadata.get("step"),
        state=portable(plain(snapshot.values)),
        returned=portable(plain(returned)),
        checkpoint=encode(checkpoint_of(snapshot.config)) if snapshot.created_at else None,
        is_edited=metadata.get("source") == "update",
        raised=raised,
    )


def app_error(
    error: BaseException, origin: Literal["graph", "planned", "edit", "reviewer", "caller"]
) -> AppError:
    witness, message = watchers().effects.witness, str(error).strip().partition("\n\n")[0]
    if len(message) > _LONGEST_MESSAGE:  # At a space: half a secret would not be recognised.
        message = f"{message[:_LONGEST_MESSAGE].rpartition(' ')[0]} [cut]"
    node = witness.latest.node if witness.executions and origin != "caller" else ""
    text = witness.portable(message.encode(errors="replace").decode().rstrip("."))
    return AppError(type(error).__name__, "", node, raised_at(error), origin, text)


def open_interrupts(snapshot: Any, above: str = "") -> Iterator[tuple[str, Any]]:
    """With the node of each. A task that has finished keeps its old question, and is left out."""
    for task in snapshot.tasks:
        inner = (
            list(open_interrupts(task.state, f"{above}{task.name}/")) if hasattr(task.state, "tasks") else []
        )
        yield from inner
        is_due = snapshot.next.count(task.name) == sum(other.name == task.name for other in snapshot.tasks)
        if not inner and (is_due or not getattr(task, "result", None)):
            yield from ((above + task.name, each) for each in task.interrupts)


def _questions(snapshot: Any, fresh: Sequence[Any], step: int | None) -> list[Question]:
    found = list(open_interrupts(snapshot))
    if fresh:  # What `invoke` returns is exact, and has not been through the saver.
        nodes = {id_of(each): node for node, each in reversed(found)}
        places = list(dict.fromkeys(id_of(each) for _, each in found))
        fresh = sorted(
            fresh, key=lambda each: places.index(id_of(each)) if id_of(each) in places else len(places)
        )
        found = [(nodes.get(id_of(each), "?"), each) for each in fresh]
    unanswered = list(watchers().questions.unanswered)
    questions = [_question(node, each, step, unanswered) for node, each in found]
    if not questions and (due := ", ".join(dict.fromkeys(_due(snapshot)))):
        return [Question("breakpoint", due, f"{step} {due} {_steps_below(snapshot)}")]
    return questions


def _question(
    node: str, interrupt: Any, step: int | None, unanswered: list[tuple[str | None, Ask]]
) -> Question:
    witness, identity = watchers().effects.witness, id_of(interrupt)
    value = witness.portable(getattr(interrupt, "value", None))
    schema = encode(getattr(interrupt, "response_schema", None))
    own = [each for each in unanswered if each[0] == identity]
    if entry := next((each for each in own if each[1].value == value), own[0] if own else None):
        unanswered.remove(entry)
        ask = entry[1]
        return Question(
            "interrupt",
            ask.by.node,
            ask.by.task,
            ask.index,
            value,
            identity,
            ask.line,
            ask.by_library,
            schema,
        )
    ran = any(isinstance(each, Started) and each.by.node == node for each in witness.seen().events)
    return Question(
        "raised" if ran else "interrupt", node, f"{step} {node} {identity}", 0, value, identity, schema=schema
    )


def _due(snapshot: Any, above: str = "") -> Iterator[str]:
    for task in (each for each in snapshot.tasks if each.name in snapshot.next):
        inner = list(_due(task.state, f"{above}{task.name}/")) if hasattr(task.state, "tasks") else []
        yield from inner or [above + task.name]


def _steps_below(snapshot: Any) -> list[Any]:
    inner = [task.state for task in snapshot.tasks if hasattr(task.state, "tasks")]
    return [[(each.metadata or {}).get("step"), _steps_below(each)] for each in inner]
