"""The requests of a scan."""

from __future__ import annotations

import dataclasses
import fnmatch
import json
import logging
import pickle
from collections.abc import Callable
from typing import Any, TypedDict, TypeVar

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import StateGraph

from replayproof.wire.audits import BeginScan, OutlineCode, ScanPage
from replayproof.worker.audit import databases
from replayproof.worker.audit.decoding import Inspector
from replayproof.worker.audit.enums import imported_members
from replayproof.worker.audit.outline import Outline, outline_of
from replayproof.worker.audit.scan import ThreadScan
from replayproof.worker.audit.serializers import serializer_of
from replayproof.worker.compat.channels import (
    START,
)
from replayproof.worker.compat.probes import probe_all
from replayproof.worker.endings import Refused
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

_T = TypeVar("_T")
_PAGE = 500


@dataclasses.dataclass(frozen=True)
class _Scan:
    address: str
    new: Outline
    old: Outline | None
    inspector: Inspector


_scan: _Scan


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
    _scan = _Scan(request.address, outline_of(session.graph), old_outline, inspector)
    return inspector.can_inspect


@serves(ScanPage)
def page(session: Session, request: ScanPage) -> str:
    after, patterns = request.after, request.patterns

    def judge(database: databases.OpenDatabase) -> dict[str, Any]:
        ids = database.thread_ids(after, _PAGE)
        chosen = [each for each in ids if not patterns or _matches(each, patterns)]
        judged = (ThreadScan(database, _scan.inspector, each).judge(_scan.new, _scan.old) for each in chosen)
        last = ids[-1] if len(ids) == _PAGE else None
        return {"threads": list(filter(None, judged)), "scanned": len(chosen), "last": last}

    return json.dumps(reading(_scan.inspector.serde, judge))


def reading(serde: Any, work: Callable[[databases.OpenDatabase], _T]) -> _T | dict[str, str]:
    """`work` on the audited database, or why it cannot be read."""
    try:
        return databases.read(_scan.address, serde, work)
    except databases.UnreadableError as error:
        return {"unreadable": str(error)}


def _matches(thread_id: str, patterns: list[str]) -> bool:
    return thread_id in patterns or any(fnmatch.fnmatchcase(thread_id, each) for each in patterns)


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
