"""Plays on copies of stored threads, with the driver inside the worker."""

from __future__ import annotations

import copy
import dataclasses
import gc
import logging
import os
import random
from collections.abc import Callable
from typing import Any

from replayproof.judging.checkers.deploys.histories import CopyHistory, checksum
from replayproof.judging.deeds import calls_of
from replayproof.judging.refusals import met_in
from replayproof.plays.conversation import Answer, Conversation
from replayproof.plays.copy_requests import (
    BeginRehearsal,
    PlayCopy,
    PlaySummary,
    ReadReplies,
    Retrace,
)
from replayproof.plays.driver import Driver, play
from replayproof.plays.history import Exchange, History, Stop
from replayproof.plays.host import Host, Request, Response
from replayproof.plays.plan import Look, Order, Plan, Respond, Send
from replayproof.wire.messages import pack
from replayproof.wire.values import encode
from replayproof.worker.apps import line_watch
from replayproof.worker.apps.models.conversations import as_json, replies_in
from replayproof.worker.apps.requests import carry_out
from replayproof.worker.apps.stops import app_error
from replayproof.worker.apps.storage import is_async_only
from replayproof.worker.compat.savers import save_in_place
from replayproof.worker.copies import pasts
from replayproof.worker.copies.cuts import is_cut_short
from replayproof.worker.copies.rows import Row, read_rows, saver_with
from replayproof.worker.copies.serializers import serializer_of
from replayproof.worker.copies.store_copy import StoreCopy
from replayproof.worker.endings import Lacks, Refused
from replayproof.worker.handlers import serves
from replayproof.worker.points import announcer
from replayproof.worker.session import Session

_MOST_FURTHER_PAUSES = 20


class ThisProcess(Host):
    """The side of a `CopyHost` that runs beside the graph."""

    def __init__(self, session: Session, request: BeginRehearsal) -> None:
        self._session, self._given = session, session.base_config
        self.serde = serializer_of(session, request.serializer)
        self.store = StoreCopy(session, request.store)
        self.rows: list[Row] = []
        session.is_async |= request.drives_async or is_async_only(session.graph)
        session.graph = copy.copy(session.graph)

    def take_up(self, file: str, *, afresh: bool = False) -> None:
        session, self.rows = self._session, read_rows(file)
        session.thread = self.rows[0].thread_id
        session.base_config = {"configurable": pasts.configurable_of(self.rows) | self._given["configurable"]}
        session.graph.checkpointer = saver_with([] if afresh else self.rows, self.serde)

    def send(self, request: Request, order: Order) -> Response:
        try:
            return carry_out(self._session, request, keeps_returned=False)
        finally:
            announcer().forget_points()


_host: ThisProcess


@serves(BeginRehearsal)
def begin(session: Session, request: BeginRehearsal) -> None:
    global _host
    _host = ThisProcess(session, request)
    # What the app prints holds stored values, and over thousands of threads would pass the harness's limit.
    logging.disable()
    with open(os.devnull, "wb") as nowhere:
        for descriptor in (1, 2):
            os.dup2(nowhere.fileno(), descriptor)
    save_in_place()
    gc.freeze()


@serves(PlayCopy)
def play_copy(session: Session, request: PlayCopy) -> PlaySummary | None:
    def played() -> History | None:
        if request.file:
            _host.take_up(request.file)
        plan = request.plan
        if not plan.conversation.inputs and any(isinstance(move, Send) for move in plan.moves):
            if not (inputs := pasts.last_input(_host.rows, _host.serde)):
                return None
            plan = dataclasses.replace(
                plan, conversation=dataclasses.replace(plan.conversation, inputs=inputs)
            )
        random.seed(request.seed)
        line_watch.reached.clear()
        return play(plan, _host)

    if (history := _or_raised(played)) is None:
        return None
    calls, raised = [moment.event for moment in calls_of(history)], history.end.raised
    errors = [call.raised for call in calls if call.raised]
    errors += [f"{raised.type}: {raised.text}"] if raised else []
    return PlaySummary(
        checksum(history),
        raised=raised is not None,
        can_reject=any(delivery.can_reject for delivery in history.deliveries),
        effects=sorted({call.effect for call in calls}),
        history=pack({"history": history}).decode(),
        functions=sorted({f"{function}() of {file}" for file, _, function in line_watch.reached}),
        refused=met_in(history),
        error_type=raised.type if raised else "",
        errors=" ".join(errors),
        is_cut_short=bool(request.file)
        and is_cut_short(session.graph, _host.rows, CopyHistory(history.exchanges)),
        lacks_store=_host.store.was_missed,
    )


@serves(ReadReplies)
def read_replies(session: Session, request: ReadReplies) -> list[dict[str, Any]]:
    try:
        return list(as_json(replies_in(pasts.line_of(read_rows(request.file), _host.serde))))
    except Exception:  # An early checkpoint need not load. `Retrace` meets it too.
        return []


@serves(Retrace)
def retrace(session: Session, request: Retrace) -> History | None:
    def retraced() -> History | None:
        _host.take_up(request.file, afresh=True)
        turns, history = pasts.turns_of(pasts.line_of(_host.rows, _host.serde)), None
        random.seed()
        for turn in turns:
            answers = [_as_sent_now(stored, request.reworded) for stored in turn.answers]
            history = _replayed(turn.input, answers, request, request.at if turn is turns[-1] else [])
            if history.end.raised:
                break
        return history

    return _or_raised(retraced)


def _replayed(given: Any, answers: list[Answer], request: Retrace, at: list[str]) -> History:
    """One turn: its stored answers, and approvals for whatever else lies before the nodes `at`."""
    approving = request.approving
    most = len(answers) + _MOST_FURTHER_PAUSES
    driver = Driver(Plan([], Conversation([given], answers, most_pauses=most), "free"), _host)
    history = driver.play([Send()])
    exchanges: list[Exchange] = []
    for _ in range(most):
        end = history.end
        has_answers = sum(given.answer.kind == "value" for given in history.deliveries) < len(answers)
        nodes = {node for question in end.questions for node in question.node.split(", ")}
        is_there = any(f"{node}/".startswith(f"{due}/") for node in nodes for due in at)
        is_there |= not at and any(question.kind == "interrupt" for question in end.questions)
        if not end.waits or (is_there and (exchanges or not has_answers)):
            break
        if not has_answers and not exchanges:
            exchanges, driver = history.exchanges, Driver(Plan([], approving, "free"), _host)
            driver.play([Look()])
        history = driver.play([Respond(pauses=1)])
    return History(exchanges + history.exchanges)


def _as_sent_now(stored: Any, reworded: list[list[Answer]]) -> Answer:
    answer = Answer("value", encode(as_json(stored)))
    return next((now for before, now in reworded if before.is_like(answer)), answer)


def _or_raised(work: Callable[[], History | None]) -> History | None:
    """Loading a copy runs the app's classes, and a node may call `sys.exit`."""
    try:
        return work()
    except (Lacks, Refused):
        raise
    except (Exception, SystemExit) as error:
        return History([Exchange("look", 0, 0, stop=Stop([], None, None, raised=app_error(error, "graph")))])
