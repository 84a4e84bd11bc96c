"""How LangGraph derives a question's id from the namespace of the task that asks."""

from __future__ import annotations

from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Interrupt, interrupt

from replayproof.worker.compat.missing import MissingName, required


def question_id(namespace: str, answered: int) -> str:
    """Before 1.3, every question of a task has the id of its first."""
    return str(required(Interrupt, "from_ns")(None, f"{namespace}|{answered}" if answered else namespace).id)


def probe() -> None:
    builder: Any = StateGraph(list)
    builder.add_node("ask", lambda state: [interrupt(1), interrupt(2)]).add_edge(START, "ask")
    graph, config = builder.compile(checkpointer=InMemorySaver()), {"configurable": {"thread_id": "probe"}}
    requests: list[Any] = [[0], Command(resume=True)]
    for answered, request in enumerate(requests):
        graph.invoke(request, config)
        (task,) = graph.get_state(config).tasks
        if task.interrupts[0].id not in [question_id(f"ask:{task.id}", count) for count in (0, answered)]:
            raise MissingName("the derivation of Interrupt.id")
