"""What the edits are made of. An edit is a function of `new` that returns the graph before or after it."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

EVENTS = []
EDITS = {}


@dataclass
class Edit:
    build: Callable
    code: str | None
    """Of the finding that an audit must give, if the edit is harmful."""
    needs_old: bool = False
    """Without the old code, an audit gets it wrong."""
    only_warns: bool = False
    """A fresh thread does the same, so the change may be meant."""
    input: dict = field(default_factory=lambda: {"amount": 40})
    earlier_answers: tuple = ()
    answer: object = True
    repair: Callable | None = None
    """Done to the thread under the new code, before the audit. The old code no longer suits it then."""


def edit(code=None, **details):
    def register(build):
        EDITS[build.__name__] = Edit(build, code, **details)
        return build

    return register


def stored(kind):
    """Give a class the importable name that a checkpoint refers to it by."""
    kind.__module__, kind.__qualname__ = __name__, kind.__name__
    globals()[kind.__name__] = kind
    STORED.append(kind.__name__)
    return kind


STORED = []


def build(edit, new):
    while STORED:
        globals().pop(STORED.pop(), None)
    graph = edit.build(new)
    return graph.compile() if hasattr(graph, "compile") else graph


def record(event):
    """The one effect of every edit."""
    EVENTS.append(event)


class State(TypedDict, total=False):
    amount: int
    approved: bool
    log: Annotated[list, operator.add]


def prep(state):
    return {"log": ["prep"]}


def ok(state):
    return {"approved": interrupt("Pay?")}


def pay(state):
    if state["approved"]:
        record(("pay", state["amount"]))


def idle(state):
    return None


def loud(state):
    record(("side",))


def chain(schema=State, **nodes):
    return wired([*pairwise([START, *nodes])], schema, **nodes)


def wired(edges, schema=State, deferred=(), **nodes):
    graph = StateGraph(schema)
    for name, node in nodes.items():
        graph.add_node(name, node, defer=name in deferred)
    for source, target in edges:
        graph.add_edge(source, target)
    return graph
