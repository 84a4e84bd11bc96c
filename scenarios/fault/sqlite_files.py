"""What happens to a waiting run when its SQLite file is lost, damaged or cannot be written."""

import contextlib
import os
import shutil
import sqlite3
from pathlib import Path
from typing import Literal

from replayproof.story import Harm, Hazard, Lab, harms, scenario
from replayproof.story.hazards import CODE, DOCS

GRAPH = "invoice_graph.py:graph"
NEEDS = {"sqlite-file"}
INVOICE = {"number": 7}
PAID = {"number": 7, "approved": True, "paid": True}
PAGE = 4096
WRITE_VERSION = 18  # A byte of the file's header. Above 2, SQLite opens the file read-only.

EMPTY_LOOKS_NEW = Hazard(
    harm=harms.DATABASE_FILE_IS_LOST,
    cause="The saver creates a missing or empty database without a word, and a resume on an unknown thread "
    "starts the graph from the top.",
    remedy="Resume only if get_state shows the question.",
    source=f"{CODE}/checkpoint-sqlite/langgraph/checkpoint/sqlite/__init__.py",
    documented=False,
)
DAMAGE_GOES_UNNOTICED = Hazard(
    harm=Harm("corrupted", "A truncated SQLite file gives wrong values without an error"),
    cause="SQLite keeps no checksum of a page, and reads the missing end of a file as zeros.",
    remedy="After restoring or moving the file, compare its size with page_count times page_size, or its "
    "checksum with the original's. PRAGMA integrity_check does not read what a long value holds.",
    source="https://www.sqlite.org/fileformat.html#cell_payload_overflow_pages",
    documented=False,
)
LOG_HOLDS_THE_LATEST = Hazard(
    harm=Harm("lost", "A SQLite file without its -wal file loses the latest steps"),
    cause="After a kill the latest commits are only in the -wal file. Without them the database is valid, "
    "but older.",
    remedy="Copy a database with SQLite's backup API, and never touch its -wal file.",
    source="https://www.sqlite.org/wal.html#the_wal_file",
    documented=False,
)
WRITES_TO_A_DELETED_FILE = Hazard(
    harm=harms.DATABASE_FILE_IS_LOST,
    cause="A process goes on writing to a file that was deleted under it, and the data goes when it exits.",
    remedy="Keep the database out of folders that a deploy or a cleaner empties.",
    source="https://www.sqlite.org/howtocorrupt.html#unlinking_or_renaming_a_database_file_while_in_use",
    documented=False,
)
FAILED_SAVE_IS_REPORTED_LATE = Hazard(
    harm=harms.SAVED_IN_THE_BACKGROUND,
    cause="Saves run in the background, and their errors are raised only when the run ends.",
    remedy='Resume with durability="sync", which stops at the first checkpoint that fails.',
    source=f"{DOCS}/durable-execution",
    documented=False,
)


def database(lab: Lab, suffix: str = "") -> Path:
    return lab.dir / f"checkpoints.sqlite{suffix}"


def pause(lab: Lab) -> None:
    with lab.process("starter") as starter:
        lab.check("waits", starter.start(INVOICE).questions, ["Pay the invoice?"])


def backed_up(lab: Lab) -> Path:
    """Read-only, because a connection that may write folds the -wal file in when it closes."""
    backup = lab.dir / "backup.sqlite"
    with (
        contextlib.closing(sqlite3.connect(f"{database(lab).as_uri()}?mode=ro", uri=True)) as source,
        contextlib.closing(sqlite3.connect(backup)) as target,
    ):
        source.backup(target)
    return backup


def cut(lab: Lab, file: Path, missing: int, what: str) -> None:
    lab.fault(what)
    os.truncate(file, file.stat().st_size - missing)


@scenario(GRAPH, needs=NEEDS, parameters={"fault": ["deleted", "emptied"]})
def lost_file_makes_a_resume_start_over(lab: Lab, fault: str) -> None:
    """The file is deleted or emptied while the run waits. Then the approval arrives."""
    pause(lab)
    lab.fault(f"the file is {fault}")
    database(lab).unlink()
    if fault == "emptied":
        database(lab).touch()
    with lab.process("approver") as approver:
        guarded = approver.call("approve_if_waiting").value
        lab.check("remedy: a guard resumes, and reservations", [guarded, lab.effects("reserve")], [False, 1])
        approver.resume(True)
    lab.check("reservations", lab.effects("reserve"), 1, hazards=[2], because=EMPTY_LOOKS_NEW)


@scenario(GRAPH, needs=NEEDS)
def file_cut_by_a_page_is_refused(lab: Lab) -> None:
    """The file loses its last page. The resume fails before any effect."""
    pause(lab)
    cut(lab, database(lab), PAGE, "the file loses its last page")
    with lab.process("approver") as approver:
        lab.check("the resume raises", approver.resume(True, may_raise=True).raised, "DatabaseError")
    lab.check("effects", [effect.name for effect in lab.effect_log()], ["reserve"])


