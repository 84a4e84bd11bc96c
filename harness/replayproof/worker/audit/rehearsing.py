"""Play a plan on one copied thread, with the driver inside the worker. The reply is never saved."""

from __future__ import annotations

import copy
import dataclasses
from pathlib import Path

from replayproof.plays.driver import play
from replayproof.plays.host import PlayedCopy, Rehearse, Request, Response
from replayproof.plays.plan import Order
from replayproof.worker.apps.requests import serve
from replayproof.worker.apps.storage import is_async_only
from replayproof.worker.audit import copies
from replayproof.worker.audit.serializers import serializer_of
from replayproof.worker.compat.channels import is_state_key
from replayproof.worker.endings import Refused
from replayproof.worker.handlers import serves
from replayproof.worker.points import announcer
from replayproof.worker.session import Session


class ThisProcess:
    """A host that cannot restart, and is therefore cheap enough for every thread of a database."""

    def __init__(self, session: Session) -> None:
        self._session = session

    def send(self, request: Request, order: Order) -> Response:
        return dataclasses.replace(serve(self._session, request), points=announcer().take_points())

    def race(self, first: Request, second: Request, loaded_at: str) -> tuple[Response, Response]:
        raise Refused("a race takes two processes")

    def restart(self, days_later: int) -> None:
        raise Refused("a restart takes another process")


@serves(Rehearse)
def rehearse(session: Session, request: Rehearse) -> PlayedCopy:
    own = session.graph
    saver = copies.saver_with(Path(request.file).read_bytes(), serializer_of(session, request.serializer))
    session.is_async, session.thread, session.graph = is_async_only(own), request.thread, copy.copy(own)
    session.graph.checkpointer = saver
    try:
        history = play(request.plan, request.conversation, ThisProcess(session))
    finally:
        session.graph = own
    return PlayedCopy(history, list(own.nodes), list(filter(is_state_key, own.channels)))
