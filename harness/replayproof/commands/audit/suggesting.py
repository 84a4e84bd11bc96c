"""A mapping for `migrate`, as far as the code tells it. What only the user knows is a comment."""

from collections.abc import Iterable, Mapping, Sequence

import tomli_w

from replayproof.findings.words.deploys import MOVABLE
from replayproof.judging.faults import Fault
from replayproof.model.audit import Summary
from replayproof.wire.migrations import CodeNaming

_HEADING = (
    "# Suggested by `replayproof audit`. Check each line: `replayproof migrate` proves it for each thread.\n"
)
_OF_AN_AUDIT = ("--rehearse", "--no-rehearse", "--sample", "--write-mapping")
_TABLES = {
    "nodes": "The new name of each node, by its old path.",
    "keys": "The new name of each key of the state, at any depth.",
    "values": "A function from the old value to the new, by the old key. The file lies beside this one.",
    "defaults": "A value for each new key that stored threads lack.",
}


def migration_arguments(arguments: Sequence[str], summary: Summary, mapping: str) -> list[str]:
    """Those of `migrate`, from those of an audit. None unless a mapping may mend what that has blocked."""
    blocks = (
        finding for finding in summary.findings if finding.verdict == "violated" and not finding.accepted
    )
    if not (arguments and summary.old and any(finding.code in MOVABLE for finding in blocks)):
        return []
    shared = [word for word in arguments[1:] if word.partition("=")[0] not in _OF_AN_AUDIT]
    return ["migrate", *shared, f"--mapping={mapping}"]


def suggested_mapping(namings: list[CodeNaming], faults: Iterable[Fault]) -> str:
    nodes = {was: now for naming in namings for was, now in naming.likely.nodes.items()}
    keys = {was: now for naming in namings for was, now in naming.likely.keys.items()}
    gone = {
        path + node
        for naming in namings
        for path, parts in naming.old.items()
        for node in parts.nodes
        if (level := naming.new.get(naming.likely.path(path))) and node not in level.nodes
    }
    before = {key for naming in namings for key in naming.keys("old")}
    now = {key for naming in namings for key in naming.keys("new")}
    flawed = {
        fault.facts.get("key") or str(fault.facts.get("path", "")).partition(".")[0]
        for fault in faults
        if fault.code in MOVABLE
    }
    open_entries = {
        "nodes": dict.fromkeys(gone - nodes.keys(), "?"),
        "keys": dict.fromkeys(before - now - keys.keys(), "?"),
        "values": {key: f"convert.py:{key}" for key in before & {*flawed, *keys}},
        "defaults": dict.fromkeys(now - before - set(keys.values()), "?"),
    }
    sure = {"nodes": nodes, "keys": keys}
    return _HEADING + "".join(
        f"\n# {about}\n[{table}]\n{_lines(sure.get(table, {}), '')}{_lines(open_entries[table], '# ')}"
        for table, about in _TABLES.items()
    )


def _lines(entries: Mapping[str, str], prefix: str) -> str:
    return "".join(prefix + tomli_w.dumps({name: entries[name]}) for name in sorted(entries))
