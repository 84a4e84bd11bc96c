"""A migration's report: an audit's page, with what became of each thread on top."""

from pathlib import Path

from replayproof.model.migration import MIGRATION_FILE, MIGRATION_SCHEMA, QUESTIONS_FILE, MigrationSummary
from replayproof.model.verdicts import Verdict
from replayproof.receipts import SavedRun
from replayproof.report.audit import page as audit_page
from replayproof.report.run.page import write_reports
from replayproof.report.wording import counted

STOP_FIRST = (
    "Before --apply, stop every process that runs these threads: servers, workers and scheduled jobs. "
    "Afterwards, start only the code that they were moved to."
)


def render(run: SavedRun, folder: Path) -> Path:
    if MIGRATION_FILE not in run.manifest.files:  # It was cut short.
        return write_reports(run, folder)
    summary = run.conclusion(MIGRATION_FILE, MigrationSummary, MIGRATION_SCHEMA)
    verdict, sentence = headline(summary)
    is_in_doubt = verdict == "error" or summary.counts["unproven"]
    return audit_page.write_pages(
        run,
        folder,
        summary,
        "migration.html",
        (verdict, sentence),
        [f"{sentence}."] if is_in_doubt else [],
        groups=summary.outcome_lists,
        remarks=remarks(summary),
        questions_file=QUESTIONS_FILE,
    )


def headline(summary: MigrationSummary) -> tuple[Verdict, str]:
    fates, counts = summary.outcomes, summary.counts
    done, where = (
        fates["moved"] + fates["proven"],
        "back to the old code" if summary.undoes else "to the new code",
    )
    sentence = f"{'Moved' if summary.applied else 'Would move'} {counted(done, 'thread')} {where}"
    if not (done or fates["refused"] or fates["overtaken"]):
        sentence = "No thread needs to be moved"
    if fates["refused"]:
        sentence += f", and refused {fates['refused']:,}"
    if fates["overtaken"]:
        sentence += f". The old code went on with {counted(fates['overtaken'], 'moved thread')}"
    if counts["blocked"] or counts["unproven"]:
        return "violated", sentence
    if not any(counts.values()) and summary.undoes:
        return "error", "No thread in this database stands as that run moved it"
    if not any(counts.values()) and not summary.finished:
        return "error", "No stored thread belongs to this code"
    return "hazard" if counts["warning"] else "holds", sentence


def remarks(summary: MigrationSummary) -> list[str]:
    fates, found = summary.outcomes, audit_page.remarks(summary)
    if summary.changed_questions:
        found.append(
            f"A moved question has a new id, and LangGraph ignores an answer to the old one. "
            f"{QUESTIONS_FILE} has {counted(summary.changed_questions, 'pair')} of ids for your approval "
            "links. Never answer by an old checkpoint_id: that acts twice."
        )
    if fates["moved-earlier"] and not summary.undoes:
        found.append(
            f"An earlier run moved {counted(fates['moved-earlier'], 'thread')}, and has its own undo."
        )
    if fates["refused"]:
        mend = " Check the mapping first, and name with --effect a call that each converted value reaches."
        found.append(f"A refused thread is left as it is.{'' if summary.undoes else mend}")
    if fates["proven"]:
        found.append(f"Nothing was written. {STOP_FIRST}")
    if fates["moved"] and not summary.undoes:
        found.append(
            "After the deploy, run this without --apply: it names each thread that the old code went on with."
        )
    return found
