"""Drives the scan page by page, keeping the pages on disk and a sample for the rehearsal in memory."""

import bisect
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from replayproof.commands.audit.causes import Tally
from replayproof.commands.audit.database import Database
from replayproof.errors import HarnessError, InputError
from replayproof.model.audit import Reason, Status, Thread, status_of
from replayproof.model.digests import sha256
from replayproof.story import Process
from replayproof.wire.audits import ScanPage

_PROGRESS_SECONDS = 2.0
MOST_KINDS = 50

Kind = tuple[str, tuple[str, ...], tuple[str, ...], int]


class Scanned(Struct, array_like=True):
    thread_id: str
    state: str
    at: list[str]
    reasons: list[tuple[Status, str, str]]
    question: int

    @property
    def kind(self) -> Kind:
        return self.state, tuple(self.at), tuple(code for _, code, _ in self.reasons), self.question

    def as_thread(self, further: list[Reason], rehearsed: bool = False) -> Thread:
        reasons = [*(Reason(code, detail, status) for status, code, detail in self.reasons), *further]
        return Thread(self.thread_id, status_of(reasons), reasons, self.state, self.at, rehearsed)


class _Page(Struct):
    threads: list[Scanned] = []
    scanned: int = 0
    last: str | None = None
    unreadable: str | None = None


class Scan:
    def __init__(self, database: Database, spool: Path, sample_size: int) -> None:
        self.tally = Tally()
        self.finished = 0
        self.left_out = 0
        """Threads of the kinds that came after the first `MOST_KINDS`."""
        self._database, self._spool, self._sample_size = database, spool, sample_size
        self._samples: dict[Kind, list[tuple[str, Scanned]]] = {}

    def run(self, process: Process, patterns: list[str], progress: Callable[[str], None]) -> None:
        after, total, reported = None, 0, time.monotonic()
        with self._spool.open("w") as spool:
            while True:
                text = process.request(ScanPage(after, patterns))
                page = msgspec.json.decode(text, type=_Page)
                refuse_unreadable(self._database, page.unreadable)
                print(text, file=spool)
                self._take(page)
                total += page.scanned
                if (after := page.last) is None:
                    break
                if time.monotonic() - reported > _PROGRESS_SECONDS:
                    reported = time.monotonic()
                    progress(f"{total:,} threads scanned")
        if not total and patterns:
            raise InputError(f"--thread: no thread in {self._database.name} matches {', '.join(patterns)}.")
        if not total:
            raise HarnessError(
                f"--db: {self._database.name} has LangGraph's tables but no thread. Is it the right one?"
            )

    def pages(self) -> Iterator[list[Scanned]]:
        with self._spool.open() as spool:
            for line in spool:
                yield msgspec.json.decode(line, type=_Page).threads

    def sample(self) -> list[Scanned]:
        return [thread for members in self._samples.values() for _, thread in members]

    def _take(self, page: _Page) -> None:
        self.finished += page.scanned - len(page.threads)
        self.tally.add(each.as_thread([]) for each in page.threads)
        for thread in page.threads:
            if self._sample_size and thread.state != "unreadable":
                self._offer(thread)

    def _offer(self, thread: Scanned) -> None:
        if thread.kind not in self._samples and len(self._samples) >= MOST_KINDS:
            self.left_out += 1
            return
        # By hash, so that the sample is spread over the ids and is the same on every run.
        members = self._samples.setdefault(thread.kind, [])
        bisect.insort(members, (sha256(thread.thread_id.encode()), thread), key=lambda member: member[0])
        del members[self._sample_size :]


def refuse_unreadable(database: Database, why: Any) -> None:
    if why:
        for secret in database.secrets:
            why = why.replace(secret, "<secret>")
        raise InputError(f"--db: {database.name} cannot be audited: {why}.")
