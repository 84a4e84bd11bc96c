"""An audit's report, drawn from its saved run alone."""

import functools
from collections.abc import Sequence
from pathlib import Path

from replayproof.model.audit import SCHEMA, SUMMARY_FILE, AuditFinding, Cause, Summary, Symptom, ThreadGroup
from replayproof.model.verdicts import Verdict
from replayproof.receipts import SavedRun
from replayproof.receipts.layout import CASES_REPORT, HTML_REPORT
from replayproof.report.audit.thread_lists import page_lists
from replayproof.report.check.saved_plays import saved_plays
from replayproof.report.check.story import Beat, story_of
from replayproof.report.junit import junit_of
from replayproof.report.pages import templates, write_page
from replayproof.report.run.case_details import Extra
from replayproof.report.run.page import write_reports
from replayproof.report.run_links import RunLinks
from replayproof.report.wording import cause_and_remedy, counted

_MOST_APART = 5
_PLAYS = {"old": "The old code", "new": "The new code", "fresh": "A fresh thread of the new code"}


def render(run: SavedRun, folder: Path) -> Path:
    summary = run.conclusion(SUMMARY_FILE, Summary, SCHEMA)
    return write_pages(
        run, folder, summary, "audit.html", headline(summary), doubts(summary), remarks=remarks(summary)
    )


def write_pages(
    run: SavedRun,
    folder: Path,
    summary: Summary,
    template: str,
    heading: tuple[Verdict, str],
    doubted: list[str],
    *,
    groups: Sequence[ThreadGroup] = (),
    **context: object,
) -> Path:
    """`template` is audit.html or extends it. `groups` are the further lists of threads that it shows."""
    saved_command = vars(templates().get_template("parts.html").module)["saved_command"]
    extra = Extra(again=saved_command(summary.command) if summary.command else "")
    write_reports(run, folder, html_name=CASES_REPORT, extras=lambda _: extra)
    if summary.schema != "replayproof/audit/1":  # In that, the receipts have the words.
        _write_junit(summary, run, folder, doubted)
    verdict, sentence = heading
    lists = page_lists(
        run, [*summary.causes, *summary.apart, *summary.kept_nodes, *groups], folder / HTML_REPORT
    )
    return write_page(
        folder / HTML_REPORT,
        template,
        run,
        page_parts=list(dict.fromkeys(part for listed in lists.values() for part in listed.parts)),
        summary=summary,
        manifest=run.manifest,
        verdict=verdict,
        sentence=sentence,
        example_of=example_of,
        findings={finding.id: finding for finding in summary.findings},
        stories_of=functools.partial(_stories, run),
        lists=lists,
        links=RunLinks.of(run, folder),
        **context,
    )


def _stories(run: SavedRun, finding: AuditFinding) -> list[tuple[str, str, list[Beat]]]:
    """Each saved play of its first thread, with its name and a heading."""
    plays = dict(saved_plays(run, finding.id, None))
    return [
        (name, heading, story_of(plays[name], finding.where if name == "new" else ""))
        for name, heading in _PLAYS.items()
        if name in plays
    ]


def _write_junit(summary: Summary, run: SavedRun, folder: Path, doubted: list[str]) -> None:
    with junit_of(run, folder) as junit:
        for finding in (finding for finding in summary.findings if finding.verdict != "unknown"):
            junit.add_finding(
                run.manifest.kind,
                finding,
                [
                    f"{finding.verdict}: {finding.where}: {finding.summary}",
                    f"Stored threads: {finding.count:,}",
                    *cause_and_remedy(finding),
                ],
            )
        reasons = " ".join(doubted)
        junit.add_test(run.manifest.kind, "every thread can be judged", "error" if reasons else None, reasons)


def example_of(cause: Cause | Symptom) -> str | None:
    """What its first thread adds to the detail."""
    exact = ", ".join(path for path in cause.paths if path not in cause.detail)
    shown = cause.values or (exact and f"at {', '.join(cause.paths)}")
    nodes = ", ".join(f'"{node}"' for node in (cause.at if isinstance(cause, Cause) else ()))
    if nodes and shown:
        return f"In {cause.sample_ids[0]}, which stands at {nodes}: {shown}"
    if nodes and nodes not in cause.detail:
        return f"{cause.sample_ids[0]} stands at {nodes}."
    return f"In {cause.sample_ids[0]}: {shown}" if shown else None


