"""The ways to put one graph inside another."""

import operator
from collections.abc import Callable
from typing import Annotated, Any, TypedDict

from langchain_core.runnables import RunnableLambda
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt

from replayproof.worker import effect


class State(TypedDict, total=False):
    order: int
    notify_first: bool
    answer: str
    seen: list[int]


class Counted(TypedDict):
    orders: Annotated[list[int], operator.add]


class Batch(TypedDict):
    orders: list[int]
    decided: Annotated[list[str], operator.add]


class Decision(TypedDict):
    order: int
    decided: list[str]


def line(*nodes: Any, state: Any = State) -> Any:
    first = nodes[0][0] if isinstance(nodes[0], tuple) else nodes[0].__name__
    return StateGraph(state).add_sequence(nodes).add_edge(START, first)


def calling(inner: Any, given: Callable[[Any], Any], returned: Callable[[Any], Any]) -> Any:
    """A node that calls a subgraph in the way that it is called itself: a saver may have only that one."""

    def call(state: Any) -> Any:
        return returned(inner.invoke(given(state)))

    async def acall(state: Any) -> Any:
        return returned(await inner.ainvoke(given(state)))

    return RunnableLambda(call, acall)


def prepare(state: State) -> None:
    effect("prepare", order=state["order"])


def ask(state: State) -> State:
    return {"answer": interrupt(f"Refund {state['order']}?")}


def two_levels() -> Any:
    return line(prepare, ("middle", line(prepare, ("inner", line(prepare, ask).compile())).compile()))


def called_by_a_node() -> Any:
    inner = line(prepare, ask).compile()

    def before(state: State) -> None:
        if state["notify_first"]:
            effect("notify", order=state["order"])

    def notify(state: State) -> State:
        if not state["notify_first"]:
            effect("notify", order=state["order"])
        return state

    return line(before, ("caller", calling(inner, notify, dict)))


def one_for_each_order() -> Any:
    def decide(state: Decision) -> dict[str, list[str]]:
        return {"decided": [f"{state['order']}: {interrupt(state['order'])}"]}

    inner = line(prepare, decide, state=Decision).compile()
    review = calling(inner, dict, lambda result: {"decided": result["decided"]})
    graph = StateGraph(Batch).add_node("review", review)
    return graph.add_conditional_edges(
        START, lambda state: [Send("review", {"order": n}) for n in state["orders"]]
    )


def handing_over() -> Any:
    def triage(state: State) -> Any:
        return Command(graph=Command.PARENT, goto="escalate", update={"answer": interrupt("Escalate to?")})

    def escalate(state: State) -> None:
        effect("escalate", to=state["answer"])

    return line(("desk", line(triage).compile())).add_node(escalate)


def counting(checkpointer_option: bool | None) -> Any:
    inner = line(("count", lambda state: None), state=Counted).compile(checkpointer=checkpointer_option)
    tally = calling(
        inner, lambda state: {"orders": [state["order"]]}, lambda result: {"seen": result["orders"]}
    )
    return line(("tally", tally))


def forgetful() -> Any:
    return counting(None)


def remembering() -> Any:
    return counting(True)
