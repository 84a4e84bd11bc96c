"""Drives the scan page by page, keeping the pages on disk and a sample of each kind in memory."""

import bisect
import fnmatch
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Protocol

import msgspec
from msgspec import Struct

from replayproof.apps.database import Database
from replayproof.commands.audit.causes import Tally
from replayproof.commands.audit.lists import ThreadLists
from replayproof.errors import HarnessError, InputError
from replayproof.model.audit import Reason, Status, Thread, status_of
from replayproof.model.digests import sha256
from replayproof.model.manifest import Shard
from replayproof.runner.meter import Meter

MOST_KINDS = 50
_DOUBTS = ("question-uncertain", "question-removed/unseen", "subgraph-unseen", "old-format")

Kind = tuple[str | None, str, tuple[str, ...], tuple[str, ...], int]


class Scanned(Struct, array_like=True, gc=False):
    thread_id: str
    state: str
    at: list[str]
    reasons: list[tuple[Status, str, str]]
    """A code may end with `/topic`."""
    question: int = 0
    needs: list[str] = []
    """Nodes ahead of it that a new thread cannot reach."""
    graph_id: str | None = None
    """As stored."""
    owners: list[int] = []
    """Places in the roster of the graphs that it may belong to."""
    ahead: list[str] = []
    """Nodes that it may yet run."""
    graph: str | None = None
    """The name of the project that it was judged against. `None` if its graph is gone or unknown."""

    @property
    def is_finished(self) -> bool:
        return self.state == "finished"

    @property
    def is_jammed(self) -> bool:
        return any(code == "jammed-already" for _, code, _ in self.reasons)

    @property
    def kind(self) -> Kind:
        codes = tuple(code for _, code, _ in self.reasons)
        return self.graph, self.state, tuple(self.at), codes, self.question

    def without_doubts(self) -> "Scanned":
        """What the scan could not see, a rehearsal has settled."""
        sure = [each for each in self.reasons if not each[1].startswith(_DOUBTS)]
        return msgspec.structs.replace(self, reasons=sure)

    def as_thread(self, further: list[Reason], rehearsed: bool = False) -> Thread:
        if not self.reasons and not further:
            return Thread(self.thread_id, "ok", [], self.state, self.at, rehearsed, self.graph)
        own = ((status, *code.partition("/")[::2], detail) for status, code, detail in self.reasons)
        reasons = [*(Reason(code, detail, status, topic) for status, code, topic, detail in own), *further]
        return Thread(self.thread_id, status_of(reasons), reasons, self.state, self.at, rehearsed, self.graph)


class ThreadSource(Protocol):
    def ids(self, after: str | None) -> list[str]: ...
    def judge(self, ids: list[str]) -> list[Scanned]: ...


class Scan:
    def __init__(self, database: Database, scratch: Path, sample_size: int, shard: Shard | None) -> None:
        self.tally = Tally(scratch)
        self.apart: ThreadLists[str | None] = ThreadLists(scratch, lambda _: "apart")
        self.finished = 0
        self.states: set[str] = set()
        """Of the threads that were judged."""
        self._shard = shard
        self.left_out = 0
        """Threads of the kinds that came after the first `MOST_KINDS`."""
        self._database, self._spool, self._sample_size = database, scratch / "pages", sample_size
        self._samples: dict[Kind, list[tuple[str, Scanned]]] = {}

    def run(self, source: ThreadSource, patterns: list[str], progress: Callable[[str], None]) -> None:
        total = done = 0
        with self._spool.open("wb") as spool, Meter(progress, "threads scanned") as meter:
            due = self._count(source, patterns, progress) if meter.is_drawn else None
            meter.show(0, due)
            for chosen in _pages_of_ids(source, patterns):
                ours = list(filter(self._is_ours, chosen))
                spool.write(msgspec.json.encode(self._take(source.judge(ours))) + b"\n")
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
            for line in spool:
                yield msgspec.json.decode(line, type=list[Scanned])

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
                if self._sample_size and thread.state != "unreadable":
                    self._offer(thread)
        self.tally.add(each.as_thread([]) for each in judged)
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
        yield [each for each in ids if not patterns or _matches(each, patterns)]


def _matches(thread_id: str, patterns: list[str]) -> bool:
    return thread_id in patterns or any(fnmatch.fnmatchcase(thread_id, each) for each in patterns)
