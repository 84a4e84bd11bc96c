"""Tools that call `interrupt()` inside a `ToolNode`."""

from typing import Any

from replayproof.story import Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import ISSUES

NEEDS = {"interrupt", "tool-node"}

ANSWERS_GO_BY_ARRIVAL = Hazard(
    harm=harms.ANSWER_GOES_ASTRAY,
    cause="The tools of one ToolNode share a task, and a task's answers go to its interrupt() calls in the "
    "order in which those arrive. If another tool is quicker on resume, it takes the answer.",
    remedy="Give each tool call a task of its own with Send, and answer by id.",
    source=f"{ISSUES}/6533",
    documented=False,
)
WRAPPER_CATCHES_THE_PAUSE = Hazard(
    harm=harms.PAUSE_IS_CAUGHT,
    cause="With wrap_tool_call and handle_tool_errors=True, ToolNode takes the pause for a failure of the "
    "tool. The model gets an error message, and nobody is asked.",
    remedy="Set handle_tool_errors=False, and catch the errors that you expect in the wrapper.",
    source=f"{ISSUES}/8394",
    documented=False,
)


def calling(*actions: str) -> dict[str, Any]:
    calls = [{"name": "act", "args": {"action": each}, "id": f"call-{each}"} for each in actions]
    return {"messages": [{"role": "assistant", "content": "", "tool_calls": calls}]}


def quicker(action: str) -> dict[str, Any]:
    return {"configurable": {"first": action}}


# On an async store, which of the two questions is shown is itself a race.
@scenario(
    "asking_tools_graph.py:in_one_task",
    needs={*NEEDS, "interrupt-ids", "sync"},
    headline=headlines.RIGHT_QUESTION,
)
def answer_reaches_its_tool_whichever_is_quicker(lab: Lab) -> None:
    """Two tools of one reply ask. The refund is approved, and on resume the other tool gets there first."""

    def done_after_approving_the_refund(thread: str, graph: str | None = None) -> list[str]:
        with lab.process("app", graph, thread=thread) as app:
            asked = app.start(calling("refund", "erase"), config=quicker("refund")).interrupts
            app.resume({each.id: True for each in asked if each.value == "refund?"}, config=quicker("erase"))
        return [each.name for each in lab.effect_log() if each.details["thread"] == thread]

    done = done_after_approving_the_refund("shared")
    lab.check("actions", done, ["refund"], hazards=[["erase"]], because=ANSWERS_GO_BY_ARRIVAL)
    done = done_after_approving_the_refund("apart", "asking_tools_graph.py:in_a_task_each")
    lab.check("remedy: a task for each call", done, ["refund"])


@scenario("asking_tools_graph.py:handling_every_error", needs={*NEEDS, "tool-wrappers"}, tags={"releases"})
def question_of_a_wrapped_tool_is_asked(lab: Lab) -> None:
    """A tool asks inside a `wrap_tool_call` that only passes the call on. The run should wait."""
    with lab.process("app") as app:
        asked = app.start(calling("refund")).questions
    lab.check("questions", asked, ["refund?"], hazards=[[]], because=WRAPPER_CATCHES_THE_PAUSE)
    lab.check("refunds", lab.effects("refund"), 0)
    with lab.process("mended app", "asking_tools_graph.py:handling_no_error", thread="mended") as app:
        lab.check("remedy: errors are not handled", app.start(calling("refund")).questions, ["refund?"])
        app.resume(True)
    lab.check("remedy: refunds once approved", lab.effects("refund"), 1)
