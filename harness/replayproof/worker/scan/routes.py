"""Rules on the way ahead: work that the new edges skip, repeat or never reach."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Set
from typing import Any

from replayproof.judging.faults import Fault
from replayproof.worker.compat.channels import (
    BRANCH,
    INTERRUPT,
    START,
    is_reserved,
)
from replayproof.worker.scan.code_names import CodeNames
from replayproof.worker.scan.outline import Node, Outline
from replayproof.worker.scan.position import Position
from replayproof.worker.scan.reasons import blocked, warning


def reach(
    outline: Outline,
    starts: Iterable[str],
    arrivals: Set[tuple[str, str]] = frozenset(),
    *,
    surely: bool = False,
    stop_at: Set[str] = frozenset(),
) -> set[str]:
    """The nodes that may run from `starts` on, or with `surely` those that no routing can avoid."""
    reached: set[str] = set()
    new = set(starts) & outline.nodes.keys()
    while True:
        reached |= new
        passed = reached - stop_at
        nodes = [outline.nodes[name] for name in new & passed]
        new = {name for node in nodes for name in (node.always if surely else node.always | node.maybe)}
        for channel, join in outline.joins.items():
            if all(source in passed or (channel, source) in arrivals for source in join.sources):
                new.add(join.target)
        new -= reached
        if not new:
            return reached


def ahead(
    outline: Outline, at: Position, *, surely: bool = False, stop_at: Set[str] = frozenset()
) -> set[str]:
    return reach(outline, at.pending | at.sent, at.arrivals, surely=surely, stop_at=stop_at)


@functools.lru_cache(maxsize=4096)
def names_ahead(outline: Outline, at: Position) -> CodeNames:
    """Of all nodes that may yet run, and of their routing functions."""
    names = CodeNames()
    for name in sorted(ahead(outline, at)):
        names.include(outline.nodes[name].code)
        names.include(outline.nodes[name].routing)
    return names


@functools.lru_cache(maxsize=4096)
def kept_nodes_ahead(outline: Outline, at: Position) -> set[str]:
    """Those that no edge leads to from the start: only stored threads still come through them."""
    if START not in outline.nodes:
        return set()
    return {name for name in ahead(outline, at) - reach(outline, [START]) if not is_reserved(name)}


def heirs_of(name: str, new: Outline, old: Outline | None, at: Position) -> set[str]:
    """The nodes that most likely stand where this one did: itself, a new name for it, or those after it."""
    if name in new.nodes:
        return {name}
    unknown = new.nodes.keys() - at.ran - {START} - (old.nodes.keys() if old else set())
    was = old.nodes.get(name) if old else None
    twins = {other for other in unknown if was and has_the_same_code(was, new.nodes[other])}
    askers = {other for other in unknown if new.nodes[other].code.asks or new.nodes[other].subgraphs}
    unknown = twins or askers or unknown
    first = {other for other in unknown if other not in reach(new, unknown - {other})} or unknown
    return first or ((was.always | was.maybe) & new.nodes.keys() if was else set())


def judge_routes(new: Outline, old: Outline | None, at: Position) -> Iterator[Fault]:
    is_guess = any(node.guesses_routes for outline in (new, old or new) for node in outline.nodes.values())
    for fault in _judge_edges(new, old, at):
        yield fault.with_facts(is_guess=True) if is_guess and fault.verdict == "violated" else fault


def _judge_edges(new: Outline, old: Outline | None, at: Position) -> Iterator[Fault]:
    passed_by = _passed_by(new, old, at)
    yield from _starved_joins(new, old, at, passed_by)
    was_ahead = ahead(old, at) if old else set()
    for name in sorted(passed_by):
        if name in was_ahead - ahead(new, at):
            yield blocked("work-skipped", node=name)
        elif not (old and _is_renamed(name, new, old, at)):
            yield warning("node-never-ran", node=name)
    yield from _dead_ends(new, old, at)
    if old:
        waits = at.pending | at.sent
        for name in sorted((ahead(new, at, surely=True) & at.ran) - was_ahead):
            if reach(old, [name]) & waits and not reach(new, [name]) & waits:
                yield blocked("work-repeated", node=name)


def judge_breakpoints(new: Outline, checkpoint: Any, at: Position, *, stopped: bool) -> Iterator[Fault]:
    """A resume passes `interrupt_before` by marking channels as seen, but only the new graph's."""
    before = new.graph.interrupt_before_nodes
    if not before and not (stopped and not new.graph.interrupt_after_nodes):
        return
    seen = checkpoint["versions_seen"].get(INTERRUPT, {})
    stale = [
        channel.removeprefix(BRANCH)
        for channel, version in checkpoint["channel_versions"].items()
        if channel not in new.graph.channels and seen.get(channel) != version
    ]
    if not stale:
        return
    stops = new.nodes.keys() - {START} if before == "*" else set(before)
    if certain := stops & ahead(new, at, surely=True):
        yield blocked("breakpoint-stuck", nodes=certain, gone=set(stale))
    elif possible := stops & ahead(new, at):
        yield warning("breakpoint-stuck", nodes=possible, gone=set(stale))
    elif not before:
        yield warning("breakpoint-stuck", "given", gone=set(stale))


