"""flow.py behind HTTP. It needs door.py, which `replayproof init . --door sqlite` writes."""

import contextlib
import sqlite3
from collections.abc import AsyncIterator
from pathlib import Path

from door import Door, StaleAnswer
from fastapi import FastAPI, HTTPException
from flow import builder
from langgraph.checkpoint.sqlite import SqliteSaver
from pydantic import BaseModel

connection = sqlite3.connect(Path(__file__).with_name("threads.sqlite"), check_same_thread=False)
graph, door = builder.compile(SqliteSaver(connection)), Door()


class Order(BaseModel):
    order: int


class Decision(BaseModel):
    question: str
    approved: bool


def config_of(thread: str) -> dict:
    return {"configurable": {"thread_id": thread}}


@contextlib.asynccontextmanager
async def recovering(app: FastAPI) -> AsyncIterator[None]:
    for thread in door.unfinished():
        door.recover(graph, config_of(thread))
    yield


app = FastAPI(lifespan=recovering)


@app.post("/refunds/{thread}")
def start(thread: str, body: Order) -> None:
    door.start(graph, config_of(thread), body.model_dump())


@app.get("/refunds/{thread}")
def questions(thread: str) -> list[dict]:
    return [{"id": id_, "text": text} for id_, text in door.open_questions(graph, config_of(thread)).items()]


@app.post("/refunds/{thread}/decision")
def decide(thread: str, body: Decision) -> None:
    try:
        door.resume(graph, config_of(thread), body.approved, body.question)
    except StaleAnswer:
        raise HTTPException(409, "That question is no longer open.") from None


@app.post("/refunds/{thread}/retry")
def retry(thread: str) -> None:
    door.recover(graph, config_of(thread))
