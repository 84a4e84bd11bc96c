"""Where threads stand, and what has become of those that were moved, by their rows alone."""

from __future__ import annotations

import hashlib
import json
from typing import Any, NamedTuple

from replayproof.wire.audits import Exported
from replayproof.wire.migrations import MARK, MoveMark, ReadStandings, Standing, Standings
from replayproof.worker.compat.channels import INTERRUPT, NO_TASK, RESUME
from replayproof.worker.copies.databases import OpenDatabase, among
from replayproof.worker.copies.exports import reading
from replayproof.worker.copies.rows import StoredBytes
from replayproof.worker.handlers import serves
from replayproof.worker.scan.decoding import unpacked_record
from replayproof.worker.scan.position import is_done
from replayproof.worker.session import Session


class CheckpointEntry(NamedTuple):
    namespace: str
    id: str
    parent: str | None
    metadata: Any


class WriteEntry(NamedTuple):
    namespace: str
    checkpoint: str
    task: str
    channel: str
    length: int
    version: str = ""
    """An answer replaces the one before it, and may be equal to it."""


class ThreadIndex(NamedTuple):
    """A thread's rows without their values."""

    checkpoints: list[CheckpointEntry]
    writes: list[WriteEntry]

    @classmethod
    def read(cls, database: OpenDatabase, thread_id: str) -> ThreadIndex:
        value, version = ("blob", "xmin") if database.is_postgres else ("value", "rowid")
        checkpoints = database.rows(
            "SELECT checkpoint_ns, checkpoint_id, parent_checkpoint_id, CAST(metadata AS TEXT) "
            "FROM checkpoints WHERE thread_id = ? ORDER BY 2, 1",
            (thread_id,),
        )
        writes = database.rows(
            f"SELECT checkpoint_ns, checkpoint_id, task_id, channel, COALESCE(length({value}), 0), "
            f"CAST({version} AS TEXT) FROM {database.writes_table} WHERE thread_id = ? ORDER BY 1, 2, 3, idx",
            (thread_id,),
        )
        entries = [CheckpointEntry(*row[:3], _mapping_in(row[3])) for row in checkpoints]  # type: ignore[call-arg]
        return cls(entries, list(map(WriteEntry._make, writes)))

    @property
    def stamp(self) -> str:
        return hashlib.sha256(json.dumps(self).encode()).hexdigest()

    def under(self, root: str) -> ThreadIndex:
        """A checkpoint of the top level, with its subgraphs' and with those that directly follow it."""
        checkpoints = [
            entry
            for entry in self.checkpoints
            if root in (entry.id, entry.parent, (entry.metadata.get("parents") or {}).get(""))
        ]
        ids = {entry.id for entry in checkpoints}
        return ThreadIndex(checkpoints, [write for write in self.writes if write.checkpoint in ids])

    def size(self, *, with_answers: bool) -> int:
        """It grows with all that a run stores, and survives a dump and a restore."""
        counted = (write for write in self.writes if with_answers or not _is_an_answer(write))
        return len(self.checkpoints) + sum(1 + write.length for write in counted)


@serves(ReadStandings)
def read_standings(session: Session, request: ReadStandings) -> Exported:
    def read(database: OpenDatabase) -> Exported:
        threads = request.threads
        if request.only_moved:
            query = (
                f"SELECT DISTINCT thread_id FROM checkpoints WHERE {among(threads)} AND checkpoint_ns = ''"
            )
            threads = database.column(f"{query} AND CAST(metadata AS TEXT) LIKE ?", (*threads, f"%{MARK}%"))
        return Standings(found={thread_id: standing_of(database, thread_id) for thread_id in threads})

    return reading(request.database, read)


def standing_of(database: OpenDatabase, thread_id: str) -> Standing:
    thread = ThreadIndex.read(database, thread_id)
    latest = {entry.namespace: entry.id for entry in thread.checkpoints}
    known = thread.stamp, latest, "" in latest and _has_untaken_answer(thread.under(latest[""]))
    marks = [mark for entry in thread.checkpoints if (mark := MoveMark.of(entry.metadata, entry.id))]
    if not marks:
        return Standing(*known)
    mark, reached = marks[-1], latest[""]
    parents = {entry.id: entry.parent for entry in thread.checkpoints}
    while reached > mark.checkpoint:
        reached = parents.pop(reached, None) or ""
    moved = thread.under(mark.checkpoint)
    has_gone_on = moved.size(with_answers=False) != mark.size
    steps = (entry for entry in moved.checkpoints if entry.parent == mark.checkpoint)
    resumes = [entry.id for entry in steps if mark.witness and entry.metadata.get("source") == "loop"]
    return Standing(
        *known,
        mark,
        is_on_the_move=reached == mark.checkpoint,
        has_gone_on=has_gone_on,
        source_has_gone_on=thread.under(mark.source).size(with_answers=True) > mark.source_size,
        was_passed_over=_skipped_a_question(moved) if has_gone_on else any(map(_is_an_answer, moved.writes)),
        was_misread=any(_lacks(database, thread_id, resume, mark.witness) for resume in resumes),
    )


def _lacks(database: OpenDatabase, thread_id: str, checkpoint_id: str, channel: str) -> bool:
    """True if the code whose resume made that checkpoint has no such channel. Encryption hides that."""
    where = {"thread_id": thread_id, "checkpoint_ns": "", "checkpoint_id": checkpoint_id}
    checkpoint = database.saver.get_tuple({"configurable": where}).checkpoint
    if isinstance(checkpoint, StoredBytes):
        if checkpoint.type != "msgpack":
            return False
        checkpoint = unpacked_record(checkpoint.data, lambda code, data: None)
    return channel not in checkpoint["versions_seen"].get(INTERRUPT, [channel])


def _has_untaken_answer(step: ThreadIndex) -> bool:
    """A task notes the answers that it took. With `durability="exit"`, only a later question shows it."""
    answers = {write.task == NO_TASK for write in step.writes if write.channel == RESUME}
    asked = {(write.namespace, write.checkpoint) for write in step.writes if write.channel == INTERRUPT}
    return answers == {True} and len(asked) == len(dict(asked))


def _skipped_a_question(step: ThreadIndex) -> bool:
    """True if a node has ended, although its subgraph still stands at a question."""
    done = {write.task for write in step.writes if is_done([(write.channel, None)])}
    last = {entry.namespace: entry.id for entry in step.checkpoints}
    return any(
        write.channel == INTERRUPT
        and write.task not in done
        and write.checkpoint == last[write.namespace]
        and any(task in write.namespace for task in done)
        for write in step.writes
    )


def _is_an_answer(write: WriteEntry) -> bool:
    return (write.task, write.channel) == (NO_TASK, RESUME)


def _mapping_in(text: str | None) -> Any:
    """The scan tells of a thread whose metadata is damaged."""
    try:
        return dict(json.loads(text or "{}"))
    except (TypeError, ValueError):
        return {}
