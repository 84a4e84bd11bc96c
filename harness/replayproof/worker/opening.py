"""A worker's first and last request."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from replayproof.wire.messages import IMPORT_TIME_PREFIXES, STRICT_MSGPACK
from replayproof.wire.sessions import CloseSession, Draw, Drawing, Opened, OpenSession
from replayproof.worker import loading, saver_watch, stores
from replayproof.worker.endings import observing
from replayproof.worker.handlers import perform, serves
from replayproof.worker.session import Session


@serves(OpenSession)
def open_session(session: Session, request: OpenSession) -> Opened:
    graph, store = request.graph, request.store
    session.dir, session.thread = Path(request.folder), request.thread
    session.is_async = bool(store and store["async"])
    sys.path[:0] = request.paths
    warm, settings = "langgraph" in sys.modules, _import_time_settings()
    for operation in request.prepare:
        perform(session, operation)
    target, _, name = (graph or "").rpartition(":")
    if graph:
        session.module = loading.import_target(target)
    if warm and _import_time_settings() != settings:
        # The fork server imported LangGraph before the file set these, so they would go unread.
        return Opened(needs_cold_start=True)
    if store:
        session.store_spec = store
        _open_storage(session)
    if not graph:
        return Opened(server=session.server)

    from replayproof.worker.node_watch import NodeWatch

    session.callbacks.append(NodeWatch())
    session.graph = loading.compiled(session, name)
    if store:
        session.graph = loading.with_storage(session.graph, session)
    strict = os.environ.get(STRICT_MSGPACK, "").lower() in ("1", "true", "yes")
    drawn = _shape_if_drawable(session) if request.draw else None
    return Opened(strict=strict, shape=drawn, server=session.server)


def reopen_storage(session: Session) -> None:
    session.close_storage()
    _open_storage(session)


def _open_storage(session: Session) -> None:
    with saver_watch.opening():
        stores.open_storage(session, session.store_spec)
    saver_watch.watch(session.saver, is_async=session.is_async)


@serves(Draw)
def shape(session: Session, request: Draw) -> Drawing:
    # LangGraph draws by a dry run, which must not reach the saver.
    drawn = session.graph.copy(update={"checkpointer": None}).get_graph(xray=True)
    edges = [
        {
            "source": edge.source,
            "target": edge.target,
            "conditional": edge.conditional,
            "label": None if edge.data is None else str(edge.data),
        }
        for edge in drawn.edges
    ]
    return {"nodes": list(drawn.nodes), "edges": edges}


@serves(CloseSession)
def close(session: Session, request: CloseSession) -> None:
    with observing():
        session.close()
    if session.is_confined:
        from replayproof.confinement.process_tree import end_children

        end_children()  # As when a container stops. An exit would wait for those of `multiprocessing`.


def _shape_if_drawable(session: Session) -> Drawing | None:
    try:
        return shape(session, Draw())
    except Exception:  # The dry run can fail on a sound graph, and a picture is no finding.
        return None


def _import_time_settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith(IMPORT_TIME_PREFIXES)}