def doubts(summary: Summary) -> list[str]:
    """Why the audit is no pass, although nothing is blocked."""
    verdict, sentence = headline(summary)
    causes = (cause.detail.removesuffix(".") for cause in summary.causes if cause.status == "unproven")
    return [f"{text[0].upper()}{text[1:]}." for text in (sentence, *causes)] if verdict == "error" else []


def remarks(summary: Summary) -> list[str]:
    """What the counts leave unsaid."""
    found = [f"This is only shard {summary.shard}: `replayproof merge` joins them."] if summary.shard else []
    for accepted in () if summary.shard else summary.unmatched_acceptances:
        found.append(f"The acceptance of {accepted} matches no finding.")
    if summary.rehearsal and summary.rehearsal.guessed:
        found.append(f"Guessed: {'; '.join(summary.rehearsal.guessed)}.")
    for group in summary.apart[:_MOST_APART]:
        whose = f'of the graph "{group.name}"' if group.name else "that the old code cannot place either"
        found.append(f"Listed apart and not judged: {counted(group.count, 'thread')} {whose} ({group.file}).")
    if further := summary.apart[_MOST_APART:]:
        threads = counted(sum(group.count for group in further), "thread")
        found.append(
            f"Also listed apart: {threads} of {counted(len(further), 'further graph')} (see audit.json)."
        )
    for group in summary.kept_nodes:
        found.append(
            f'Keep the node "{group.name}": no edge is seen to lead new threads there, but it lies ahead of '
            f"{counted(group.count, 'stored thread')} ({group.file})."
        )
    if summary.need_old_code is not None:
        found.append(f"Threads that were found to need the old code: {summary.need_old_code:,}.")
    if summary.changed_variables:
        found.append(f"Variables that differ from the old code's: {', '.join(summary.changed_variables)}.")
    if summary.unproven and (not summary.rehearsal or summary.rehearsal.sample):
        found.append(
            f"Unproven: {counted(summary.unproven, 'thread')} only scanned, and changed code may lie ahead. "
            "A whole rehearsal runs it."
        )
    return found


def headline(summary: Summary) -> tuple[Verdict, str]:
    verdict, sentence = _outcome(summary)
    if accepted := sum(finding.accepted for finding in summary.findings):
        sentence = f"Apart from {counted(accepted, 'accepted finding')}, {sentence[0].lower()}{sentence[1:]}"
    return verdict, sentence


def _outcome(summary: Summary) -> tuple[Verdict, str]:
    counts, rehearsal = summary.counts, summary.rehearsal
    unfinished = counted(sum(counts.values()), "thread" if summary.finished_judged else "unfinished thread")
    if counts["blocked"]:
        return "violated", f"The new code would harm {counts['blocked']:,} of {unfinished}"
    hindered = max((cause.count for cause in summary.causes if cause.status == "unproven"), default=0)
    if rehearsal and (inconclusive := rehearsal.inconclusive or hindered):
        return "error", f"The rehearsal could not judge {counted(inconclusive, 'thread')}"
    if not rehearsal and (unproven := max(summary.unproven, counts.get("unproven", 0))):
        return "error", f"Nothing is blocked, but a scan alone leaves {unproven:,} of {unfinished} unproven"
    if counts["warning"]:
        return (
            "hazard",
            f"Nothing is blocked, but there are warnings for {counts['warning']:,} of {unfinished}",
        )
    if left_out := counts.get("unproven"):
        sample = counted(counts["ok"], "thread")
        return (
            "holds",
            f"The rehearsal found no harm to a sample of {sample}, and the scan none to {left_out:,} more",
        )
    if not counts["ok"] and not summary.finished and summary.shard and not summary.apart:
        return "holds", "No thread falls to this shard"
    if not counts["ok"] and not summary.finished:
        return "hazard", "No stored thread belongs to the audited code"
    if not counts["ok"]:
        return "holds", "Every thread has finished"
    return "holds", f"The {'scan and the rehearsal' if rehearsal else 'scan'} found no harm to {unfinished}"
