"""What the scan says of one stored thread."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from replayproof.judging.faults import Fault
from replayproof.wire.messages import pack, unpack

ThreadKind = tuple[tuple[str | None, bool], str, tuple[str, ...], tuple[tuple[str, str], ...], int]


class Scanned(NamedTuple):
    thread_id: str
    state: str
    """`waiting`, `failed`, `stopped` (at a breakpoint, or cut off), `finished` or `unreadable`.

    One that was not judged is `left-out` if it has finished, and `elsewhere` if it is another graph's.
    """
    at: list[str]
    faults: list[Fault]
    question: int = 0
    """The same for threads whose open questions look alike, so that a sample can cover each sort."""
    needs: Sequence[str] = ()
    """Nodes ahead of it that a new thread cannot reach."""
    graph_id: str | None = None
    owners: Sequence[int] = ()
    """Places in the roster of the graphs that it may belong to."""
    ahead: Sequence[str] = ()
    """Nodes that it may yet run. Only a rehearsal is told."""
    graph: str | None = None
    """The name of the project that it was judged against. `None` if its graph is gone or unknown."""
    author: str = ""
    """`old` or `new`, if its names or a migration tell. The new code's are judged without the old code."""
    is_migrated: bool = False
    """It stands where `migrate` put it for this very code. Its input and its question are in the old form."""

    @property
    def is_finished(self) -> bool:
        return self.state == "finished"

    @property
    def is_jammed(self) -> bool:
        return any(fault.code == "jammed-already" for fault in self.faults)

    @property
    def sure_blocks(self) -> list[Fault]:
        """No rehearsal overrules these."""
        return [
            fault for fault in self.faults if fault.verdict == "violated" and not fault.facts.get("is_guess")
        ]

    @property
    def kind(self) -> ThreadKind:
        causes = tuple((fault.code, fault.how) for fault in self.faults)
        return (self.graph, self.author == "new"), self.state, tuple(self.at), causes, self.question


def packed(threads: list[Scanned]) -> bytes:
    return pack({"threads": threads})


def unpacked(line: bytes) -> list[Scanned]:
    return list(map(Scanned._make, unpack(line)["threads"]))
