"""One sound graph behind services that each get one thing wrong."""

import sqlite3
import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI, HTTPException
from flow import builder
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command
from pydantic import BaseModel


class Order(BaseModel):
    order: int


class Decision(BaseModel):
    question_id: str
    approved: bool


def by_id(graph, config, body):
    if body.question_id not in [question.id for question in graph.get_state(config).interrupts]:
        raise HTTPException(409, "That question is no longer open.")
    graph.invoke(Command(resume={body.question_id: body.approved}), config)


def to_whatever_waits(graph, config, body):
    graph.invoke(Command(resume=body.approved), config)


def always_yes(graph, config, body):
    graph.invoke(Command(resume={body.question_id: True}), config)


def service(resume, saver=None):
    database = sqlite3.connect(Path(__file__).with_name("threads.sqlite"), check_same_thread=False)
    graph, app = builder.compile(saver or SqliteSaver(database)), FastAPI()

    @app.post("/refunds/{thread}")
    def start(thread: str, body: Order):
        graph.invoke(body.model_dump(), {"configurable": {"thread_id": thread}})

    @app.post("/refunds/{thread}/decision")
    def decide(thread: str, body: Decision):
        resume(graph, {"configurable": {"thread_id": thread}}, body)

    return app


sound, stale, garbling = map(service, (by_id, to_whatever_waits, always_yes))
forgetful = service(by_id, InMemorySaver())


def without_a_bank(app):
    raise ConnectionError("the bank's line is down")


unstartable = FastAPI(lifespan=without_a_bank)

if __name__ == "__main__":
    uvicorn.run(garbling, port=int(sys.argv[1]))
