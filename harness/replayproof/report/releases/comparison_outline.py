"""A comparison as a reader meets it, shared by the terminal, the Markdown and the HTML."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from replayproof.model.comparison import (
    STORY_EDITED,
    CheckChange,
    ComparedSide,
    Direction,
    GraphUse,
    PackageChange,
    Relation,
    ReleaseComparison,
)
from replayproof.model.verdicts import Hazard, Verdict
from replayproof.report.wording import clipped, counted, listed, parameters_label, shown_pair, store_label

TONES: dict[Relation, Verdict] = {
    "worse": "violated",
    "incomparable": "error",
    "better": "holds",
    "changed": "hazard",
    "added": "not-applicable",
    "removed": "not-applicable",
}
_MOST_NAMED, _MOST_ROWS = 20, 3
_ACROSS: dict[Direction, str] = {
    "same-release": "",
    "upgrade": " across the upgrade",
    "rollback": " across a rollback",
}


@dataclass
class ChangeRow:
    """One change, on every store and at every boundary where it is the same."""

    change: CheckChange
    stores: dict[str, None] = field(default_factory=dict)
    boundaries: set[int] = field(default_factory=set)

    @property
    def where(self) -> str:
        parts = [parameters_label(self.change.parameters), ", ".join(map(store_label, self.stores))]
        if self.boundaries:
            parts.append(f"switched after process {listed(map(str, sorted(self.boundaries)), 'or')}")
        return "; ".join(filter(None, parts))

    def values(self, limit: int) -> tuple[str | None, str | None]:
        """`None` for a side that has no such check."""
        old, new = shown_pair(self.change.old, self.change.new, limit)
        return old if self.change.old_verdict else None, new if self.change.new_verdict else None


@dataclass
class ChangeSection:
    relation: Relation
    direction: Direction
    columns: tuple[str, str]
    scenarios: dict[str, list[ChangeRow]]
    cannot_run: bool = False
    """Its scenarios are still there, but the new side lacks what they need."""

    @property
    def title(self) -> str:
        return (
            "Can no longer run"
            if self.cannot_run
            else f"{self.relation.capitalize()}{_ACROSS[self.direction]}"
        )

    @property
    def anchor(self) -> str:
        return f"{'cannot-run' if self.cannot_run else self.relation}-{self.direction}"

    @property
    def new_hazards(self) -> dict[Hazard, str]:
        """Each with the first scenario that shows it."""
        found: dict[Hazard, str] = {}
        for change in (row.change for rows in self.scenarios.values() for row in rows):
            if change.hazard and change.new_verdict == "hazard":
                found.setdefault(change.hazard, change.scenario)
        return found

    @property
    def tone(self) -> Verdict:
        return "hazard" if self.cannot_run else TONES[self.relation]


def sections(comparison: ReleaseComparison) -> list[ChangeSection]:
    old, new = label(comparison.old), label(comparison.new)
    columns = {
        "same-release": (old, new),
        "upgrade": (f"{old} alone", f"{old}, then {new}"),
        "rollback": (f"{new} alone", f"{new}, then {old}"),
    }
    kinds: dict[tuple[Relation, Direction, bool], list[CheckChange]] = {}
    for change in comparison.changes:
        kinds.setdefault((change.relation, change.direction, _cannot_run(change)), []).append(change)
    found = [
        ChangeSection(relation, direction, columns[direction], rows_by_scenario(changes), cannot_run)
        for (relation, direction, cannot_run), changes in kinds.items()
    ]
    return sorted(
        found, key=lambda each: (each.relation not in ("worse", "incomparable"), not each.cannot_run)
    )


def _cannot_run(change: CheckChange) -> bool:
    return bool(change.new_case) and _has_no_answer(change)


def _has_no_answer(change: CheckChange) -> bool:
    """The new side did not judge the case at all, which is more than an edit that dropped a check."""
    return change.relation == "removed" and bool(change.reason) and change.reason != STORY_EDITED


def leading_packages(comparison: ReleaseComparison) -> list[PackageChange]:
    """LangGraph's own, and any that comes or goes: an import that fails is most likely one of those."""
    leading = [
        one for one in comparison.packages if one.name.startswith("langgraph") or not (one.old and one.new)
    ]
    return leading or comparison.packages


def rows_by_scenario(changes: Iterable[CheckChange]) -> dict[str, list[ChangeRow]]:
    rows: dict[str, dict[str, ChangeRow]] = {}
    for change in changes:
        seen = [change.old, change.new, change.old_verdict, change.new_verdict, change.reason]
        key = json.dumps([change.parameters, change.check, seen])
        row = rows.setdefault(change.scenario, {}).setdefault(key, ChangeRow(change))
        row.stores[change.store] = None
        if change.switch_at:
            row.boundaries.add(change.switch_at)
    return {scenario: list(its_rows.values()) for scenario, its_rows in rows.items()}


def brief_lines(scenarios: Mapping[str, list[ChangeRow]]) -> Iterator[str]:
    """For a terminal."""
    for scenario, rows in scenarios.items():
        yield f"  {scenario}"
        if gone := _gone_together(rows):
            yield f"    {gone}"
            continue
        for row in rows[:_MOST_ROWS]:
            change = row.change
            if change.relation == "incomparable":
                yield f"    {(change.reason or '')[:600]} ({row.where})"
            else:
                old, new = ("no such check" if value is None else value for value in row.values(80))
                where = "; ".join(filter(None, [row.where, change.reason]))
                yield f"    {change.check}: {old} -> {new} ({where})"
        if len(rows) > _MOST_ROWS:
            yield f"    ... and {len(rows) - _MOST_ROWS} more"


