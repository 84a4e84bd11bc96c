"""One request of the app's client, carried out as a server would."""

from __future__ import annotations

import asyncio
import contextlib
import dataclasses
import functools
import inspect
import uuid
from typing import Any, Literal

from replayproof.plays.history import AppError, Delivery
from replayproof.plays.host import Request, Response
from replayproof.wire.values import decode
from replayproof.worker.apps import arrival
from replayproof.worker.apps.stops import app_error, open_interrupts, snapshot_of, stop_after
from replayproof.worker.apps.structure import graphs_in
from replayproof.worker.apps.user_functions import arguments_for, resolved
from replayproof.worker.apps.validity import refused_on_loading
from replayproof.worker.apps.watching import watchers
from replayproof.worker.compat.resuming import Command
from replayproof.worker.endings import Lacks, Refused, UnfitRelease
from replayproof.worker.handlers import serves
from replayproof.worker.points import announcer
from replayproof.worker.serving import calling
from replayproof.worker.serving.blocking import telling_when_blocked
from replayproof.worker.serving.door import Door
from replayproof.worker.session import Session
from replayproof.worker.steps import as_this_release_spells_them, id_of

_LONGEST_STRAGGLE_SECONDS = 10
_USUAL_RECURSION_LIMIT = 10_000


class _CutShort(Exception):
    """The client dropped the stream, or cancelled."""


@serves(Request)
def serve(session: Session, request: Request) -> Response:
    first = session.thread
    if request.on_second_thread:
        session.thread = str(uuid.uuid5(uuid.NAMESPACE_OID, first))
    try:
        if watchers().server and not request.is_direct:
            return calling.send_to_the_server(session, request)
        return carry_out(session, request, keeps_returned=True)
    finally:
        session.thread = first


def carry_out(session: Session, request: Request, *, keeps_returned: bool) -> Response:
    witness, door = watchers().effects.witness, watchers().door
    watchers().begin(request)
    if door:
        door.begin()
    result, raised = None, None
    if request.kind != "look":
        may_meet_a_lock = bool(door) and request.contested
        with arrival.arriving(backwards=request.backwards), telling_when_blocked(may_meet_a_lock):
            result, raised = _carried_out(session, request)
            if session.is_async:
                session.wait_for(_rest())
    stop = stop_after(session, result, raised, keeps_returned=keeps_returned)
    if door and not (request.is_direct or request.contested):  # A rival may be held with the door's lock.
        stop = dataclasses.replace(stop, questions=door.with_its_ids(stop.questions))
    witness.has_failed = False
    return dataclasses.replace(witness.seen(), stop=stop, caller=door.line if door else None)


def _carried_out(session: Session, request: Request) -> tuple[Any, AppError | None]:
    origin: Literal["graph", "edit", "reviewer", "caller"] = "edit"
    door = None if request.is_direct or request.checkpoint else watchers().door
    try:
        edits = [decode(each.answer.value) for each in request.deliveries if each.answer.kind == "edit"]
        shown = (given.question.id for given in request.deliveries[:1])  # The first edit outdates all ids.
        for update in [{}, *edits] if request.touch else edits:
            if door and "edit" in door.offers:
                session.settled(door.send("edit", update, next(shown, None)))
            else:
                session.call(session.graph, "update_state", session.config(), update)
        # A door whose edit runs the graph has thereby continued it, which is all that these answers ask.
        has_continued = door and door.runs.runs and edits and len(edits) == len(request.deliveries)
        if request.kind == "edit" or has_continued:
            return None, None
        if door and (edits or request.touch):
            request = _shown_anew(door, request)
        origin = "reviewer"
        value = decode(request.value) if request.kind == "input" else _command(session, request)
        if door and any(
            given.answer.kind == "call" and given.question.kind != "interrupt" for given in request.deliveries
        ):
            request = _shown_anew(door, request)  # The function may have edited the state.
        if watchers().server and request.kind == "input":
            value = calling.input_of_the_graph(session, value)
        origin = "graph"
        return _sent(session, request, value, door), None
    except (Lacks, Refused):
        raise
    except (Exception, asyncio.CancelledError) as error:
        for invalid in refused_on_loading(session.graph, error, watchers().effects.tasks.updates.writers):
            watchers().effects.witness.see(invalid)
        is_planned = isinstance(error, _CutShort) or watchers().effects.witness.has_failed
        if door and door.has_refused:
            origin = "caller"
        return None, app_error(error, "planned" if is_planned else origin)


def _shown_anew(door: Door, request: Request) -> Request:
    """After an edit, the reviewer sees the question again, with the id that it has now."""
    shown = door.with_its_ids([given.question for given in request.deliveries])
    pairs = zip(request.deliveries, shown, strict=True)
    deliveries = [dataclasses.replace(given, question=question) for given, question in pairs]
    return dataclasses.replace(request, deliveries=deliveries)