def _dead_ends(new: Outline, old: Outline | None, at: Position) -> Iterator[Fault]:
    """A node that is kept only for stored threads must still lead on."""
    live = reach(new, [START])
    if START not in new.nodes or not (kept := (at.pending | at.sent) & new.nodes.keys() - live):
        return
    if old and (cut_off := (ahead(old, at) & live) - ahead(new, at) - at.ran):
        yield blocked("work-skipped", "cut off", nodes=cut_off, kept=kept)
    elif not old and not ahead(new, at) - kept:
        yield warning("work-skipped", "dead end", kept=kept)


def _passed_by(new: Outline, old: Outline | None, at: Position) -> set[str]:
    """Nodes that a thread started today would have run on its way here, and this one has not."""
    missed = _unavoidable(new, at)
    if old:
        waits = at.pending | at.sent
        added = new.nodes.keys() - old.nodes.keys() - ahead(new, at)
        missed = (missed - _unavoidable(old, at)) | {name for name in added if reach(new, [name]) & waits}
    return missed


def _unavoidable(outline: Outline, at: Position) -> set[str]:
    if START not in outline.nodes:
        return set()
    waits = at.pending | at.sent
    known = at.ran | waits | {name for name in outline.nodes if BRANCH + name in at.channels}
    behind = (at.ran - waits) & outline.nodes.keys()
    missed = reach(outline, behind, surely=True, stop_at=known - behind) - known
    # A join's target is not missed while the join is still filling.
    missed -= ahead(outline, at, surely=True)
    arrived = waits & reach(outline, [START])
    unseen = outline.nodes.keys() - known - {START}
    return missed | {name for name in unseen if arrived - reach(outline, [START], stop_at={name})}


def _is_renamed(name: str, new: Outline, old: Outline, at: Position) -> bool:
    gone = (at.ran & old.nodes.keys()) - new.nodes.keys()
    return any(has_the_same_code(old.nodes[was], new.nodes[name]) for was in gone)


def has_the_same_code(was: Node, node: Node) -> bool:
    before, now = was.code, node.code
    return bool(now.bytecode) and (before.bytecode, before.texts) == (now.bytecode, now.texts)


def _starved_joins(new: Outline, old: Outline | None, at: Position, passed_by: set[str]) -> Iterator[Fault]:
    """A join fires when all its sources have arrived, and arrivals are kept under the join's exact name."""
    possible, certain = ahead(new, at), ahead(new, at, surely=True)
    abandoned = {source for channel, source in at.arrivals if channel not in new.joins}
    for channel, join in new.joins.items():
        unchanged = channel in old.joins if old else channel in at.channels
        if join.target in certain or (unchanged and not join.sources & passed_by):
            continue
        arrived = {source for source in join.sources if (channel, source) in at.arrivals}
        coming = join.sources & possible
        # A source that is reached only by looping back through another comes a round too late.
        late = {
            source
            for source in coming - certain
            if source in at.ran | passed_by and source not in ahead(new, at, stop_at=coming - {source})
        }
        absent = (join.sources - arrived - coming) | (late - arrived)
        if not absent or not (arrived or coming or abandoned & join.sources):
            continue
        is_sure = abandoned or absent & (at.ran | passed_by) or (old and join.target in ahead(old, at))
        yield (blocked if is_sure else warning)("join-never-fires", node=join.target, absent=absent)
    for channel in sorted({channel for channel, _ in at.arrivals} - new.joins.keys()):
        target = channel.rpartition(":")[2]
        still_joined = any(join.target == target for join in new.joins.values())
        if target in new.nodes and target not in possible and not still_joined:
            yield blocked("join-never-fires", "gone", node=target)
