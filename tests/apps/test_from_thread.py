import shutil

import msgspec
import pytest

from replayproof.apps.models.threads import from_thread
from replayproof.errors import InputError
from support import write

APP = """
    from langchain_core.messages import AIMessage, ToolMessage
    from langgraph.graph import START, MessagesState, StateGraph
    from langgraph.types import interrupt


    def model(state):
        return {"messages": [AIMessage("", tool_calls=[{"name": "pay", "args": {"cents": 7}, "id": "1"}])]}


    def review(state):
        return {"messages": [ToolMessage(f"{interrupt('Pay?')} {interrupt('Sure?')}", tool_call_id="1")]}


    def close(state):
        return {"messages": [AIMessage("Paid.")]}


    inner = StateGraph(MessagesState).add_node(review).add_edge(START, "review").compile()
    graph = StateGraph(MessagesState).add_sequence([model, ("review", inner), close]).add_edge(START, "model")
"""
INPUT = {"messages": [{"role": "user", "content": "Pay 7"}]}


def test_a_stored_thread_gives_the_input_the_replies_and_the_answers(opened, tmp_path):
    graph, database = f"{write(tmp_path, {'app.py': APP})}/app.py:graph", tmp_path / "threads.db"
    with opened(graph) as run:
        with run.app.process(run.lab, "app", thread="t") as process:
            process.start(INPUT)
            process.resume({"ok": True})
            process.resume("yes")
        shutil.copy(next(run.lab.dir.glob("*.sqlite")), database)
    before = database.read_bytes()
    with opened(graph, from_thread="t", db=str(database)) as run:
        settings = from_thread(run.app, run.lab).settings
    assert (settings.options.input, settings.options.answers) == (INPUT, [{"ok": True}, "yes"])
    assert {
        (each.when.step, each.content, msgspec.json.encode(each.tool_calls)) for each in settings.replies
    } == {
        (0, "", b'[{"name":"pay","args":{"cents":7}}]'),
        (1, "Paid.", b"[]"),
    }
    with (
        opened(graph, from_thread="u", db=str(database)) as run,
        pytest.raises(InputError, match="no such thread"),
    ):
        from_thread(run.app, run.lab)
    assert database.read_bytes() == before
