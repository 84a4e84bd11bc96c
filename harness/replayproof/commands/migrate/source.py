"""The threads that a migration looks at: those that an audit would, and those that were moved before."""

from replayproof.apps.code_versions import CodeVersion
from replayproof.apps.database_reader import DatabaseReader
from replayproof.commands.audit.scanners import Scanners
from replayproof.commands.migrate.movers import Movers
from replayproof.judging.checkers.deploys.scanned import Scanned
from replayproof.wire.migrations import MoveMark, ReadStandings, Standing


class MigrationSource:
    def __init__(self, scanners: Scanners, movers: Movers, reader: DatabaseReader, new: CodeVersion) -> None:
        self.first_move: str | None = None
        """When this migration was first applied. From then on, the new code may have stored threads."""
        self._scanners, self._movers, self._reader, self._new = scanners, movers, reader, new
        self._marks: dict[str, MoveMark] = {}
        """Of the latest page."""

    def standings(self, ids: list[str], *, only_moved: bool = False) -> dict[str, Standing]:
        if not ids:
            return {}
        return self._reader.read(
            self._new.database, lambda access: ReadStandings(access, ids, only_moved)
        ).found

    def ids(self, after: str | None) -> list[str]:
        ids, undone = self._scanners.ids(after), self._reader.without_run
        self._marks = {
            thread_id: mark
            for thread_id, standing in self.standings(ids, only_moved=True).items()
            if (mark := standing.mark) and (self._movers.have_made(mark) or mark.run == undone)
        }
        times = [self.first_move, *(mark.at for mark in self._marks.values())]
        self.first_move = min(filter(None, times), default=None)
        return ids

    def judge(self, ids: list[str]) -> list[Scanned]:
        if self._reader.without_run:
            ids = [thread_id for thread_id in ids if thread_id in self._marks]
        return [
            self._kept(thread) if thread.thread_id in self._marks else thread
            for thread in self._scanners.judge(ids)
        ]

    def _kept(self, thread: Scanned) -> Scanned:
        """What has become of a moved thread is told although it has finished, or the code cannot place it."""
        if state := {"left-out": "finished", "elsewhere": "stopped"}.get(thread.state):
            return thread._replace(state=state, graph=self._new.app.project.name, author="new")
        return thread
