"""The plays of each finding's first thread, kept on disk until the findings are known."""

import os
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path

from msgspec.structs import replace

from replayproof.apps import saved_history
from replayproof.commands.audit.findings import MOST_CAUSES
from replayproof.commands.audit.references import ThreadPlays
from replayproof.model.audit import AuditFinding
from replayproof.plays.history import History
from replayproof.receipts import RunFolder
from replayproof.report.check.saved_plays import history_file
from replayproof.report.check.steps import steps_of

_MOST_BYTES, _MOST_STEPS = 2**19, 20


class FirstHistories:
    def __init__(self, scratch: Path, secrets: Sequence[str], *, show_values: bool) -> None:
        self._folder = Path(tempfile.mkdtemp(dir=scratch))
        self._secrets, self._show_values = secrets, show_values
        # It is never saved, so nobody can find a stored amount or address by hashing likely ones.
        self._salt = os.urandom(16)
        self._kept: dict[str, tuple[str, list[str]]] = {}
        """By finding: the thread, and the steps of the new code's play."""
        self._keeping = threading.Lock()

    def offer(self, finding: str, thread_id: str, plays: ThreadPlays, *, is_finished: bool) -> None:
        """Batches end in any order, so a thread with an earlier id replaces the one that is kept."""
        with self._keeping:
            kept = self._kept.get(finding)
            if (kept[0] <= thread_id) if kept else len(self._kept) >= 2 * MOST_CAUSES:
                return
            histories = plays.histories()
            encoded = [
                saved_history.encoded(
                    name,
                    plays.way.plan("new", is_finished=is_finished),
                    History(history.exchanges),
                    self._secrets,
                    show_values=self._show_values,
                    salt=self._salt,
                )
                for name, history in histories.items()
            ]
            content = saved_history.joined([play for play in encoded if len(play) <= _MOST_BYTES])
            (self._folder / finding).write_bytes(content)
            self._kept[finding] = thread_id, steps_of(histories["new"])[:_MOST_STEPS]

    def saved(self, folder: RunFolder, finding: AuditFinding) -> AuditFinding:
        """Adds the finding's histories to the run, and returns the finding with its place there."""
        if finding.id not in self._kept:
            return finding
        thread_id, steps = self._kept[finding.id]
        folder.add_file(history_file(finding.id), (self._folder / finding.id).read_bytes())
        return replace(finding, thread_id=thread_id, steps=tuple(steps), history=history_file(finding.id))
