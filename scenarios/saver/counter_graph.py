"""Small graphs that fill a store, and functions that use its saver directly."""

import asyncio
import operator
import threading
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any, TypedDict

from langchain_core.runnables import RunnableLambda
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt

from replayproof.worker import Session


class Count(TypedDict, total=False):
    title: Any
    until: int
    counted: Annotated[list[int], operator.add]


class Detail(TypedDict, total=False):
    draft: str


def count(state: Count) -> Count:
    return {"counted": [len(state["counted"]) + 1]}


def write(state: Detail) -> Detail:
    return {"draft": "only the subgraph has this"}


def ask(state: Detail) -> Detail:
    return {"draft": interrupt(state["draft"])}


def graph() -> Any:
    builder = StateGraph(Count).add_node(count).add_edge(START, "count")
    return builder.add_conditional_edges(
        "count", lambda s: "count" if len(s["counted"]) < s["until"] else END
    )


def nested() -> Any:
    inner = StateGraph(Detail).add_sequence([write, ask]).add_edge(START, "write").compile()

    def review(state: Count) -> Count:
        return {"title": inner.invoke({"draft": ""})["draft"]}

    async def areview(state: Count) -> Count:
        return {"title": (await inner.ainvoke({"draft": ""}))["draft"]}

    # A saver may have only its sync methods, or only its async ones.
    return StateGraph(Count).add_node("review", RunnableLambda(review, areview)).add_edge(START, "review")


def listed_steps(session: Session, options: dict[str, Any]) -> list[int]:
    if "before" in options:
        options = {**options, "before": session.config(**options["before"])}
    listed = session.call(session.saver, "list", session.config(checkpoint_ns=""), **options)
    return [saved.metadata["step"] for saved in listed]


def step_of(session: Session, thread: str, checkpoint: dict[str, Any]) -> int | None:
    saved = session.call(session.saver, "get_tuple", session.config(thread, **checkpoint))
    return saved and saved.metadata["step"]  # type: ignore[no-any-return]


def put_writes(session: Session, checkpoint: dict[str, Any], task: str, writes: list[Any]) -> None:
    session.call(session.saver, "put_writes", session.config(**checkpoint), writes, task)


def pending_writes(session: Session, checkpoint: dict[str, Any], task: str, through: str) -> Any:
    saved = session.call(session.saver, through, session.config(**checkpoint))
    if through == "list":
        saved = next((each for each in saved if each.checkpoint["id"] == checkpoint["checkpoint_id"]), None)
    if saved is None:
        return None
    return [(channel, value) for owner, channel, value in saved.pending_writes or () if owner == task]


def edit_what_was_read(session: Session) -> None:
    saved = session.call(session.saver, "get_tuple", session.config(checkpoint_ns=""))
    if saved:
        saved.checkpoint["channel_values"].get("counted", []).append(0)


def delete(session: Session, thread: str) -> None:
    session.call(session.saver, "delete_thread", thread)


def left_after_deletion(session: Session, inner: dict[str, Any]) -> dict[str, Any]:
    """Writes can be seen only through their checkpoint, so that is put back."""
    root = session.config(checkpoint_ns="")
    saved = session.call(session.saver, "get_tuple", root)
    delete(session, session.thread)
    left = {
        "checkpoint": session.call(session.saver, "get_tuple", root) is not None,
        "subgraph's checkpoint": step_of(session, session.thread, inner) is not None,
    }
    versions = saved.checkpoint["channel_versions"]
    config = session.call(session.saver, "put", root, saved.checkpoint, saved.metadata, versions)
    return {**left, "pending writes": bool(session.call(session.saver, "get_tuple", config).pending_writes)}


def put_again(session: Session, checkpoint: dict[str, Any]) -> None:
    """As a client does that never saw the reply."""
    saved = session.call(session.saver, "get_tuple", session.config(**checkpoint))
    versions = saved.checkpoint["channel_versions"]
    session.call(session.saver, "put", saved.parent_config, saved.checkpoint, saved.metadata, versions)


async def aput_writes_at_once(session: Session, checkpoint: dict[str, Any], lanes: list[list[str]]) -> None:
    async def save(tasks: list[str]) -> None:
        for task in tasks:
            await session.saver.aput_writes(session.config(**checkpoint), [("title", task)], task)

    await asyncio.gather(*map(save, lanes))


def put_writes_at_once(session: Session, checkpoint: dict[str, Any], lanes: list[list[str]]) -> None:
    """Each lane saves its tasks one after another, beside the other lanes."""
    if session.is_async:
        return session.wait_for(aput_writes_at_once(session, checkpoint, lanes))
    together = threading.Barrier(len(lanes))

    def save(tasks: list[str]) -> None:
        together.wait()
        for task in tasks:
            put_writes(session, checkpoint, task, [("title", task)])

    with ThreadPoolExecutor(len(lanes)) as pool:
        list(pool.map(save, lanes))
    return None


def titles_written(session: Session, checkpoint: dict[str, Any]) -> list[Any]:
    saved = session.call(session.saver, "get_tuple", session.config(**checkpoint))
    return sorted(value for _, channel, value in saved.pending_writes or () if channel == "title")
