"""The worker's main loop: one request, one answer."""

from __future__ import annotations

import atexit
import contextlib
import errno
import os
import socket
import threading
import traceback
from typing import Any

from replayproof.wire.sessions import CloseSession
from replayproof.worker import activity
from replayproof.worker.channel import Channel
from replayproof.worker.endings import Lacks, Observed, Refused, UnfitRelease
from replayproof.worker.handlers import perform
from replayproof.worker.points import Announcer
from replayproof.worker.session import Session

_LONGEST_ERROR = 20_000


def serve(descriptor: int, keeper: socket.socket | None) -> None:
    if keeper:
        keeper.set_inheritable(False)
    channel = Channel(descriptor)
    announcer = Announcer(channel)
    session = Session(keeper)
    _answer_requests(channel, announcer, session)
    if job := session.main_job:
        session.main_job = None
        answering = threading.Thread(target=_answer_requests, args=(channel, announcer, session))
        answering.start()
        job()
        answering.join()
        atexit._run_exitfuncs()
        os._exit(0)  # As when its container stops: a server's threads are not waited for.


def _answer_requests(channel: Channel, announcer: Announcer, session: Session) -> None:
    while not session.main_job:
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
        assert error
        message, trace = _savable(error) if session.hides_text else _whole(error)
        return {"raised": {"type": type(error).__name__, "message": message, "trace": trace}}
    except Lacks as missing:
        return {"lacks": str(missing)}
    except Refused as refusal:
        return {"failed": [str(refusal), ""], "cannot_judge": isinstance(refusal, UnfitRelease)}
    except BaseException as error:  # sys.exit() in a node must not look like a clean end.
        forms = [_savable(error), _whole(error)] if session.hides_text else [_whole(error)]
        return {
            "failed": [part for text, trace in forms for part in (f"{type(error).__name__}: {text}", trace)]
        }


def _whole(error: BaseException) -> tuple[str, str]:
    return _cut(str(error)), _cut("".join(traceback.format_exception(error)))


def _savable(error: BaseException) -> tuple[str, str]:
    """Its place, and none of its words: an app's exception may quote a secret or a stored value."""
    frames = traceback.walk_tb(error.__traceback__)
    places = [
        f'  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
        for frame, line in frames
    ]
    number = error.errno if isinstance(error, OSError) else None
    text = (
        os.strerror(number)
        if isinstance(number, int) and number in errno.errorcode
        else "--show-values adds its text"
    )
    return text, _cut("\n".join(places))


def _cut(text: str) -> str:
    """A driver's error can quote a whole state. Cut at a space: half a secret would not be recognised."""
    if len(text) <= _LONGEST_ERROR:
        return text
    return f"{text[:_LONGEST_ERROR].rpartition(' ')[0]} [cut]"
