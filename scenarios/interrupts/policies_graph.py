"""A question or a failure in a node that has a retry policy or a cache policy."""

import inspect
from collections.abc import Callable
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import RetryPolicy, interrupt

from replayproof.worker import Session, effect

_failed: set[int] = set()


class State(TypedDict, total=False):
    order: int
    asks_in: str
    answer: str


def ask() -> str:
    return interrupt("Refund?")


def ask_in_a_task() -> str:
    from langgraph.func import task

    return task(ask)().result()


def fail_once(state: State) -> None:
    if state["order"] not in _failed:
        _failed.add(state["order"])
        raise ConnectionError("the bank is busy")


def retried() -> Any:
    askers: dict[str, Callable[[], str]] = {"node": ask, "task": ask_in_a_task}

    def review(state: State) -> State:
        return {} if state["asks_in"] in askers else {"answer": ask()}

    def refund(state: State) -> None:
        answer = state.get("answer") or askers[state["asks_in"]]()
        fail_once(state)
        effect("refund", order=state["order"], answer=answer)

    spelling = (
        "retry_policy" if "retry_policy" in inspect.signature(StateGraph.add_node).parameters else "retry"
    )
    policy: dict[str, Any] = {spelling: RetryPolicy(initial_interval=0, jitter=False)}
    graph = StateGraph(State).add_node(review).add_node(refund, **policy)
    return graph.add_edge(START, "review").add_edge("review", "refund")


def cached() -> Any:
    """With `asks_in` "node" the cached node asks, and otherwise the one after it."""
    from langgraph.cache.memory import InMemoryCache
    from langgraph.types import CachePolicy

    def look_up(state: State) -> State:
        return {"answer": ask()} if state["asks_in"] == "node" else {"order": state["order"]}

    def review(state: State) -> State:
        return {} if state["asks_in"] == "node" else {"answer": ask()}

    graph = StateGraph(State).add_node(look_up, cache_policy=CachePolicy()).add_node(review)
    return graph.add_edge(START, "look_up").add_edge("look_up", "review").compile(cache=InMemoryCache())


def cached_and_failing() -> Any:
    from langgraph.cache.memory import InMemoryCache
    from langgraph.types import CachePolicy

    def refund(state: State) -> None:
        effect("refund", order=state["order"])

    graph = StateGraph(State).add_node("look_up", fail_once, cache_policy=CachePolicy()).add_node(refund)
    return graph.add_edge(START, "look_up").add_edge("look_up", "refund").compile(cache=InMemoryCache())


def clear_cache(session: Session) -> None:
    session.call(session.graph, "clear_cache")
