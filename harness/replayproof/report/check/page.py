"""A check's page and its JUnit file, drawn from its saved run alone."""

from collections.abc import Iterator
from pathlib import Path

from replayproof.model.check import CHECK_FILE, CHECK_SCHEMA, AppFinding, CheckSummary
from replayproof.model.manifest import Manifest
from replayproof.model.verdicts import Verdict
from replayproof.receipts import SavedRun
from replayproof.receipts.layout import CASES_REPORT, HTML_REPORT
from replayproof.report.check.evidence import CheckEvidence
from replayproof.report.check.tested import CALLER_HEADING, tested_sentence
from replayproof.report.junit import junit_of
from replayproof.report.pages import write_page
from replayproof.report.run.not_tested import limits_of_any_run
from replayproof.report.run.page import write_reports
from replayproof.report.run_links import RunLinks
from replayproof.report.wording import cause_and_remedy, counted, tallied


def render(run: SavedRun, folder: Path) -> Path:
    if CHECK_FILE not in run.manifest.files:  # Format 1, or a check that was killed.
        return write_reports(run, folder)
    summary, manifest = run.conclusion(CHECK_FILE, CheckSummary, CHECK_SCHEMA), run.manifest
    evidence = CheckEvidence(run, summary)
    write_reports(run, folder, html_name=CASES_REPORT, extras=evidence.extra)
    _write_junit(summary, run, folder)
    verdict, sentence = headline(summary, manifest)
    limits = _limits(summary, manifest)
    return write_page(
        folder / HTML_REPORT,
        "check.html",
        run,
        summary=summary,
        manifest=manifest,
        verdict=verdict,
        sentence=sentence,
        gravest=_gravest(summary) if verdict != "error" else None,
        proof_of=evidence.proof,
        links=RunLinks.of(run, folder),
        own_findings=[finding for finding in summary.findings if not summary.folds(finding)],
        caller_findings=list(filter(summary.folds, summary.findings)),
        caller_heading=CALLER_HEADING,
        tested=summary.tested and tested_sentence(summary.tested),
        unreached=list(_unreached_with_lines(summary)),
        limits=[*limits, *limits_of_any_run(store.name for store in manifest.stores)],
        notes=[note for note in manifest.not_tested if note not in limits],
    )


def headline(summary: CheckSummary, manifest: Manifest) -> tuple[Verdict, str]:
    verdicts = ["accepted" if finding.accepted else finding.verdict for finding in summary.findings]
    names = {"violated": "violation", "hazard": "hazard", "accepted": "accepted finding"}
    found = tallied(verdicts, names)
    if summary.errors or manifest.partial:
        so_far = f" in full; {found} so far" if found else ""
        return "error", f"{summary.graph} could not be judged{so_far}"
    verdict: Verdict = "violated" if "violated" in verdicts else "hazard" if "hazard" in verdicts else "holds"
    return verdict, f"{summary.graph}: {found or 'no fault was found'}"


def _gravest(summary: CheckSummary) -> AppFinding | None:
    open_ones = [
        finding for finding in summary.findings if not finding.accepted and not summary.folds(finding)
    ]
    return min(open_ones, key=lambda finding: finding.verdict != "violated", default=None)


def _limits(summary: CheckSummary, manifest: Manifest) -> list[str]:
    """Earlier releases saved their limits among the notes, so all notes of such a run may be limits."""
    own = summary.not_covered.limits if summary.not_covered else None
    limits = list(manifest.not_tested if own is None else own)
    if left_out := manifest.counts["not-applicable"]:
        limits.append(f"{counted(left_out, 'case')} did not apply, or could not be played in full.")
    return limits


def unreached(summary: CheckSummary) -> list[tuple[str, str]]:
    """Each kind of thing that no run reached, with its list. Lines are apart, as only files list them."""
    coverage, kinds = summary.not_covered, {"questions": summary.tested.unreached if summary.tested else []}
    if coverage:
        kinds |= {"nodes": coverage.nodes, "edges": coverage.edges, "tools": coverage.tools}
    return [(kind, ", ".join(names)) for kind, names in kinds.items() if names]


def _unreached_with_lines(summary: CheckSummary) -> Iterator[tuple[str, str]]:
    yield from unreached(summary)
    for file, numbers in summary.not_covered.lines.items() if summary.not_covered else ():
        starts = [number for number in numbers if number - 1 not in numbers]
        ends = [number for number in numbers if number + 1 not in numbers]
        spans = (
            str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True)
        )
        yield f"lines of {file}", ", ".join(spans)


def told(finding: AppFinding) -> list[str]:
    """All that follows a finding's first line."""
    steps = [f"  {number}. {step}" for number, step in enumerate(finding.steps, 1)]
    path = f' on the path "{finding.path}"' if finding.path else ""
    return [*finding.details, *cause_and_remedy(finding), f"To see it{path}:", *steps]


def _write_junit(summary: CheckSummary, run: SavedRun, folder: Path) -> None:
    manifest = run.manifest
    with junit_of(run, folder) as junit:
        for finding in summary.findings:
            first = f"{finding.verdict}: {finding.where}: {finding.summary}"
            reason = [f"Accepted: {finding.reason or 'on the command line'}"] if finding.accepted else []
            scope = [f"Scope: {finding.scope}"] if finding.scope else []
            seen_in = f"Seen in: {', '.join(finding.seen_in)}"
            junit.add_finding("check", finding, [first, *reason, *told(finding), *scope, seen_in])
        junit.add_errors("check", "the app can be judged", summary.errors, is_partial=manifest.partial)
        faulty = {case for finding in summary.findings for case in finding.cases}
        for entry in manifest.receipts:
            if entry.verdict == "holds" and entry.case not in faulty:
                parameters = (f"{name}={value}" for name, value in entry.parameters.items())
                where = ", ".join([entry.store, *entry.environments, *parameters])
                junit.add_test("check", f"{entry.scenario}[{where}]")
        tested = [tested_sentence(summary.tested)] if summary.tested else []
        guesses = [f"Guessed {guess}" for guess in summary.guessed]
        gaps = [f"Not reached, {kind}: {names}" for kind, names in _unreached_with_lines(summary)]
        if notes := [*tested, *guesses, *manifest.not_tested, *gaps]:
            junit.add_test("check", "notes", "system-out", "\n".join(notes))
