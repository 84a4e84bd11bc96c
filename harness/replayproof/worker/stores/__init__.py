"""Opens the saver that a store's specification names. The controller's `stores` package writes those."""

from __future__ import annotations

import importlib
from typing import Any

from replayproof.worker.session import Session


def open_storage(session: Session, spec: dict[str, Any]) -> None:
    """Sets the session's `saver` and `server`, and its `store` if the spec asks for `cross_thread`."""
    importlib.import_module(f"{__name__}.{spec['kind']}").open_storage(session, spec)
