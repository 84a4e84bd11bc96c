"""Shows faults of savers with LangGraph alone, so that no saver is accused on replayproof's word.

    python confirm_faults.py FACTORY.py:NAME

Prints one JSON object: for each fault, what was seen, or null if the saver does not have it.
"""

import asyncio
import contextlib
import inspect
import json
import multiprocessing
import operator
import os
import runpy
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Annotated, Any, TypedDict

from langgraph.graph import START, StateGraph
from langgraph.types import interrupt


class State(TypedDict, total=False):
    text: Any
    log: Annotated[list[str], operator.add]


class App:
    """A graph that waits, on a sync or an async saver."""

    def __init__(self, saver: Any, loop: asyncio.AbstractEventLoop | None) -> None:
        self.saver, self.loop = saver, loop
        builder = StateGraph(State).add_node("ask", lambda state: {"log": [interrupt("Go on?")]})
        self.graph = builder.add_edge(START, "ask").compile(saver)

    def call(self, target: Any, method: str, *arguments: Any, **options: Any) -> Any:
        if not self.loop:
            result = getattr(target, method)(*arguments, **options)
            return list(result) if isinstance(result, Iterator) else result
        result = getattr(target, f"a{method}")(*arguments, **options)
        return self.loop.run_until_complete(result if inspect.isawaitable(result) else collected(result))

    def pause(self, thread: str, text: Any = "text") -> Any:
        """Returns the config of the checkpoint that waits."""
        self.call(self.graph, "invoke", {"text": text}, on(thread))
        return self.state(on(thread)).config

    def state(self, config: Any) -> Any:
        return self.call(self.graph, "get_state", config)

    def steps(self, thread: str, **options: Any) -> list[int]:
        return [each.metadata["step"] for each in self.call(self.saver, "list", on(thread), **options)]

    def put_again(self, config: Any) -> None:
        saved = self.call(self.saver, "get_tuple", config)
        parent = saved.parent_config or on(config["configurable"]["thread_id"])
        versions = saved.checkpoint["channel_versions"]
        self.call(self.saver, "put", parent, saved.checkpoint, saved.metadata, versions)

    def deletes(self, thread: str) -> bool:
        with contextlib.suppress(NotImplementedError):
            self.call(self.saver, "delete_thread", thread)
            return True
        return False


async def collected(items: AsyncIterator[Any]) -> list[Any]:
    return [item async for item in items]


def on(thread: str) -> Any:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": ""}}


@contextlib.contextmanager
def opened(factory: str, folder: str) -> Iterator[App]:
    file, _, name = factory.rpartition(":")
    manager = runpy.run_path(file)[name](folder)
    if not hasattr(manager, "__aenter__"):
        with manager as saver:
            yield App(saver, None)
        return
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        yield App(loop.run_until_complete(manager.__aenter__()), loop)
        loop.run_until_complete(manager.__aexit__(None, None, None))


FAULTS: dict[str, Callable[[App], Any]] = {}


def fault(show: Callable[[App], Any]) -> None:
    """It returns what it saw, or nothing if all is well."""
    FAULTS[show.__name__] = show


@fault
def cannot_delete(app: App) -> Any:
    return not app.deletes("nobody") and "delete_thread raises NotImplementedError"


@fault
def deletion_leaves_data(app: App) -> Any:
    waiting = app.pause("user:7", "private")
    return app.deletes("user:7") and app.state(waiting).values.get("text")


@fault
def deletes_by_pattern(app: App) -> Any:
    app.pause("abc")
    return app.deletes("a*c") and not app.state(on("abc")).next and 'deleting "a*c" removed "abc"'


@fault
def retried_put_is_listed_twice(app: App) -> Any:
    app.put_again(app.pause("retried"))
    return (steps := app.steps("retried")) != [0, -1] and steps


