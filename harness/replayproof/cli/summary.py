"""The few lines that the terminal shows of a run."""

import shlex

from replayproof.cli.terminal import one_line, say, say_line
from replayproof.model.manifest import Manifest, ReceiptEntry
from replayproof.model.receipt import NO_STORE
from replayproof.receipts import SavedRun, open_run
from replayproof.report.run.root_causes import RootCauses
from replayproof.runner import Run
from replayproof.wire.values import show

_MOST_CASES, _MOST_CHECKS, _WIDEST_VALUE = 20, 3, 200
_MOST_HAZARDS = 5


def summarise(run: Run, *, err: bool = False) -> None:
    """With `err`, on stderr, so that stdout can be one JSON document."""
    manifest, saved = run.manifest, open_run(run.path)
    wrong = [entry for entry in manifest.receipts if entry.verdict in ("violated", "error")]
    for entry in wrong[:_MOST_CASES]:
        say_line(
            f"{entry.verdict}: {_label(entry, len(manifest.environments) > 1)}",
            verdict=entry.verdict,
            err=err,
        )
        for line in _what_went_wrong(saved, entry):
            say("  " + line.replace("\n", "\n  "), err=err)
    if len(wrong) > _MOST_CASES:
        say(f"... and {len(wrong) - _MOST_CASES} more in the report", err=err)
    say_counts(manifest, err=err)
    if manifest.partial:
        if manifest.kind == "run":
            say(f"Go on with: replayproof run --resume {shlex.quote(str(run.path))}", err=err)
    elif manifest.shard:
        say(
            f"Only shard {manifest.shard.index} of {manifest.shard.total}: `replayproof merge` joins them.",
            err=err,
        )
    elif len(manifest.receipts) == manifest.counts["not-applicable"]:
        say("Nothing ran: no scenario applies to these stores and this release.", verdict="error", err=err)
    elif manifest.counts["hazard"]:
        _say_worst_hazards(saved, err=err)
    if len(manifest.environments) > 1 and manifest.kind == "run":
        changed = run.changed_scenarios()
        named = ", ".join(changed[:_MOST_CHECKS]) + ", ..." * (len(changed) > _MOST_CHECKS)
        say(f"Scenarios that differ between environments ({len(changed)}): {named or 'none'}", err=err)
    say(f"Digest: {manifest.digest}", err=err)
    say(f"Report: {run.report}", err=err)


def _say_worst_hazards(saved: SavedRun, *, err: bool) -> None:
    causes = RootCauses()
    for entry in (each for each in saved.manifest.receipts if each.verdict == "hazard"):
        causes.add(saved.receipt(entry))
    worst, stores = causes.ranked()[:_MOST_HAZARDS], [store.name for store in saved.manifest.stores]
    which = (
        f"The worst {len(worst)} of {len(causes)} root causes" if len(worst) < len(causes) else "This run met"
    )
    say(f"A hazard is known bad behaviour. {which}:", err=err)
    for root in worst:
        say_line(f"  {root.title} (on {', '.join(root.stores(stores))})", verdict="hazard", err=err)
        say_line(f"    Remedy: {root.remedies[0]}", err=err)


def say_counts(manifest: Manifest, *, err: bool) -> None:
    counts = ", ".join(f"{number} {verdict}" for verdict, number in manifest.counts.items())
    cases = len(manifest.receipts)
    say(f"{cases} case{'s' * (cases != 1)} in {manifest.seconds:.1f} s: {counts}", err=err)
    if manifest.partial:
        say(f"Partial run: it stopped after {cases} of {manifest.planned} cases.", verdict="error", err=err)


def _label(entry: ReceiptEntry, several_environments: bool) -> str:
    parts = [entry.scenario, *(f"{name}={show(value)}" for name, value in entry.parameters.items())]
    if entry.store != NO_STORE:
        parts.append(f"on {entry.store}")
    if several_environments:
        parts.append(f"in {' then '.join(entry.environments)}")
    return " ".join(parts)


def _what_went_wrong(saved: SavedRun, entry: ReceiptEntry) -> list[str]:
    findings = saved.receipt(entry).findings
    lines = [
        one_line(f"{each.check}: wanted {_short(each.want)}, observed {_short(each.observed)}")
        for each in findings
        if each.verdict == "violated"
    ]
    if len(lines) > _MOST_CHECKS:
        lines[_MOST_CHECKS:] = [f"... and {len(lines) - _MOST_CHECKS} more checks"]
    return lines + [str(each.observed)[:2000] for each in findings if each.verdict == "error"]


def _short(value: object) -> str:
    text = show(value)
    return text if len(text) <= _WIDEST_VALUE else f"{text[:_WIDEST_VALUE]}..."