def _gone_together(rows: list[ChangeRow]) -> str | None:
    """Checks that a side lacks for one reason are one fact."""
    reasons = {(row.change.relation, row.change.reason) for row in rows}
    relation, reason = reasons.pop()
    if reasons or not reason or relation not in ("added", "removed") or any(row.change.fails for row in rows):
        return None
    return f"{counted(len(rows), 'check')}: {reason}"


def gist(rows: list[ChangeRow]) -> str:
    """A scenario's changes in a few words."""
    change, more = rows[0].change, f", and {len(rows) - 1} more" if len(rows) > 1 else ""
    if change.relation == "incomparable":
        return clipped(change.reason or "", 160)
    old, new = ("no such check" if value is None else value for value in rows[0].values(60))
    return _gone_together(rows) or f"{change.check}: {old} → {new}{more}"


def objections(comparison: ReleaseComparison) -> dict[str, str]:
    """Why the comparison fails, by a name for each reason. Its cases alone may all pass."""
    if not comparison.compared:
        return {"something was compared": headline(comparison)[1]}
    return {
        f"{section.title.lower()}: {name}": "\n".join(line.strip() for line in brief_lines({name: failing}))
        for section in sections(comparison)
        for name, rows in section.scenarios.items()
        if (failing := [row for row in rows if row.change.fails])
    }


def label(side: ComparedSide) -> str:
    if side.langgraph is None or side.langgraph in side.name:
        return side.name
    if side.name.endswith(("(old)", "(new)")):
        return f"{side.name.removesuffix(')')}, {side.langgraph})"
    return f"{side.name} ({side.langgraph})"


def headline(comparison: ReleaseComparison) -> tuple[Verdict, str]:
    """One sentence, counting scenarios, and the verdict whose look it takes."""
    parts = [
        f"{len(section.scenarios)} {section.title.lower()}" if place else
        f"{counted(len(section.scenarios), 'scenario')} {section.title.lower()}"
        for place, section in enumerate(sections(comparison))
    ]  # fmt: skip
    if not comparison.compared:
        return "error", "Nothing could be compared: no case was judged on both sides."
    if not parts:
        return "holds", f"No change in {counted(comparison.compared, 'case')}."
    tones: dict[int, Verdict] = {3: "error", 1: "violated"}
    calm: Verdict = "hazard" if comparison.counts["changed"] or comparison.counts["removed"] else "holds"
    return tones.get(comparison.exit_code(), calm), f"{', '.join(parts)}."


def remarks(comparison: ReleaseComparison) -> list[str]:
    """What was covered, and what a reader must not take for granted."""
    old, new = comparison.old, comparison.new
    said = [f"Warning: {warning}" for warning in comparison.warnings]
    said += _for_the_graph(comparison.graph) if comparison.graph else []
    said.append(f"{counted(comparison.compared, 'case')} judged on both sides.")
    if comparison.crossed:
        said.append(f"{counted(comparison.crossed, 'case')} begun on one release and finished on the other.")
        if left := comparison.scenarios_not_crossed:
            said[-1] += f" {counted(left, 'scenario')} ran only on each release alone."
    else:
        said.append(f"No thread was taken across the upgrade or a rollback: {comparison.not_crossed}.")
    if comparison.edited:
        said.append(_edits(comparison.edited))
    kinds: dict[Verdict, str] = {"violated": "a violation", "hazard": "a known hazard"}
    bad = [
        f"{counted(new.counts[one], 'case')} with {words}" for one, words in kinds.items() if new.counts[one]
    ]
    if bad:
        said.append(f"Unchanged does not mean good: {label(new)} has {listed(bad)}.")
    if lost := {one.scenario for one in comparison.changes if _has_no_answer(one)}:
        said.append(f"{counted(len(lost), 'scenario')} judged on {label(old)} had no answer on {label(new)}.")
        if gone := [one.name for one in comparison.packages if one.new is None]:
            said[-1] += f" It no longer installs {listed(gone[:_MOST_NAMED])}."
    if any(change.relation == "added" and change.fails for change in comparison.changes):
        said.append("An added check is violated, which counts as a failure.")
    if old.python != new.python:
        said.append(f"The sides ran on Python {old.python} and {new.python}, which may explain a change.")
    said += [
        f"{side.name} comes from the saved run {side.saved_digest}."
        for side in (old, new)
        if side.saved_digest
    ]
    return said


def _edits(edited: Mapping[str, list[str]]) -> str:
    files = sorted({file for files in edited.values() for file in files})
    more = f", and {len(files) - _MOST_NAMED} more" if len(files) > _MOST_NAMED else ""
    return (
        f"The story or the code of {counted(len(edited), 'scenario')} was edited between the two runs, "
        f"which may explain a change or hide one: {', '.join(files[:_MOST_NAMED])}{more}."
    )


def _for_the_graph(graph: GraphUse) -> Iterator[str]:
    yield f"{graph.name} uses {listed(graph.features) or 'none of the features that are looked for'}."
    touching = [
        f"{one.scenario} ({listed(each for each in one.features if each in graph.features) or 'any graph'})"
        for one in graph.regressions
        if one.touches
    ]
    others = [f"{one.scenario} ({listed(one.features)})" for one in graph.regressions if not one.touches]
    for names, words in ((touching, "Touching what it uses"), (others, "About features not found in it")):
        if names:
            more = f", and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
            yield f"{words}: {', '.join(names[:_MOST_NAMED])}{more}."