@fault
def late_put_becomes_the_latest(app: App) -> Any:
    app.put_again(app.state(app.pause("late")).parent_config)
    return (step := app.state(on("late")).metadata["step"]) != 0 and f"the latest step is {step}, not 0"


@fault
def forks_share_values(app: App) -> Any:
    parent = app.pause("forked")
    forks = [app.call(app.graph, "update_state", parent, {"text": text}, "ask") for text in ("one", "two")]
    return (texts := [app.state(fork).values["text"] for fork in forks]) != ["one", "two"] and texts


@fault
def folds_thread_ids(app: App) -> Any:
    app.pause("Cafe")
    return [other for other in ("cafe", "Caf\u00e9") if app.state(on(other)).values]


@fault
def refuses_long_thread_ids(app: App) -> Any:
    try:
        app.pause("x" * 200)
    except Exception as error:
        return repr(error)


@fault
def ignores_filters(app: App) -> Any:
    app.pause("filtered")
    return (steps := app.steps("filtered", filter={"source": "input"})) != [-1] and steps


@fault
def cannot_list_all_threads(app: App) -> Any:
    app.pause("somebody")
    try:
        return not app.call(app.saver, "list", None) and "it lists nothing"
    except Exception as error:
        return repr(error)


@fault
def mishandles_a_limit_of_zero(app: App) -> Any:
    app.pause("limited")
    try:
        return app.steps("limited", limit=0)
    except Exception as error:
        return type(error).__name__


@fault
def shuffles_writes(app: App) -> Any:
    waiting = app.pause("many writes")
    app.call(app.saver, "put_writes", waiting, [("log", number) for number in range(12)], "task")
    saved = app.call(app.saver, "get_tuple", waiting).pending_writes
    return (order := [value for task, _, value in saved if task == "task"]) != [*range(12)] and order


def payout(saver: Any, saved: threading.Event) -> Any:
    def verify(state: State) -> State:
        saved.wait()
        return {"log": ["verify"]}

    steps = [(name, lambda state, name=name: {"log": [name]}) for name in ("reserve", "pay")]
    builder = StateGraph(State).add_sequence(steps).add_node(verify)
    return builder.add_edge(START, "reserve").add_edge(START, "verify").compile(saver)


def die_while_saving(factory: str, folder: str) -> None:
    """SIGKILL just before the request that would store the way from `reserve` to `pay`."""
    send = socket.socket.sendall

    def sendall(connection: socket.socket, data: Any, *flags: int) -> None:
        if b"branch:to:pay" in bytes(data):
            os.kill(os.getpid(), signal.SIGKILL)
        send(connection, data, *flags)

    with opened(factory, folder) as app:
        saved, method = threading.Event(), "aput_writes" if app.loop else "put_writes"
        put_writes = getattr(app.saver, method)

        def watched(config: Any, writes: Any, *arguments: Any, **options: Any) -> Any:
            result = put_writes(config, writes, *arguments, **options)
            if ("log", ["reserve"]) in writes:
                saved.set()  # The kill has not come, so `verify` need wait no longer.
            return result

        setattr(app.saver, method, watched)
        socket.socket.sendall = sendall
        app.call(payout(app.saver, saved), "invoke", {"log": []}, on("torn"), durability="sync")


@fault
def half_a_save_ends_the_run(app: App) -> Any:
    """Continues the run that `die_while_saving` left."""
    saved = threading.Event()
    saved.set()
    log = app.call(payout(app.saver, saved), "invoke", None, on("torn"))["log"]
    return "pay" not in log and f"the continued run ends after {log}"


def main(factory: str) -> None:
    sys.path.insert(0, os.path.dirname(factory))
    with tempfile.TemporaryDirectory() as folder:
        victim = multiprocessing.get_context("fork").Process(target=die_while_saving, args=(factory, folder))
        victim.start()
        victim.join()
        with opened(factory, folder) as app:
            print(json.dumps({name: show(app) or None for name, show in FAULTS.items()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
