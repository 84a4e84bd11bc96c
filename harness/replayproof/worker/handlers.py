"""From an operation to the function that serves it."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

from replayproof.wire.records import Operation, Reply
from replayproof.worker.session import Session

Handler = TypeVar("Handler", bound=Callable[[Session, Any], Any])
_HANDLERS: dict[type, Callable[[Session, Any], Any]] = {}


def serves(kind: type[Operation[Any]]) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        _HANDLERS[kind] = handler
        return handler

    return register


def perform(session: Session, operation: Operation[Reply]) -> Reply:
    if type(operation) not in _HANDLERS:
        importlib.import_module(f"replayproof.worker.{operation.served_by}")
    return cast(Reply, _HANDLERS[type(operation)](session, operation))
