"""Keeps a value as a state key of its own, which some savers store differently from a nested one."""

import fractions
import hashlib
import random
from typing import Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

from replayproof.worker import Session


class State(TypedDict, total=False):
    given: list[Any]
    value: Any
    digest: str


def unwrap(state: State) -> State:
    return {"value": state["given"][0]}


def download(state: State) -> State:
    seed, size = state["given"]
    return {"value": random.Random(seed).randbytes(size)}


def review(state: State) -> State:
    interrupt("Publish?")
    return {"digest": hashlib.sha256(state["value"]).hexdigest(), "value": None}


def split(state: State) -> State:
    return {"value": fractions.Fraction(1, 3)}


plain = StateGraph(State).add_node(unwrap).add_edge(START, "unwrap")
large = StateGraph(State).add_sequence([download, review]).add_edge(START, "download")
unsupported = StateGraph(State).add_node(split).add_edge(START, "split")


def start_quietly(session: Session, value: State) -> None:
    """Without sending the state back."""
    session.call(session.graph, "invoke", value, session.config())


def allow_pickle(session: Session) -> None:
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

    session.saver.serde = JsonPlusSerializer(pickle_fallback=True)


def copies_writes_into_metadata(session: Session) -> bool:
    config = session.config("probe")
    session.call(plain.compile(checkpointer=session.saver), "invoke", {"given": [0]}, config)
    return "writes" in session.call(session.saver, "get_tuple", config).metadata
