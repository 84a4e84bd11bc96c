"""For each edit: pause a thread, scan it, then really resume it under the old code and the new.

Run with the interpreter of an environment that has LangGraph. Prints one JSON document.
"""

import contextlib
import importlib.util
import json
import logging
import pickle
import shutil
import sys
from pathlib import Path

import agents  # noqa: F401
import calls  # noqa: F401
import defaults  # noqa: F401
import kit
import shapes  # noqa: F401
import state  # noqa: F401
import structure  # noqa: F401
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

from replayproof.worker.copies import databases, handover
from replayproof.worker.copies import rows as copies
from replayproof.worker.scan.decoding import Inspector
from replayproof.worker.scan.enums import imported_members
from replayproof.worker.scan.outline import outline_of
from replayproof.worker.scan.scan import ThreadScan

if importlib.util.find_spec("langchain"):
    import middleware  # noqa: F401

THREAD = {"configurable": {"thread_id": "t"}}


def build(edit, new):
    kit.forget_classes()
    graph = edit.build(new)
    return graph.compile() if hasattr(graph, "compile") else graph


@contextlib.contextmanager
def opened(edit, new, path):
    with SqliteSaver.from_conn_string(str(path)) as saver:
        saver.conn.execute("PRAGMA synchronous = OFF")
        yield build(edit, new).copy(update={"checkpointer": saver})


def pause(edit, path):
    kit.EVENTS.clear()
    with opened(edit, False, path) as graph, contextlib.suppress(ConnectionError):
        graph.invoke(edit.input, THREAD)
        for answer in edit.earlier_answers:
            graph.invoke(Command(resume=answer), THREAD)


def questions(graph):
    return [asked.value for task in graph.get_state(THREAD).tasks for asked in task.interrupts]


def resume(edit, new, path):
    with opened(edit, new, shutil.copy(path, f"{path}.{new}")) as graph:
        return outcome(edit, graph)


def resume_a_rehearsal_copy(edit, path):
    rows = databases.read(str(path), copies.Undecoded(), lambda db: copies.rows_of(db, "t"), path.parent)
    graph = build(edit, True)
    return outcome(edit, graph.copy(update={"checkpointer": copies.saver_with(rows, JsonPlusSerializer())}))


def outcome(edit, graph):
    kit.EVENTS[:] = ["resumed"]
    try:
        shown = questions(graph)
        graph.invoke(Command(resume=edit.answer or "") if shown else None, THREAD)
        return repr([shown, kit.EVENTS, questions(graph)])
    except Exception as error:
        return repr(error)


def judge(database, inspector, new, old):
    def handed(whole):
        packed = handover.pack(database, "t", is_nested=True, whole=whole)
        return ThreadScan(handover.HandedThread(packed, inspector.serde), inspector, "t").judge(new, old)

    try:
        return handed(whole=False)
    except handover.NotHandedOverError:
        return handed(whole=True)


def scan(edit, new, path, old=None, members=None):
    outline, inspector = outline_of(build(edit, new)), Inspector(JsonPlusSerializer(), None, members)
    kit.EVENTS.clear()
    judged = databases.read(
        str(path), copies.Undecoded(), lambda db: judge(db, inspector, outline, old), path.parent
    )
    assert not kit.EVENTS, "the scan ran a node"
    return [(status, code.partition("/")[0], detail) for status, code, detail in judged.reasons]


def observe(edit, path):
    pause(edit, path)
    old = pickle.loads(pickle.dumps((outline_of(build(edit, False)), imported_members())))
    seen = {
        "unchanged": scan(edit, False, path) + scan(edit, False, path, *old),
        "before": resume(edit, False, path),
    }
    if edit.repair:
        with opened(edit, True, path) as graph:
            edit.repair(graph, THREAD)
    return seen | {
        "code": edit.code,
        "needs_old": edit.needs_old,
        "only_warns": edit.only_warns,
        "alone": scan(edit, True, path),
        "with_old": scan(edit, True, path, *old),
        "after": resume(edit, True, path),
        "on_a_copy": resume_a_rehearsal_copy(edit, path),
    }


if __name__ == "__main__":
    logging.disable()
    print(json.dumps({name: observe(edit, Path(sys.argv[1], name)) for name, edit in kit.EDITS.items()}))
