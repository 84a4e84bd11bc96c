"""ag-ui-langgraph: a resume entry approves another question than its interruptId names. Exits 1 if so."""

import asyncio
import sys
import uuid
from typing import Any

from ag_ui.core import RunAgentInput
from ag_ui_langgraph import LangGraphAgent
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

paid = []


def deposit(state: MessagesState) -> None:
    if interrupt("Pay 100?") is True:
        paid.append(100)


def rest(state: MessagesState) -> None:
    if interrupt("Pay 9000?") is True:
        paid.append(9000)


builder = StateGraph(MessagesState).add_sequence([deposit, rest]).add_edge(START, "deposit")
graph = builder.compile(checkpointer=InMemorySaver())


async def post(**more: Any) -> None:
    empty = {"state": {}, "messages": [], "tools": [], "context": [], "forwarded_props": {}}
    request = RunAgentInput(thread_id="order", run_id=str(uuid.uuid4()), **empty, **more)
    async for _ in LangGraphAgent(name="orders", graph=graph).run(request):
        pass


asyncio.run(post())
(first,) = graph.get_state({"configurable": {"thread_id": "order"}}).interrupts
for _ in range(2):
    asyncio.run(post(resume=[{"interrupt_id": first.id, "status": "resolved", "payload": True}]))
print(f"payments: want [100], got {paid}")
sys.exit(paid != [100])
