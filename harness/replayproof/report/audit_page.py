"""An audit's report, drawn from its saved run alone."""

from pathlib import Path

from replayproof.model.audit import SCHEMA, SUMMARY_FILE, Summary
from replayproof.model.verdicts import Verdict
from replayproof.receipts import SavedRun
from replayproof.receipts.layout import CASES_REPORT
from replayproof.report.pages import write_page
from replayproof.report.run_report import write_reports
from replayproof.report.wording import counted


def render(run: SavedRun, folder: Path) -> Path:
    summary = run.conclusion(SUMMARY_FILE, Summary, SCHEMA)
    write_reports(run, folder, html_name=CASES_REPORT)
    verdict, sentence = headline(summary)
    context = {"summary": summary, "manifest": run.manifest, "verdict": verdict, "sentence": sentence}
    return write_page(
        folder / "report.html", "replayproof.report", "audit.html", run.manifest.digest, **context
    )


def headline(summary: Summary) -> tuple[Verdict, str]:
    counts, rehearsal = summary.counts, summary.rehearsal
    unfinished = counted(sum(counts.values()), "unfinished thread")
    if counts["blocked"]:
        return "violated", f"The new code would harm {counts['blocked']:,} of {unfinished}"
    if rehearsal and rehearsal.inconclusive:
        return "error", f"The rehearsal could not judge {counted(rehearsal.inconclusive, 'waiting thread')}"
    if counts["warning"]:
        return (
            "hazard",
            f"Nothing is blocked, but there are warnings for {counts['warning']:,} of {unfinished}",
        )
    if not counts["ok"]:
        return "holds", "Every thread has finished"
    return "holds", f"The {'scan and the rehearsal' if rehearsal else 'scan'} found no harm to {unfinished}"
