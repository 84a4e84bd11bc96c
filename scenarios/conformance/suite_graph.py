"""Runs LangGraph's own conformance suite on the case's saver."""

import re
from collections.abc import AsyncIterator
from typing import Any, TypedDict

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.checkpoint.conformance.report import ProgressCallbacks
from langgraph.graph import START, StateGraph

from replayproof.worker import Session

# What differs from run to run: ids, addresses and times.
GENERATED = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|0x[0-9a-f]{6,}|\d{4}-\d\d-\d\dT[\d:.+]+")
IN_A_TEST = re.compile(r'File "[^"]*/conformance/spec/[^"]*", line (\d+), in \w+\n +(.*)')
EXCEPTION = re.compile(r"^\S.*", re.MULTILINE)


class State(TypedDict):
    unused: bool


# The suite calls the saver itself; a scenario needs a graph to be given a store.
graph = StateGraph(State).add_node("idle", lambda state: state).add_edge(START, "idle")


def as_async(saver: Any) -> Any:
    """The suite is async only. It finds what a saver implements on its class, so this makes a class."""

    def awaited(name: str) -> Any:
        async def method(_: object, *arguments: Any, **options: Any) -> Any:
            return getattr(saver, name)(*arguments, **options)

        return method

    async def alist(_: object, *arguments: Any, **options: Any) -> AsyncIterator[Any]:
        for saved in list(saver.list(*arguments, **options)):
            yield saved

    members = {
        f"a{name}": alist if name == "list" else awaited(name)
        for name, inherited in vars(BaseCheckpointSaver).items()
        if hasattr(BaseCheckpointSaver, f"a{name}") and getattr(type(saver), name, inherited) is not inherited
    }
    return type("Awaited", (), {**members, "__getattr__": lambda _, name: getattr(saver, name)})()


def reason(trace: str) -> str:
    """The exception, and the line of the test that met it. The suite hands over only a traceback's text."""
    *_, (number, line) = IN_A_TEST.findall(trace)
    raised = EXCEPTION.findall(trace.rpartition("Traceback (most recent call last):")[2])[0]
    return GENERATED.sub("<generated>", f"{raised} (line {number}: {line})")


async def run_suite(session: Session, part: str) -> dict[str, bool | str]:
    """For each test, True or why it failed. Nothing, if the saver does not implement that part."""
    results: dict[str, bool | str] = {}

    async def opened() -> AsyncIterator[Any]:
        yield session.saver if session.is_async else as_async(session.saver)

    def note(_part: str, test: str, passed: bool, trace: str | None) -> None:
        results[test] = reason(trace) if trace else passed
        if trace:
            print(trace, flush=True)

    registered = checkpointer_test(name="saver")(opened)
    await validate(registered, capabilities={part}, progress=ProgressCallbacks(on_test_result=note))
    return results
