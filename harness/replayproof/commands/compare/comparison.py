"""A whole comparison, from the receipts of its two sides and of the cases across them. Pure."""

import json
from collections.abc import Iterable, Mapping, Sequence

from msgspec import Struct

from replayproof.commands.compare.changes import (
    across_releases,
    between_releases,
    edited_files,
    is_judged,
    missing_from_partial_run,
)
from replayproof.model.comparison import (
    DIRECTIONS,
    RELATIONS,
    CheckChange,
    ComparedSide,
    Direction,
    PackageChange,
    ReleaseComparison,
)
from replayproof.model.digests import run_digest
from replayproof.model.manifest import EnvironmentRecord
from replayproof.model.receipt import Receipt
from replayproof.model.verdicts import count
from replayproof.runner.workbench import UNUSABLE

CaseKey = tuple[str, str, str]


class SideResults(Struct, frozen=True):
    """What one side showed."""

    environment: EnvironmentRecord
    receipts: list[Receipt]
    saved_digest: str | None = None
    partial: bool = False


def case_key(receipt: Receipt) -> CaseKey:
    inputs = receipt.inputs
    return inputs.scenario, inputs.store, json.dumps(inputs.parameters, sort_keys=True)


def by_case(receipts: Iterable[Receipt]) -> dict[CaseKey, Receipt]:
    return {case_key(receipt): receipt for receipt in receipts}


def package_changes(old: Mapping[str, str], new: Mapping[str, str]) -> list[PackageChange]:
    """LangGraph's own packages first."""
    names = sorted(old.keys() | new.keys(), key=lambda name: (not name.startswith("langgraph"), name))
    return [
        PackageChange(name, old.get(name), new.get(name)) for name in names if old.get(name) != new.get(name)
    ]


def comparison_of(
    old: SideResults, new: SideResults, crossed: Sequence[Receipt] = (), not_crossed: str | None = None
) -> ReleaseComparison:
    before, after = by_case(old.receipts), by_case(new.receipts)
    keys = sorted(before.keys() | after.keys())
    changes: list[CheckChange] = []
    # An environment in which nothing runs is one fact, not a vanished check for every case.
    for key in [key for key in keys if key[0] == UNUSABLE] or keys:
        was, now = before.get(key), after.get(key)
        if (was is None and old.partial) or (now is None and new.partial):
            changes.append(missing_from_partial_run(was, now))
        else:
            changes += between_releases(was, now)
    for receipt in sorted(crossed, key=lambda one: (case_key(one), one.inputs.schedule.switch_at or 0)):
        key = case_key(receipt)
        if key not in before or key not in after:
            changes += between_releases(None, receipt)  # An environment failed to build a second time.
            continue
        upgrade = receipt.run.environments[0] == old.environment.name
        direction: Direction = "upgrade" if upgrade else "rollback"
        first, second = (before[key], after[key]) if upgrade else (after[key], before[key])
        changes += across_releases(first, second, receipt, direction)
    changes.sort(key=lambda change: (RELATIONS.index(change.relation), DIRECTIONS.index(change.direction)))
    shared = sorted(before.keys() & after.keys())
    judged = [key for key in shared if is_judged(before[key]) and is_judged(after[key])]
    edited: dict[str, list[str]] = {}
    for key in shared:
        if files := edited_files(before[key], after[key]):
            edited[key[0]] = sorted(files.union(edited.get(key[0], ())))
    taken_across = {receipt.inputs.scenario for receipt in crossed if is_judged(receipt)}
    return ReleaseComparison(
        digest=run_digest(receipt.digest for receipt in (*old.receipts, *new.receipts, *crossed)),
        old=_side(old),
        new=_side(new),
        packages=package_changes(old.environment.pins, new.environment.pins),
        compared=len(judged),
        crossed=len(crossed),
        not_crossed=None if crossed else not_crossed,
        counts={relation: sum(change.relation == relation for change in changes) for relation in RELATIONS},
        changes=changes,
        edited=edited,
        scenarios_not_crossed=len({key[0] for key in judged} - taken_across),
    )


def _side(shown: SideResults) -> ComparedSide:
    environment = shown.environment
    verdicts = count(receipt.verdict for receipt in shown.receipts)
    return ComparedSide(
        environment.name, environment.pins.get("langgraph"), environment.python, shown.saved_digest, verdicts
    )
