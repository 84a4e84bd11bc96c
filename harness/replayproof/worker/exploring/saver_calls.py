"""Makes a generated sequence of saver calls."""

from __future__ import annotations

import ast
import functools
from types import CodeType
from typing import Any

from replayproof.wire.exploring import CallSaver, Evaluated
from replayproof.wire.values import encode
from replayproof.worker.handlers import serves
from replayproof.worker.opening import reopen_storage
from replayproof.worker.points import unannounced
from replayproof.worker.session import Session


@serves(CallSaver)
def call_saver(session: Session, request: CallSaver) -> list[Evaluated]:
    names: dict[str, Any] = {"RUN": request.run}
    exec(_compiled(request.helpers, "exec"), names)
    with unannounced():  # Nothing is held here.
        return [_evaluated(session, names, each) for each in request.expressions]


def _evaluated(session: Session, names: dict[str, Any], expression: str | None) -> Evaluated:
    if expression is None:
        reopen_storage(session)
        return Evaluated()
    names["saver"] = session.saver
    code = _compiled(expression, "eval")
    try:
        return Evaluated(encode(session.settled(eval(code, names))))
    except Exception as error:
        return Evaluated(raised=[type(error).__name__, str(error)[:300]])


@functools.lru_cache(maxsize=512)
def _compiled(source: str, mode: str) -> CodeType:
    code: CodeType = compile(source, "<generated>", mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return code
