"""Whether a stored thread's due step may have run already, although its result was never saved."""

from __future__ import annotations

from typing import Any

from replayproof.judging.checkers.deploys.histories import CopyHistory
from replayproof.worker.apps.structure import graphs_in
from replayproof.worker.compat.channels import ERROR, NO_TASK, RESUME
from replayproof.worker.copies.rows import Row


def is_cut_short(graph: Any, rows: list[Row], history: CopyHistory) -> bool:
    latest = {row.namespace: row for row in reversed(rows)}
    writes = {(task, channel) for row in latest.values() for task, channel, _ in row.writes or ()}
    if any(channel == ERROR for _, channel in writes):
        return True
    if history.shown:  # An answer is saved as it arrives, and again by its task when that ends or asks again.
        return len(latest) == 1 and {task for task, channel in writes if channel == RESUME} == {NO_TASK}
    due = {node.rpartition("/")[2] for node in history.stands_at}
    return not any(_stops_before(inner, due) for _, inner in graphs_in(graph))


def _stops_before(graph: Any, due: set[str]) -> bool:
    before, after = graph.interrupt_before_nodes, graph.interrupt_after_nodes
    if "*" in (before, after):
        return bool(due & graph.nodes.keys())
    builder = getattr(graph, "builder", None)
    edges = getattr(builder, "edges", ())
    follow = {target for source, target in edges if source in after}
    is_routed = not set(after) <= {source for source, _ in edges}
    return bool(due & {*before, *follow, *(graph.nodes if is_routed else ())})
