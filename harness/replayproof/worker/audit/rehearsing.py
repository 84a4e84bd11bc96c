"""Resume one copied thread, and tell what happened. The reply holds values, so it is never saved."""

from __future__ import annotations

import functools
import traceback
import types
from pathlib import Path
from typing import Any

import langgraph.types
from langgraph.errors import GraphBubbleUp

from replayproof.wire.values import decode, encode
from replayproof.wire.watching import Rehearse
from replayproof.worker.apps.arguments import as_data
from replayproof.worker.apps.storage import is_async_only
from replayproof.worker.audit import copies
from replayproof.worker.audit.reasons import error_name
from replayproof.worker.audit.serializers import serializer_of
from replayproof.worker.compat.channels import is_state_key
from replayproof.worker.handlers import serves
from replayproof.worker.points import current_task, path_of
from replayproof.worker.session import Session

_asked: list[dict[str, Any]] = []


@serves(Rehearse)
def serve(session: Session, request: Rehearse) -> Any:
    return encode(rehearse(session, **decode(request.arguments)))


def rehearse(
    session: Session, *, file: str, thread: str, answer: Any, pauses: int, serializer: str | None
) -> dict[str, Any]:
    """Give `answer` to every question, until the thread ends or has paused `pauses` more times."""
    _watch_questions()
    session.is_async = is_async_only(session.graph)
    config = session.config(thread)
    serde = serializer_of(session, serializer)
    seen: dict[str, Any] = {"shown": None, "rounds": [], "writers": {}, "raised": None, "state": None}
    try:
        graph = session.graph.copy(update={"checkpointer": copies.saver_with(Path(file).read_bytes(), serde)})
        state = session.call(graph, "get_state", config)
        seen["shown"] = len(_interrupts(state))
        while not seen["rounds"] or (state.tasks and len(seen["rounds"]) <= pauses):
            _asked.clear()
            try:
                _resume(session, graph, config, _command(state, answer), seen["writers"])
            finally:
                # Stable, so that the questions of one task keep their order.
                seen["rounds"].append(sorted(_asked, key=lambda each: (each["node"], each["task"])))
            state = session.call(graph, "get_state", config)
        seen["state"] = dict(state.values) if isinstance(state.values, dict) else {"__root__": state.values}
    except Exception as error:
        seen["raised"] = {"name": error_name(error), "message": str(error), "place": _place(error)}
    keys = list(filter(is_state_key, session.graph.channels))
    return {**seen, "nodes": list(session.graph.nodes), "keys": keys}


def _resume(session: Session, graph: Any, config: Any, command: Any, writers: dict[str, list[str]]) -> None:
    for chunk in session.call(
        graph, "stream", command, config, **session.invoke_options, stream_mode="updates"
    ):
        for node, updates in chunk.items():
            for update in updates if isinstance(updates, list) else [updates]:
                for key in update if isinstance(update, dict) else ():
                    writers.setdefault(str(key), []).append(node)


def _interrupts(state: Any) -> list[Any]:
    # A task that has finished keeps its old question.
    unfinished = (task for task in state.tasks if task.name in state.next or not task.result)
    return [each for task in unfinished for each in task.interrupts]


def _command(state: Any, answer: Any) -> Any:
    waiting = _interrupts(state)
    if len(waiting) > 1:
        return langgraph.types.Command(
            resume={getattr(each, "id", None) or each.interrupt_id: answer for each in waiting}
        )
    return langgraph.types.Command(resume=answer) if waiting else None


def _place(error: Exception) -> str:
    """The innermost line that is neither LangGraph's nor ours."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [
        each
        for each in frames
        if "site-packages" not in each.filename and "/replayproof/" not in each.filename
    ]
    return f"{own[-1].filename.rpartition('/')[2]}, line {own[-1].lineno}" if own else ""


@functools.cache
def _watch_questions() -> None:
    """Apps hold `interrupt` under names of their own, so the function itself gets another body."""
    function: Any = langgraph.types.interrupt
    real = types.FunctionType(function.__code__, function.__globals__, "interrupt", function.__defaults__)
    real.__kwdefaults__ = function.__kwdefaults__

    def watched(*arguments: Any, **options: Any) -> Any:
        task = current_task()
        question = arguments[0] if arguments else options.get("value")
        record = {"node": path_of(task), "task": task, "question": as_data(question), "answered": False}
        try:
            answer = real(*arguments, **options)
        except GraphBubbleUp:
            _asked.append(record)
            raise
        _asked.append({**record, "answered": True, "answer": as_data(answer)})
        return answer

    function.__globals__["_replayproof_interrupt"] = watched
    function.__code__ = _forward.__code__


def _forward(*arguments: Any, **options: Any) -> Any:
    return _replayproof_interrupt(*arguments, **options)  # type: ignore[name-defined]  # noqa: F821