@scenario("invoice_graph.py:with_a_letter", needs=NEEDS)
def file_cut_within_its_last_page_goes_unnoticed(lab: Lab) -> None:
    """The file loses half a page, which held the end of a letter that waits to be sent. Nothing raises."""
    pause(lab)
    cut(lab, database(lab), PAGE // 2, "the file loses half of its last page")
    with contextlib.closing(sqlite3.connect(f"{database(lab).as_uri()}?immutable=1", uri=True)) as reader:
        (pages,) = reader.execute("PRAGMA page_count").fetchone()
    lab.check("remedy: bytes missing from its pages", pages * PAGE - database(lab).stat().st_size, PAGE // 2)
    with lab.process("approver") as approver:
        approver.resume(True, may_raise=True)
    damaged = lab.effects("send", ends_in_zeros=True)
    lab.check("damaged letters sent", damaged, 0, hazards=[1], because=DAMAGE_GOES_UNNOTICED)


@scenario(GRAPH, needs=NEEDS)
def log_cut_short_turns_back_time(lab: Lab) -> None:
    """A process is killed after paying, and its -wal file loses what was added since the question."""
    victim, log = lab.process("victim"), database(lab, "-wal")
    victim.start(INVOICE)
    at_the_question = log.stat().st_size
    lab.check("result", victim.resume(True).value, PAID)
    victim.kill()
    backup = backed_up(lab)
    cut(lab, log, log.stat().st_size - at_the_question - PAGE // 2, "the -wal file is cut short")
    with lab.process("viewer") as viewer:
        lab.check("next", viewer.state().next, [], hazards=[["review"]], because=LOG_HOLDS_THE_LATEST)
    with lab.process("on the backup", store_options={"path": backup}) as viewer:
        lab.check("remedy: state in a backup", viewer.state().values, PAID)


@scenario(GRAPH, needs=NEEDS)
def copy_without_its_log_pays_twice(lab: Lab) -> None:
    """A process is killed after paying. A plain copy of the file is back at the question; a backup is not."""
    pause(lab)
    victim = lab.process("victim")
    victim.resume(True)
    victim.kill()
    copy, backup = lab.dir / "copy.sqlite", backed_up(lab)
    lab.fault("the file is copied without its -wal")
    shutil.copyfile(database(lab), copy)
    with lab.process("on the backup", store_options={"path": backup}) as process:
        process.resume(True)
    lab.check("remedy: payments, after a resume on a backup", lab.effects("pay"), 1)
    with lab.process("on the copy", store_options={"path": copy}) as process:
        process.resume(True)
    lab.check(
        "payments, after one on the copy", lab.effects("pay"), 1, hazards=[2], because=LOG_HOLDS_THE_LATEST
    )


@scenario(GRAPH, needs=NEEDS)
def file_deleted_while_open_saves_nothing(lab: Lab) -> None:
    """The files are deleted under a running process, which then reports a successful payment."""
    elsewhere = {"path": lab.dir / "data" / "checkpoints.sqlite"}
    elsewhere["path"].parent.mkdir()
    with lab.process("server") as server, lab.process("other server", store_options=elsewhere) as other:
        server.start(INVOICE)
        other.start(INVOICE)
        lab.fault("the files are deleted while open")
        for file in lab.dir.glob("checkpoints.sqlite*"):
            file.unlink()
        lab.check("reported", server.resume(True).value, PAID)
        other.resume(True)
    with lab.process("viewer") as viewer:
        lab.check("saved", viewer.state().values, PAID, hazards=[{}], because=WRITES_TO_A_DELETED_FILE)
    with lab.process("other viewer", store_options=elsewhere) as viewer:
        lab.check("remedy: saved in a folder that was left alone", viewer.state().values, PAID)


@scenario(GRAPH, needs=NEEDS, parameters={"fault": ["read-only", "writes fail"]})
def unwritable_store_fails_only_after_paying(lab: Lab, fault: str) -> None:
    """The file is read-only, or the disk takes no more. The error comes, but does it come before paying?"""
    pause(lab)
    if fault == "read-only":  # Permissions would not stop root.
        with database(lab).open("r+b") as file:
            file.seek(WRITE_VERSION)
            file.write(b"\x03")
    approver = lab.process("approver")
    lab.check("still waits", approver.state().next, ["review"])
    if fault == "writes fail":
        approver.call("fail_every_write")
    lab.fault(f"the store: {fault}")
    if lab.has("durability"):
        raised = approver.resume(True, durability="sync", may_raise=True).raised
        lab.check(
            'remedy: error and payments under "sync"', [raised, lab.effects("pay")], ["OperationalError", 0]
        )
    lab.check("error", approver.resume(True, may_raise=True).raised, "OperationalError")
    lab.check("payments", lab.effects("pay"), 0, hazards=[1], because=FAILED_SAVE_IS_REPORTED_LATE)
    approver.kill()


@scenario(GRAPH, needs=NEEDS)
def store_locked_by_another_writer_pays_once(lab: Lab) -> None:
    """A migration holds the write lock for longer than the saver waits. The client retries."""

    def payments_with_a_retry(thread: str, durability: Literal["sync"] | None) -> int:
        before = lab.effects("pay")
        with lab.process("approver", thread=thread) as approver:
            approver.start(INVOICE)
            approver.call("wait_for_no_lock")
            with contextlib.closing(sqlite3.connect(database(lab))) as other:
                lab.fault("another writer takes the lock")
                other.execute("BEGIN IMMEDIATE")
                error = approver.resume(True, durability=durability, may_raise=True).error
            lab.check(f"{thread}: error", str(error), "OperationalError: database is locked")
        with lab.process("retry", thread=thread) as retry:
            lab.check(f"{thread}: result of the retry", retry.resume(True).value, PAID)
        return lab.effects("pay") - before

    payments = payments_with_a_retry("default", None)
    lab.check("payments", payments, 1, hazards=[2], because=FAILED_SAVE_IS_REPORTED_LATE)
    if lab.has("durability"):
        lab.check('remedy: payments under "sync"', payments_with_a_retry("sync", "sync"), 1)
