"""The requests of a scan."""

from __future__ import annotations

import dataclasses
import gc
import logging
import mmap
import pickle
import time
from pathlib import Path
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph

from replayproof.judging.checkers.deploys.scanned import Scanned, packed
from replayproof.judging.refusals import refused
from replayproof.wire.audits import (
    INCOMPLETE,
    MARKER,
    BeginScan,
    GraphParts,
    ListGraphParts,
    OutlineCode,
    ScanThreads,
)
from replayproof.worker.apps.confinement import refusals_from_now
from replayproof.worker.compat.channels import (
    START,
    is_state_key,
)
from replayproof.worker.compat.probes import ProbeState, probe_all
from replayproof.worker.copies.handover import HandedThread, NotHandedOverError
from replayproof.worker.copies.serializers import serializer_of
from replayproof.worker.endings import UnfitRelease
from replayproof.worker.handlers import serves
from replayproof.worker.scan.decoding import Inspector
from replayproof.worker.scan.enums import imported_members
from replayproof.worker.scan.outline import Outline, outline_of
from replayproof.worker.scan.scan import ThreadScan
from replayproof.worker.session import Session

# What comes of a constructor, a validator or a reducer that raises or falls back.
_OF_LOADING = ("unreadable", "resume-raises", "class-missing", "value-rejected", "value-changed")


@dataclasses.dataclass(frozen=True)
class BegunScan:
    request: BeginScan
    marker: mmap.mmap
    new: Outline
    old: Outline | None
    inspector: Inspector


_scan: BegunScan


def begun_scan() -> BegunScan:
    return _scan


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
    (session.dir / MARKER).write_bytes(bytes(4))
    with (session.dir / MARKER).open("r+b") as file:
        marker = mmap.mmap(file.fileno(), 0)
    _scan = BegunScan(request, marker, outline_of(session.graph), old_outline, inspector)
    gc.freeze()  # Or each collection would walk all that has been imported.
    return inspector.can_inspect


@serves(ScanThreads)
def scan_threads(session: Session, request: ScanThreads) -> str:
    page, marker = pickle.loads(Path(request.page).read_bytes()), _scan.marker
    until, judged = time.monotonic() + request.seconds, []
    try:
        for number, thread_id in enumerate(request.threads, 1):
            marker[:] = number.to_bytes(4, "big")
            judged.append(_as_stored(thread_id, page[thread_id]))
            if time.monotonic() > until:
                break
    finally:
        marker[:] = bytes(4)
    return packed(judged).decode()


def _as_stored(thread_id: str, rows: bytes) -> Scanned:
    """What the old code makes of a thread that was written for the new code says nothing of the deploy."""
    scan, codes = scan_of(thread_id, rows), _scan.request.fingerprints
    judged, mark = judged_by(scan, _scan.old), scan.mark
    if _scan.old and (scan.authors == {"new"} or (mark and mark.left == codes["old"] != codes["new"])):
        judged = judged_by(scan_of(thread_id, rows), None)._replace(author="new")
    elif "old" in scan.authors:
        judged = judged._replace(author="old")
    return judged._replace(is_migrated=True) if mark and mark.joined == codes["new"] else judged


def scan_of(thread_id: str, rows: bytes) -> ThreadScan:
    return ThreadScan(HandedThread(rows, _scan.inspector.serde), _scan.inspector, thread_id, _scan.request)


def judged_by(scan: ThreadScan, old: Outline | None) -> Scanned:
    thread_id, refusals = scan.thread_id, refusals_from_now()
    try:
        judged = scan.judge(_scan.new, old) or Scanned(thread_id, "left-out", [], [])
    except NotHandedOverError:
        return Scanned(thread_id, INCOMPLETE, [], [])
    if any(fault.code in _OF_LOADING for fault in judged.faults) and (met := refusals()):
        others = [fault for fault in judged.faults if fault.code not in _OF_LOADING]
        return judged._replace(faults=[*others, dataclasses.replace(refused(met[-1]), how="loading")])
    return judged


def _check_release() -> None:
    """A private function can keep its name and change its meaning. That must not read as a finding."""

    def graph(name: str) -> Any:
        builder = StateGraph(ProbeState).add_node(name, lambda state: None).add_edge(START, name)
        return builder.compile(checkpointer=saver, interrupt_before=[name])

    saver: Any = InMemorySaver()
    saver.namespaces = []
    graph("a").invoke({"count": 1}, {"configurable": {"thread_id": "probe"}})
    inspector = Inspector(saver.serde)
    judged = (ThreadScan(saver, inspector, "probe").judge(outline_of(graph(name)), None) for name in "ab")
    if [thread and [fault.code for fault in thread.faults] for thread in judged] != [[], ["node-missing"]]:
        raise UnfitRelease("under this release of LangGraph, the scan misjudges a known thread.")
