"""Scans each edit's old graph, unchanged, after every save of a run: wherever a kill could cut it off.

Run like truth.py. Prints the number of cuts, and what the scan had to say against any.
"""

import contextlib
import json
import logging
import sqlite3

import kit
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command
from truth import judge, questions, thread_of

from replayproof.worker.copies.databases import OpenDatabase
from replayproof.worker.copies.rows import Undecoded
from replayproof.worker.scan.decoding import Inspector
from replayproof.worker.scan.outline import outline_of


class Snapshots(SqliteSaver):
    def __init__(self):
        super().__init__(sqlite3.connect(":memory:", check_same_thread=False))
        self.taken = []

    @contextlib.contextmanager
    def cursor(self, transaction=True):
        with super().cursor(transaction) as cursor:
            yield cursor
            if transaction:
                self.conn.commit()
                self.taken.append(self.conn.serialize())


def cuts_of(edit, graph):
    saver = Snapshots()
    graph = graph.copy(update={"checkpointer": saver})
    kit.EVENTS[:] = ["running"]
    graph.invoke(edit.input, thread_of(edit))
    for answer in (*edit.earlier_answers, edit.answer or ""):
        graph.invoke(Command(resume=answer) if questions(graph, edit) else None, thread_of(edit))
    for content in saver.taken:
        with contextlib.closing(sqlite3.connect(":memory:", check_same_thread=False)) as connection:
            connection.deserialize(content)
            if connection.execute("SELECT 1 FROM checkpoints WHERE checkpoint_ns = ''").fetchone():
                yield connection


def objections(edit, graph, outline, connection):
    def rows(query, parameters):
        return connection.execute(query, parameters).fetchall()

    inspector = Inspector(JsonPlusSerializer())
    saver = SqliteSaver(connection, serde=Undecoded())
    judged = judge(
        OpenDatabase(saver, rows, (), "SELECT name FROM pragma_table_info(?)"),
        edit,
        inspector,
        outline,
        outline,
    )
    if judged is None:
        tasks = graph.copy(update={"checkpointer": SqliteSaver(connection)}).get_state(thread_of(edit)).tasks
        return ["taken for finished"] if tasks else []
    return [fault.code for fault in judged.faults]


if __name__ == "__main__":
    logging.disable()
    found = []
    for name, edit in kit.EDITS.items():
        graph = kit.build(edit, False)
        outline = outline_of(graph)
        found += [(name, objections(edit, graph, outline, cut)) for cut in cuts_of(edit, graph)]
    print(json.dumps({"cuts": len(found), "objections": [(name, codes) for name, codes in found if codes]}))
