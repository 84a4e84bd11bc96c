"""Moving threads in the test's own process, with the worker's code and a real database."""

import copy
import dataclasses
import secrets

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from replayproof.wire.migrations import MARK, MoveMark, Renames
from replayproof.worker.copies import databases, rows
from replayproof.worker.moves.appending import append
from replayproof.worker.moves.mover import ThreadMover
from replayproof.worker.moves.sealing import Opener, Sealer
from replayproof.worker.moves.standings import standing_of
from replayproof.worker.moves.translating import LoadedMapping
from replayproof.worker.scan.outline import outline_of


def config_of(thread):
    return {"configurable": {"thread_id": thread}, "recursion_limit": 100}


def all_rows(address):
    def read(database):
        tables = [
            "checkpoints",
            database.writes_table,
            *(["checkpoint_blobs"] if database.is_postgres else []),
        ]
        return {repr((table, row)) for table in tables for row in database.rows(f"SELECT * FROM {table}", ())}

    return databases.read(str(address), rows.Undecoded(), read)


@dataclasses.dataclass
class Planned:
    address: str
    rows: list
    stamp: str

    @property
    def mark(self):
        return self.rows[0].metadata[MARK]

    def apply(self, through=lambda database: database):
        return databases.write(
            self.address, lambda database: append(through(database), self.rows, self.stamp)
        )


@dataclasses.dataclass
class Threads:
    address: str
    saver: object

    def serving(self, graph):
        graph = graph.compile() if hasattr(graph, "compile") else copy.copy(graph)
        graph.checkpointer = self.saver
        return graph

    def standing(self, thread="t"):
        return self._read(lambda database: standing_of(database, thread))

    def rows(self, thread="t", before=""):
        def read(database):
            return rows.rows_of(database._replace(saver=rows.BeforeMoves(database.saver, before)), thread)

        return self._read(read)

    def plan(self, old, new, thread="t", *, nodes=None, keys=None, values=None, defaults=None, undoes=""):
        standing, serde = self.standing(thread), JsonPlusSerializer()
        mapping = LoadedMapping(
            Renames(nodes or {}, keys or {}), values or {}, defaults or {}, Sealer(serde), Opener(serde)
        )
        mark = MoveMark(secrets.token_hex(8), "", "", "", "", undoes)
        outlines = (outline_of(self.serving(graph)) for graph in (old, new))
        moved = ThreadMover(self.rows(thread, undoes), mapping, standing.latest).move(*outlines, mark)
        return Planned(self.address, moved, standing.stamp)

    def move(self, old, new, thread="t", **mapping):
        """Returns the mark."""
        planned, before = self.plan(old, new, thread, **mapping), all_rows(self.address)
        assert planned.apply()
        assert before < all_rows(self.address)
        return planned.mark

    def _read(self, work):
        return databases.read(self.address, rows.Undecoded(), work)
