"""Drives the scan page by page, keeping the pages on disk and a sample of each kind in memory."""

import bisect
import fnmatch
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

from replayproof.apps.database import Database
from replayproof.commands.audit.lists import numbered_lists
from replayproof.errors import HarnessError, InputError
from replayproof.judging.checkers.deploys.scanned import Scanned, ThreadKind, packed, unpacked
from replayproof.model.digests import sha256
from replayproof.model.manifest import Shard
from replayproof.runner.meter import Meter

MOST_KINDS = 50


class ThreadSource(Protocol):
    def ids(self, after: str | None) -> list[str]: ...
    def judge(self, ids: list[str]) -> list[Scanned]: ...


class Scan:
    def __init__(self, database: Database, scratch: Path, sample_size: int, shard: Shard | None) -> None:
        self.apart = numbered_lists(scratch, "apart")
        self.finished = 0
        self.states: set[str] = set()
        """Of the threads that were judged."""
        self.authors: set[str] = set()
        """Likewise."""
        self._shard = shard
        self.left_out = 0
        """Threads of the kinds that came after the first `MOST_KINDS`."""
        self._database, self._spool, self._sample_size = database, scratch / "pages", sample_size
        self._samples: dict[ThreadKind, list[tuple[str, Scanned]]] = {}

    def run(self, source: ThreadSource, patterns: list[str], progress: Callable[[str], None]) -> None:
        total = done = 0
        with self._spool.open("wb") as spool, Meter(progress, "threads scanned") as meter:
            due = self._count(source, patterns, progress) if meter.is_drawn else None
            meter.show(0, due)
            for chosen in _pages_of_ids(source, patterns):
                ours = list(filter(self._is_ours, chosen))
                spool.write(packed(self._take(source.judge(ours))))
                total, done = total + len(chosen), done + len(ours)
                meter.show(done, due)
        if not total and patterns:
            raise InputError(f"--thread: no thread in {self._database.name} matches {', '.join(patterns)}.")
        if not total:
            raise HarnessError(
                f"--db: {self._database.name} has LangGraph's tables but no thread. Is it the right one?"
            )

    def pages(self) -> Iterator[list[Scanned]]:
        with self._spool.open("rb") as spool:
            yield from map(unpacked, spool)

    def sample(self) -> list[Scanned]:
        return [thread for members in self._samples.values() for _, thread in members]

    def _count(self, source: ThreadSource, patterns: list[str], progress: Callable[[str], None]) -> int:
        """Page by page, since one COUNT over a large table could outlast the timeout."""
        count = 0
        with Meter(progress, "threads found") as meter:
            for chosen in _pages_of_ids(source, patterns):
                count += sum(map(self._is_ours, chosen))
                meter.show(count)
        return count

    def _is_ours(self, thread_id: str) -> bool:
        """By the id alone, so that shards agree although the app adds threads between their starts."""
        shard = self._shard
        return shard is None or int(sha256(thread_id.encode())[:8], 16) % shard.total == shard.index - 1

    def _take(self, page: list[Scanned]) -> list[Scanned]:
        """Those that were judged."""
        judged = []
        for thread in page:
            self.finished += thread.state in ("finished", "left-out")
            if thread.state == "elsewhere":
                self.apart.add(thread.graph_id, thread.thread_id)
            elif thread.state != "left-out":
                judged.append(thread)
                self.states.add(thread.state)
                self.authors.add(thread.author)
                if self._sample_size and thread.state != "unreadable":
                    self._offer(thread)
        return judged

    def _offer(self, thread: Scanned) -> None:
        if thread.kind not in self._samples and len(self._samples) >= MOST_KINDS:
            self.left_out += 1
            return
        # By hash, so that the sample is spread over the ids and is the same on every run.
        members = self._samples.setdefault(thread.kind, [])
        bisect.insort(members, (sha256(thread.thread_id.encode()), thread), key=lambda member: member[0])
        del members[self._sample_size :]


def _pages_of_ids(source: ThreadSource, patterns: list[str]) -> Iterator[list[str]]:
    after = None
    while ids := source.ids(after):
        after = ids[-1]
        yield [thread_id for thread_id in ids if not patterns or _matches(thread_id, patterns)]


def _matches(thread_id: str, patterns: list[str]) -> bool:
    return thread_id in patterns or any(fnmatch.fnmatchcase(thread_id, pattern) for pattern in patterns)
