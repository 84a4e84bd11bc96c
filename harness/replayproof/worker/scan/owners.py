"""Which graph a thread belongs to, where several share a database."""

from __future__ import annotations

from typing import Any, NamedTuple

from replayproof.wire.audits import GraphParts, Roster
from replayproof.worker.compat.channels import is_reserved, is_state_key
from replayproof.worker.scan.position import Stored


class Ownership(NamedTuple):
    graphs: tuple[int, ...]
    """Places in the roster. Several if the thread fits them alike, and none if it is not ours to judge."""
    graph_id: str | None
    is_orphan: bool = False
    """Its graph is not deployed any more."""


def owner_of(roster: Roster, saved: Any, stored: Stored) -> Ownership:
    graph_id = saved.metadata.get("graph_id")
    graph_id = graph_id if isinstance(graph_id, str) else None
    for place, ids in enumerate(roster.ids):
        if graph_id in ids:
            return Ownership((place,), graph_id)
    if graph_id in roster.others:
        return Ownership((), graph_id)
    if graph_id is None and len(roster.old) == 1 and roster.old[0] is None:
        return Ownership((0,), None)
    due = {name for name in stored.due | stored.deferred | stored.addressed if not is_reserved(name)}
    ran = {name for name in saved.checkpoint["versions_seen"] if not is_reserved(name)}
    keys = set(filter(is_state_key, saved.checkpoint["channel_values"]))
    if graph_id is not None and roster.is_whole:
        return Ownership((), graph_id, is_orphan=graph_id in roster.removed or not any(roster.old))
    fits = {
        place: max(_fit(parts, due, ran, keys) for parts in versions if parts)
        for place, versions in enumerate(zip(roster.new, roster.old, strict=True))
    }
    best = max(fits.values())
    # Without the old code, only a stored name tells another graph's thread from one that lost its node.
    if not best.places and (any(roster.old) or (graph_id is not None and best.is_foreign)):
        return Ownership((), graph_id)
    return Ownership(tuple(place for place, fit in fits.items() if fit == best), graph_id)


class _Fit(NamedTuple):
    places: bool
    shared: int
    is_foreign: bool


def _fit(graph: GraphParts, due: set[str], ran: set[str], keys: set[str]) -> _Fit:
    nodes, known = (due | ran).intersection(graph.nodes), keys.intersection(graph.keys)
    # Graphs share names such as "review" and "messages", so one name in common proves little.
    is_foreign = known != keys and not (nodes and (known or ran & nodes))
    return _Fit(due <= nodes and not is_foreign, len(nodes) + len(known), is_foreign)
