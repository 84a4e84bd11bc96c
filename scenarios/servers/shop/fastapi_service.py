"""A usual hand-written service: it streams each run, and refuses an answer if no question is open."""

import contextlib
from collections.abc import AsyncIterator
from typing import Any

from fastapi import FastAPI, HTTPException
from fastapi.responses import StreamingResponse
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command
from order_graph import builder


@contextlib.asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with AsyncSqliteSaver.from_conn_string("threads.sqlite") as saver:
        app.state.graph = builder.compile(checkpointer=saver)
        yield


app = FastAPI(lifespan=lifespan)


def streamed(thread: str, given: Any) -> StreamingResponse:
    updates = app.state.graph.astream(given, {"configurable": {"thread_id": thread}}, durability="sync")
    return StreamingResponse(f"{list(update)}\n" async for update in updates)


@app.get("/orders/{thread}")
async def questions(thread: str) -> list[str]:
    state = await app.state.graph.aget_state({"configurable": {"thread_id": thread}})
    return [question.id for question in state.interrupts]


@app.post("/orders/{thread}")
async def start(thread: str, order: dict[str, Any]) -> StreamingResponse:
    return streamed(thread, order)


@app.post("/orders/{thread}/decision")
async def decide(thread: str, decision: dict[str, Any]) -> StreamingResponse:
    open_ids, shown, approved = await questions(thread), decision.get("id"), decision["approved"]
    if not open_ids or (shown and shown not in open_ids):
        raise HTTPException(409, "That question is not open.")
    return streamed(thread, Command(resume={shown: approved} if shown else approved))


@app.post("/orders/{thread}/recovery")
async def recover(thread: str) -> StreamingResponse:
    return streamed(thread, None)
