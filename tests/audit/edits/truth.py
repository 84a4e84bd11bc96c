"""`truth.py FOLDER`: pauses a thread for each edit, scans it, and really resumes it under both codes.

It runs in an environment that has LangGraph, and prints one JSON document. The threads are left in one
database, and FOLDER/old and FOLDER/new become projects that have a graph for each edit.
"""

import contextlib
import dataclasses
import importlib.util
import json
import logging
import pickle
import shutil
import sqlite3
import sys
from pathlib import Path

import agents  # noqa: F401
import calls  # noqa: F401
import defaults  # noqa: F401
import indirect  # noqa: F401
import kit
import shapes  # noqa: F401
import state  # noqa: F401
import structure  # noqa: F401
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from replayproof.worker.copies import databases, handover, rows
from replayproof.worker.scan.decoding import Inspector
from replayproof.worker.scan.enums import imported_members
from replayproof.worker.scan.outline import outline_of
from replayproof.worker.scan.scan import ThreadScan

if importlib.util.find_spec("langchain"):
    import middleware  # noqa: F401


def thread_of(edit):
    name = edit.build.__name__
    return {"configurable": {"thread_id": name}, "metadata": {"graph_id": name}}


def on(saver, edit, new):
    return kit.build(edit, new).copy(update={"checkpointer": saver})


def pause(edit, saver):
    kit.EVENTS.clear()
    graph = on(saver, edit, False)
    with contextlib.suppress(ConnectionError):
        graph.invoke(edit.input, thread_of(edit))
        for answer in edit.earlier_answers:
            graph.invoke(Command(resume=answer), thread_of(edit))


def questions(graph, edit):
    return [asked.value for task in graph.get_state(thread_of(edit)).tasks for asked in task.interrupts]


def resume(edit, new, saver):
    with contextlib.closing(sqlite3.connect(":memory:", check_same_thread=False)) as copy:
        saver.conn.backup(copy)
        return outcome(edit, on(SqliteSaver(copy), edit, new))


def resume_a_rehearsal_copy(edit, db):
    thread = edit.build.__name__
    copied = databases.read(str(db), rows.Undecoded(), lambda source: rows.rows_of(source, thread), db.parent)
    graph = kit.build(edit, True)
    return outcome(edit, graph.copy(update={"checkpointer": rows.saver_with(copied, JsonPlusSerializer())}))


def outcome(edit, graph):
    kit.EVENTS[:] = ["resumed"]
    try:
        shown = questions(graph, edit)
        graph.invoke(Command(resume=edit.answer or "") if shown else None, thread_of(edit))
        return repr([shown, kit.EVENTS, questions(graph, edit)])
    except Exception as error:
        return repr(error)


def judge(database, edit, inspector, new, old):
    def handed(whole):
        packed = handover.pack(database, thread, is_nested=True, whole=whole)
        return ThreadScan(handover.HandedThread(packed, inspector.serde), inspector, thread).judge(new, old)

    thread = edit.build.__name__
    try:
        return handed(whole=False)
    except handover.NotHandedOverError:
        return handed(whole=True)


def scan(edit, new, db, old=None, members=None):
    outline, inspector = outline_of(kit.build(edit, new)), Inspector(JsonPlusSerializer(), None, members)
    kit.EVENTS.clear()
    judged = databases.read(
        str(db), rows.Undecoded(), lambda source: judge(source, edit, inspector, outline, old), db.parent
    )
    assert not kit.EVENTS, "the scan ran a node"
    return list(map(dataclasses.asdict, judged.faults))


def observe(edit, saver, db):
    pause(edit, saver)
    old = pickle.loads(pickle.dumps((outline_of(kit.build(edit, False)), imported_members())))
    unchanged = scan(edit, False, db) + scan(edit, False, db, *old)
    before = resume(edit, False, saver)
    if edit.repair:
        edit.repair(on(saver, edit, True), thread_of(edit))
    return {
        "code": edit.code,
        "needs_old": edit.needs_old,
        "only_warns": edit.only_warns,
        "is_repaired": bool(edit.repair),
        "module": edit.build.__module__,
        "unchanged": unchanged,
        "alone": scan(edit, True, db),
        "with_old": scan(edit, True, db, *old),
        "before": before,
        "after": resume(edit, True, saver),
        "on_a_copy": resume_a_rehearsal_copy(edit, db),
    }


def write_projects(folder):
    modules = {name: edit.build.__module__ for name, edit in kit.EDITS.items()}
    for version in ("old", "new"):
        project = shutil.copytree(Path(__file__).parent, folder / version)
        (project / "version.py").write_text(f"NEW = {version == 'new'}\n")
        (project / "modules.json").write_text(json.dumps(modules))


if __name__ == "__main__":
    logging.disable()
    db = Path(sys.argv[1], "db.sqlite")
    write_projects(db.parent)
    with SqliteSaver.from_conn_string(str(db)) as saver:
        saver.conn.execute("PRAGMA synchronous = OFF")
        print(json.dumps({name: observe(edit, saver, db) for name, edit in kit.EDITS.items()}))
