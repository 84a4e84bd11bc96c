"""The names of both versions at every depth, and which new name most likely stands for which old one."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Iterable

from replayproof.wire.audits import GraphParts
from replayproof.wire.migrations import CodeNaming, CompareNames, Renames
from replayproof.worker.compat.channels import is_reserved
from replayproof.worker.handlers import serves
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.routes import has_the_same_code
from replayproof.worker.scan.scanning import begun_scan
from replayproof.worker.session import Session


@serves(CompareNames)
def compare_names(session: Session, request: CompareNames) -> CodeNaming:
    scan = begun_scan()
    assert scan.old is not None
    return naming_of(scan.old, scan.new)


def naming_of(old: Outline, new: Outline) -> CodeNaming:
    naming = CodeNaming({}, {}, Renames())
    _list(old, "", naming.old)
    _list(new, "", naming.new)
    _guess(old, new, "", naming.likely)
    return naming


def _list(outline: Outline, path: str, levels: dict[str, GraphParts]) -> None:
    parts = levels.setdefault(path, GraphParts([], []))
    parts.nodes.extend(name for name in outline.nodes if not is_reserved(name))
    parts.keys.extend(outline.keys)
    for name, node in outline.nodes.items():
        for inner in node.subgraphs:
            _list(inner, f"{path}{name}/", levels)


def _guess(old: Outline, new: Outline, path: str, likely: Renames) -> None:
    def of_nodes(was: str, now: str) -> tuple[int, ...]:
        before, after = old.nodes[was], new.nodes[now]
        inner = [{name for graph in node.subgraphs for name in graph.nodes} for node in (before, after)]
        beside = len(_neighbours(old, was) & _neighbours(new, now))
        both_ask = before.code.asks and after.code.asks
        return has_the_same_code(before, after), len(inner[0] & inner[1]), both_ask, beside

    def of_keys(was: str, now: str) -> tuple[int, ...]:
        users = {nodes.get(name, name) for name in _users(old, was)} & _users(new, now)
        return len(users), old.keys[was] == new.keys[now]

    nodes = _paired(old.nodes, new.nodes, of_nodes)
    likely.nodes.update({path + was: now for was, now in nodes.items()})
    for was, now in _paired(old.keys, new.keys, of_keys).items():
        likely.keys.setdefault(was, now)
    for name, node in old.nodes.items():
        heir = new.nodes.get(nodes.get(name, name))
        for inner, new_inner in zip(node.subgraphs, heir.subgraphs if heir else (), strict=False):
            _guess(inner, new_inner, f"{path}{name}/", likely)


def _paired(
    old: Iterable[str], new: Iterable[str], signs: Callable[[str, str], tuple[int, ...]]
) -> dict[str, str]:
    """Names that are gone with names that are new, the best pair first. Spelling only settles a tie."""
    gone, added = set(old) - set(new), set(new) - set(old)
    pairs = [
        (signs(was, now), difflib.SequenceMatcher(None, was, now).ratio(), was, now)
        for was in gone
        for now in added
    ]
    found: dict[str, str] = {}
    for own, _, was, now in sorted(pairs, reverse=True):
        if any(own) and was not in found and now not in found.values():
            found[was] = now
    return dict(sorted(found.items()))


def _neighbours(outline: Outline, name: str) -> set[tuple[str, str]]:
    after = {("after", other) for other in outline.nodes[name].always | outline.nodes[name].maybe}
    return after | {
        ("before", other) for other, node in outline.nodes.items() if name in node.always | node.maybe
    }


def _users(outline: Outline, key: str) -> set[str]:
    return {
        name
        for name, node in outline.nodes.items()
        if key in node.code.reads | node.code.texts | node.routing.reads
    }
