"""A refund whose receipt never comes the first time, at a provider that honours idempotency keys."""

import asyncio
import contextlib
import inspect
import uuid
from typing import Any, Literal, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import Command, RetryPolicy, interrupt

from replayproof.worker import Session, effect

_keys: set[str] = set()
_orders: set[int] = set()
_awaits_a_receipt = asyncio.Event()


class State(TypedDict, total=False):
    order: int
    key: Literal["none", "random", "of the order"]


def refund(state: State) -> bool:
    """Tells whether the receipt comes."""
    order = state["order"]
    key = {"none": None, "random": str(uuid.uuid4()), "of the order": f"refund-{order}"}[state["key"]]
    if key not in _keys:
        effect("refund", order=order)
    _keys.update([key] if key else [])
    is_a_repeat = order in _orders
    _orders.add(order)
    return is_a_repeat


def review(state: State) -> None:
    interrupt("Refund?")


def _approved(pay: Any, **options: Any) -> Any:
    builder = StateGraph(State).add_node(review).add_node("pay", pay, **options)
    return builder.add_edge(START, "review").add_edge("review", "pay")


def retrying() -> Any:
    def pay(state: State) -> None:
        if not refund(state):
            raise ConnectionError("no receipt")

    spelling = (
        "retry_policy" if "retry_policy" in inspect.signature(StateGraph.add_node).parameters else "retry"
    )
    return _approved(pay, **{spelling: RetryPolicy(initial_interval=0, jitter=False)})


def waiting() -> Any:
    async def pay(state: State) -> None:
        if not refund(state):
            _awaits_a_receipt.set()
            await asyncio.Event().wait()

    return _approved(pay)


def approve_and_cancel(session: Session, thread: str) -> None:
    """As a server does when its client hangs up."""

    async def request() -> None:
        task = asyncio.ensure_future(session.graph.ainvoke(Command(resume=True), session.config(thread)))
        await _awaits_a_receipt.wait()
        _awaits_a_receipt.clear()
        task.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await task

    session.wait_for(request())
