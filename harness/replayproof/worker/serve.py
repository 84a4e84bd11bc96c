"""The worker's main loop: one request, one answer."""

from __future__ import annotations

import contextlib
import traceback
from typing import Any

from replayproof.wire.sessions import CloseSession
from replayproof.worker import activity
from replayproof.worker.channel import Channel
from replayproof.worker.endings import Lacks, Observed, Refused
from replayproof.worker.handlers import perform
from replayproof.worker.points import Announcer
from replayproof.worker.session import Session

_LONGEST_ERROR = 20_000


def serve(descriptor: int) -> None:
    channel = Channel(descriptor)
    announcer = Announcer(channel)
    session = Session()
    while True:
        request = channel.receive()
        announcer.begin(request["order"], request["holds"], **request.get("saver", {}))
        with contextlib.nullcontext() if request["order"] == "free" else activity.counting():
            answer = _answer(session, request)
            announcer.begin("free", ())
        announcer.send(answer)
        if isinstance(request["op"], CloseSession):
            return


def _answer(session: Session, request: dict[str, Any]) -> dict[str, Any]:
    try:
        return {"reply": perform(session, request["op"])}
    except Observed as observed:
        error = observed.__cause__
        trace = "".join(traceback.format_exception(error))
        return {"raised": {"type": type(error).__name__, "message": _cut(str(error)), "trace": _cut(trace)}}
    except Lacks as missing:
        return {"lacks": str(missing)}
    except Refused as refusal:
        return {"failed": {"summary": str(refusal), "trace": ""}}
    except BaseException as error:  # sys.exit() in a node must not look like a clean end.
        summary = f"{type(error).__name__}: {error}"
        return {"failed": {"summary": _cut(summary), "trace": _cut(traceback.format_exc())}}


def _cut(text: str) -> str:
    """A driver's error can quote a whole state. Cut at a space: half a secret would not be recognised."""
    if len(text) <= _LONGEST_ERROR:
        return text
    return f"{text[:_LONGEST_ERROR].rpartition(' ')[0]} [cut]"