def _command(session: Session, request: Request) -> Any:
    """What to continue with."""
    answers = {}
    for delivery in request.deliveries:
        if delivery.answer.kind == "value":
            answers[delivery.question.id] = decode(delivery.answer.value)
        elif delivery.answer.kind == "call":
            made = _consulted(session, delivery)
            if isinstance(made, Command) and len(request.deliveries) > 1:
                made = made.resume
            if isinstance(made, Command) or delivery.question.kind != "interrupt":
                return made
            answers |= {} if made is None else {delivery.question.id: made}
    if len(request.deliveries) == 1 and answers and not (request.by_id and None not in answers):
        return Command(resume=answers.popitem()[1])
    if None in answers:
        raise UnfitRelease(
            "several questions are open at once, and LangGraph can tell their answers apart only from 0.4 on"
        )
    return Command(resume=answers) if answers else None


def _consulted(session: Session, delivery: Delivery) -> Any:
    module, _, name = delivery.answer.value.rpartition(".")
    function = resolved(f"{module}:{name}", f"call:{delivery.answer.value}")
    stored = (
        each.value for _, each in open_interrupts(snapshot_of(session)) if id_of(each) == delivery.question.id
    )
    offered = {"graph": session.graph, "config": session.config(), "question": next(stored, None)}
    return session.settled(function(**arguments_for(function, offered, list(offered))))


def _sent(session: Session, request: Request, value: Any, door: Door | None) -> Any:
    config = session.config(**(decode(request.checkpoint) or {}))
    options = as_this_release_spells_them(session.options())
    if request.on_the_spot is not None:
        _never_pause(session, request.on_the_spot)
    mishap = request.mishap.kind if request.mishap else None
    if request.mishap and mishap == "drop":
        return _dropped(session, request.mishap.point.name, value, config, options)
    if door and (request.kind != "continue" or "recover" in door.offers):
        _through(door, session, request, value)
        return None
    invoke = session.graph.ainvoke if session.is_async else session.graph.invoke
    return _awaited(session, invoke(value, config, **options))


def _through(door: Door, session: Session, request: Request, value: Any) -> None:
    if request.kind != "answer":
        _awaited(session, door.send("start", value) if request.kind == "input" else door.send("recover"))
        return
    answer, ids = (
        value.resume if isinstance(value, Command) else value,
        [given.question.id for given in request.deliveries],
    )
    is_a_map = isinstance(answer, dict) and bool(answer) and answer.keys() <= {*ids}
    for id_, own in answer.items() if is_a_map and door.takes_the_id else [(ids[0] if ids else None, answer)]:
        _awaited(session, door.send("resume", own, id_))


def _awaited(session: Session, work: Any) -> Any:
    async def cancellable() -> Any:
        task = asyncio.ensure_future(work)
        watchers().effects.witness.cancel = functools.partial(
            asyncio.get_running_loop().call_soon_threadsafe, task.cancel
        )
        try:
            return await task
        except asyncio.CancelledError:
            if watchers().effects.witness.request.mishap:
                raise _CutShort from None
            raise

    return session.wait_for(cancellable()) if inspect.isawaitable(work) else work


def _dropped(session: Session, node: str, value: Any, config: Any, options: dict[str, Any]) -> None:
    how = {**options, "stream_mode": "updates", "subgraphs": True}

    def is_last(chunk: Any) -> bool:
        return isinstance(chunk[1], dict) and node.rpartition("/")[2] in chunk[1]

    async def read_async() -> None:
        async with contextlib.aclosing(session.graph.astream(value, config, **how)) as chunks:
            async for chunk in chunks:
                if is_last(chunk):
                    raise _CutShort

    if session.is_async:
        session.wait_for(read_async())
        return
    with contextlib.closing(session.graph.stream(value, config, **how)) as chunks:
        if any(map(is_last, chunks)):
            raise _CutShort


def _never_pause(session: Session, deliveries: list[Delivery]) -> None:
    # The steps of several requests now fall into one.
    limit = (session.graph.config or {}).get("recursion_limit", 0) * (len(deliveries) + 1)
    session.graph.config = {
        **(session.graph.config or {}),
        "recursion_limit": max(limit, _USUAL_RECURSION_LIMIT),
    }
    for _, graph in graphs_in(session.graph):
        graph.interrupt_before_nodes = graph.interrupt_after_nodes = ()


async def _rest() -> None:
    """What a pause or a cancellation leaves running belongs to this request."""
    if stragglers := set(watchers().effects.stragglers):
        await asyncio.wait(stragglers, timeout=_LONGEST_STRAGGLE_SECONDS)
    await announcer().await_("rest", ())
