"""What a story can ask of its graph."""

from __future__ import annotations

import inspect
import traceback
from typing import Any

from replayproof.wire.steps import CallFunction, GetHistory, GetState, Invoke, Returned, UpdateState
from replayproof.wire.values import decode, encode
from replayproof.worker import features, loading
from replayproof.worker.compat import channels
from replayproof.worker.endings import Lacks, Observed, observing
from replayproof.worker.handlers import serves
from replayproof.worker.points import unannounced
from replayproof.worker.session import Session


@serves(Invoke)
def invoke(session: Session, request: Invoke) -> Returned:
    from langgraph.types import Command

    value, options = decode(request.value), {**session.options(), **decode(request.options)}
    config = _config(session, request)
    extra = options.pop("config", {})
    config = {**config, **extra, "configurable": {**config["configurable"], **extra.get("configurable", {})}}
    options = as_this_release_spells_them(options)
    with observing():
        result = session.call(
            session.graph, "invoke", Command(resume=value) if request.resume else value, config, **options
        )
    interrupts = result.pop(channels.INTERRUPT, ()) if isinstance(result, dict) else ()
    if not features.has("interrupts-in-result") and session.saver is not None:
        interrupts = _stored_interrupts(session, decode(request.thread))
    return Returned(encode(plain(result)), [encode(_interrupt(each)) for each in interrupts])


@serves(GetState)
def state(session: Session, request: GetState) -> Returned:
    with observing():
        config = _config(session, request)
        snapshot = session.call(session.graph, "get_state", config, subgraphs=request.subgraphs)
    return Returned(encode(_snapshot(snapshot)))


@serves(GetHistory)
def history(session: Session, request: GetHistory) -> Returned:
    with observing():
        snapshots = session.call(session.graph, "get_state_history", session.config(decode(request.thread)))
    return Returned(encode(list(map(_snapshot, snapshots))))


@serves(UpdateState)
def update(session: Session, request: UpdateState) -> Returned:
    config, values = _config(session, request), decode(request.values)
    with observing():
        config = session.call(session.graph, "update_state", config, values, as_node=request.as_node)
    return Returned(encode(checkpoint_of(config)))


@serves(CallFunction)
def call(session: Session, request: CallFunction) -> Returned:
    function, arguments = loading.attribute(session.module, request.name), decode(request.arguments)
    inspect.signature(function).bind(session, *arguments)
    try:
        result = session.settled(function(session, *arguments))
    except Lacks:
        raise
    except Exception as error:
        if _is_a_slip(error, session):
            raise
        raise Observed from error
    return Returned(encode(result))


def _is_a_slip(error: Exception, session: Session) -> bool:
    """A programming mistake in the graph file's own function, as opposed to a refusal that it raises."""
    files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
    own = all(file == session.module.__file__ for file in files[1:])
    return own and isinstance(error, (NameError, AttributeError, TypeError, ImportError))


def as_this_release_spells_them(options: dict[str, Any]) -> dict[str, Any]:
    durability = options.get("durability")
    if durability is None or features.has("durability"):
        return options
    if durability == "sync" or not features.has("checkpoint-during"):
        raise Lacks("durability")
    others = {name: value for name, value in options.items() if name != "durability"}
    return {**others, "checkpoint_during": durability == "async"}


def _stored_interrupts(session: Session, thread: str | None) -> list[Any]:
    with unannounced(), observing():
        snapshot = session.call(session.graph, "get_state", session.config(thread))
    return [each for task in snapshot.tasks for each in task.interrupts]


def _config(session: Session, request: Invoke | GetState | UpdateState) -> Any:
    return session.config(decode(request.thread), **(decode(request.checkpoint) or {}))


def checkpoint_of(config: Any) -> dict[str, Any] | None:
    configurable = (config or {}).get("configurable", {})
    if "checkpoint_id" not in configurable:
        return None
    names = ("checkpoint_ns", "checkpoint_id", "checkpoint_map")
    return {"checkpoint_ns": "", **{name: configurable[name] for name in names if name in configurable}}


def plain(values: Any) -> Any:
    # Older releases hand state back in a dict subclass of their own, which is not the user's value.
    return (
        dict(values)
        if isinstance(values, dict) and type(values).__module__.startswith("langgraph")
        else values
    )


def id_of(interrupt: Any) -> str | None:
    return getattr(interrupt, "id", None) or getattr(interrupt, "interrupt_id", None)


def _interrupt(interrupt: Any) -> dict[str, Any]:
    # 0.4 loads a later release's interrupt as None.
    return {"id": id_of(interrupt), "value": getattr(interrupt, "value", None)}


def _snapshot(snapshot: Any) -> dict[str, Any]:
    metadata = snapshot.metadata or {}
    tasks = [
        {
            "name": task.name,
            "error": None if task.error is None else str(task.error),
            "interrupts": [_interrupt(each) for each in task.interrupts],
            "state": _snapshot(task.state) if hasattr(task.state, "tasks") else None,
        }
        for task in snapshot.tasks
    ]
    return {
        "values": plain(snapshot.values),
        "next": list(snapshot.next),
        "tasks": tasks,
        "checkpoint": checkpoint_of(snapshot.config) if snapshot.created_at else None,
        "parent": checkpoint_of(snapshot.parent_config),
        "step": metadata.get("step"),
        "source": metadata.get("source"),
    }
