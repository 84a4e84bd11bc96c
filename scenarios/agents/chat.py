"""A chat whose user does not wait for a tool."""

from typing import Any

from replayproof.story import Harm, Hazard, Lab, scenario
from replayproof.story.hazards import DOCS

# LangGraph 0.4.10 admits a langgraph-prebuilt whose agent passes `input_schema`, which it does not take.
NEEDS = {"interrupt", "tool-node", "node-input-schema"}

TOOL_CALL_HAS_NO_RESULT = Hazard(
    harm=Harm("stuck", "A tool call that is left unanswered breaks every later turn"),
    cause="The model's tool call is saved, and its result never comes. The agent refuses such a history, "
    "so every later turn of the thread raises.",
    remedy="Before the next turn, add a ToolMessage for each tool call that has none.",
    source=f"{DOCS}/errors/INVALID_CHAT_HISTORY",
    documented=True,
)


def saying(text: str) -> dict[str, Any]:
    return {"messages": [{"role": "user", "content": text}]}


@scenario("chat_graph.py:graph", needs=NEEDS, parameters={"left_at": ["question", "stream"]})
def chat_goes_on_after_an_unanswered_tool_call(lab: Lab, left_at: str) -> None:
    """The user types over a tool's question, or drops the stream before the tool. Two more turns follow."""
    with lab.process("app") as app:
        if left_at == "question":
            lab.check("questions", app.start(saying("report")).questions, ["Run it?"])
        else:
            app.call("read_until_the_tool_call", saying("report"))
        raised = [app.start(saying("hello"), may_raise=True).raised for _ in range(2)]
        jammed = [["ValueError", "ValueError"]]
        lab.check("later turns raise", raised, [None, None], hazards=jammed, because=TOOL_CALL_HAS_NO_RESULT)
        app.call("close_open_calls")
        app.start(saying("hello"))
        lab.check("remedy: the call gets a result", app.call("last_reply").value, "Hello.")
