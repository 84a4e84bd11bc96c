"""The graph that a class or a service object holds."""

import functools
import sys
from typing import TypedDict

import pytest
from langgraph.graph import START, StateGraph

from replayproof.worker.endings import Refused
from replayproof.worker.loading import compiled
from replayproof.worker.session import Session


class State(TypedDict):
    order: int


def builder_of(name, node=lambda state: {}):
    return StateGraph(State).add_node(name, node).add_edge(START, name)


class Desk:
    def __init__(self, config=None, store=None, checkpointer=None):
        assert config is store is None
        self.inner = builder_of("inner").compile()
        self.builder = builder_of("wanted", self.inner)
        self.graph = self._graph = self.builder.compile(checkpointer=checkpointer)

    def __call__(self, order):
        raise AssertionError("a request was sent")


class Lazy:
    @functools.cached_property
    def graph(self):
        return builder_of("wanted").compile()

    @property
    def database(self):
        pytest.fail("a connection was opened")


class Slotted:
    __slots__ = ("flow",)

    def __init__(self):
        self.flow = builder_of("wanted")


class Started:
    graph = None

    async def start(self):
        self.graph = StateGraph(State).add_node("wanted", print).add_edge(START, "wanted").compile()


class WithAnAgent:
    def __init__(self):
        self.agent = builder_of("agent").compile()

    def build(self):
        return StateGraph(State).add_node("wanted", self.agent).add_edge(START, "wanted")


class Needy(Desk):
    def __init__(self, model): ...


@functools.cache
def make_desk():
    return Desk()


desk = Desk()
chain = desk.graph.with_retry()


def load(name):
    session = Session()
    session.module = sys.modules[__name__]
    try:
        return compiled(session, name)
    finally:
        session.close()


@pytest.mark.parametrize(
    "name",
    [
        *("Desk", "Desk.graph", "desk", "desk.graph", "make_desk", "make_desk.graph"),
        *("Lazy", "Lazy.graph", "Slotted", "Started", "Started.start", "WithAnAgent.build"),
    ],
)
def test_the_one_graph_of_a_service_is_loaded(name):
    assert list(load(name).nodes) == [START, "wanted"]


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("WithAnAgent", "holds several graphs. Name one: WithAnAgent.agent, WithAnAgent.build."),
        ("Needy", 'needs an argument "model"'),
        ("Desk.grap", 'Did you mean "graph"'),
        ("chain", "is a RunnableRetry"),
    ],
)
def test_no_graph_is_chosen_at_random(name, error):
    with pytest.raises(Refused, match=error):
        load(name)
