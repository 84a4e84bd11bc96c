"""A file beside a case's folder, through which its processes and their supervisors tell what happened.

It outlasts a process that is killed. Each line is a JSON list, appended in one write.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any, NamedTuple

from replayproof.confinement.refusals import Refusal


class Entry(NamedTuple):
    worker: int
    """The process from which the one that it is about descends."""
    thread: int
    kind: str
    """`began`, `refused`, `resolved`, `store dials` or `store dialled`."""
    detail: Any


class CaseLog:
    def __init__(self, case: str, worker: int = 0) -> None:
        """With no `worker`, it is read for all of them."""
        self.path, self.worker = f"{case}.log", worker
        self._descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)

    def add(self, thread: int, kind: str, detail: Any = None) -> None:
        os.write(self._descriptor, json.dumps([self.worker, thread, kind, detail]).encode() + b"\n")

    def size(self) -> int:
        return os.fstat(self._descriptor).st_size

    def read(self, start: int) -> tuple[list[Entry], int]:
        """The entries from that byte on, and the byte at which the next will start."""
        text = os.pread(self._descriptor, self.size() - start, start)
        whole = text[: text.rfind(b"\n") + 1]
        return [Entry(*json.loads(line)) for line in dict.fromkeys(whole.splitlines())], start + len(whole)

    def refusals(self, start: int = 0, on: Callable[[int], bool] = lambda thread: True) -> list[Refusal]:
        """Those of this worker, on the threads that `on` accepts."""
        entries = (entry for entry in self.read(start)[0] if self.worker in (0, entry.worker))
        found = (
            Refusal(entry.detail[0], entry.detail[1])
            for entry in entries
            if entry.kind == "refused" and on(entry.thread)
        )
        return list(dict.fromkeys(found))

    def refuse(self, thread: int, refusal: Refusal) -> None:
        self.add(thread, "refused", [refusal.kind, refusal.target])

    def close(self) -> None:
        os.close(self._descriptor)
