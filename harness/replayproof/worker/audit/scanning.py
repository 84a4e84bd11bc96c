"""The requests of a scan."""

from __future__ import annotations

import dataclasses
import gc
import json
import logging
import mmap
import pickle
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypedDict, TypeVar

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph

from replayproof.wire.audits import (
    MARKER,
    BeginScan,
    GraphParts,
    ListGraphParts,
    ListThreads,
    OutlineCode,
    ScanThreads,
)
from replayproof.worker.audit import databases
from replayproof.worker.audit.decoding import Inspector
from replayproof.worker.audit.enums import imported_members
from replayproof.worker.audit.outline import Outline, outline_of
from replayproof.worker.audit.scan import ThreadScan
from replayproof.worker.audit.serializers import serializer_of
from replayproof.worker.compat.channels import (
    START,
    is_state_key,
)
from replayproof.worker.compat.probes import probe_all
from replayproof.worker.endings import Refused
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

_T = TypeVar("_T")
_PAGE = 500


@dataclasses.dataclass(frozen=True)
class _Scan:
    request: BeginScan
    marker: mmap.mmap
    new: Outline
    old: Outline | None
    inspector: Inspector


_scan: _Scan


@serves(ListGraphParts)
def parts(session: Session, request: ListGraphParts) -> GraphParts:
    return GraphParts(list(session.graph.nodes), list(filter(is_state_key, session.graph.channels)))


@serves(OutlineCode)
def outline(session: Session, request: OutlineCode) -> str:
    probe_all()
    return pickle.dumps((outline_of(session.graph), imported_members())).hex()


@serves(BeginScan)
def begin(session: Session, request: BeginScan) -> bool:
    global _scan
    logging.disable()  # LangGraph would warn once for each thread.
    probe_all()
    _check_release()
    old_outline, old_members = pickle.loads(bytes.fromhex(request.old)) if request.old else (None, None)
    inspector = Inspector(serializer_of(session, request.serializer), session.module, old_members)
    with Path(request.scratch, MARKER).open("r+b") as file:
        marker = mmap.mmap(file.fileno(), 0)
    _scan = _Scan(request, marker, outline_of(session.graph), old_outline, inspector)
    gc.freeze()  # Or each collection would walk all that has been imported.
    return inspector.can_inspect


@serves(ListThreads)
def list_threads(session: Session, request: ListThreads) -> str:
    def listed(database: databases.OpenDatabase) -> dict[str, Any]:
        return {"ids": database.thread_ids(request.after, _PAGE)}

    return json.dumps(_reading(_scan.inspector.serde, listed))


@serves(ScanThreads)
def scan_threads(session: Session, request: ScanThreads) -> str:
    begun, marker = _scan.request, _scan.marker

    def judge(database: databases.OpenDatabase) -> dict[str, Any]:
        until, judged = time.monotonic() + request.seconds, []
        nested = database.nested(request.threads)
        try:
            for number, thread_id in enumerate(request.threads, 1):
                marker[:] = number.to_bytes(4, "big")
                scan = ThreadScan(database, _scan.inspector, thread_id, begun, thread_id in nested)
                judged.append(scan.judge(_scan.new, _scan.old) or (thread_id, "left-out", (), ()))
                if time.monotonic() > until:
                    break
        finally:
            marker[:] = bytes(4)
        return {"threads": judged}

    return json.dumps(_reading(_scan.inspector.serde, judge))


def _reading(serde: Any, work: Callable[[databases.OpenDatabase], _T]) -> _T | dict[str, str]:
    """`work` on the audited database, or why it cannot be read."""
    try:
        return databases.read(_scan.request.address, serde, work, Path(_scan.request.scratch))
    except databases.UnreadableError as error:
        return {"unreadable": str(error)}


class _Probe(TypedDict):
    count: int


def _check_release() -> None:
    """A private function can keep its name and change its meaning. That must not read as a finding."""

    def graph(name: str) -> Any:
        builder = StateGraph(_Probe).add_node(name, lambda state: None).add_edge(START, name)
        return builder.compile(checkpointer=saver, interrupt_before=[name])

    saver = InMemorySaver()
    graph("a").invoke({"count": 1}, {"configurable": {"thread_id": "probe"}})
    database, inspector = databases.OpenDatabase(saver, lambda *_: [], ()), Inspector(saver.serde)
    judged = (ThreadScan(database, inspector, "probe").judge(outline_of(graph(name)), None) for name in "ab")
    if [each and [reason.code for reason in each.reasons] for each in judged] != [[], ["node-missing"]]:
        raise Refused("cannot judge: under this release of LangGraph, the scan misjudges a known thread.")
