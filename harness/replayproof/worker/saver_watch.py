"""Makes a saver's `put`, `put_writes` and `get_tuple` points."""

from __future__ import annotations

import contextlib
import functools
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from replayproof.wire.points import Point
from replayproof.worker import activity
from replayproof.worker.compat.channels import START
from replayproof.worker.inside import calls, sockets, sqlite
from replayproof.worker.points import announcer, inside_saver, path_of


class _Call(NamedTuple):
    name: str
    group: str
    place: Any


@contextlib.contextmanager
def opening() -> Iterator[None]:
    """The SQLite connections and the threads that are made within are the saver's."""
    calls.follow_threads()
    sqlite.install()
    with calls.during(calls.SaverCall("opening", is_watched=False)):
        yield


def watch(saver: Any, *, is_async: bool) -> None:
    """Through a subclass that keeps signatures: LangGraph may copy the saver, and inspects `put_writes`."""
    base = type(saver)
    members: dict[str, Any] = {"__slots__": (), "__module__": base.__module__}
    for method, describe in (("put", _put), ("put_writes", _put_writes), ("get_tuple", _get_tuple)):
        if is_async:
            members[f"a{method}"] = _watched_async(getattr(base, f"a{method}"), describe)
        else:
            members[method] = _watched(getattr(base, method), describe)
    saver.__class__ = types.new_class(base.__name__, (base,), exec_body=lambda body: body.update(members))


def _watched(method: Any, describe: Callable[..., _Call]) -> Any:
    @functools.wraps(method)
    def watched(saver: Any, *arguments: Any, **options: Any) -> Any:
        if inside_saver.get():
            return method(saver, *arguments, **options)
        call = describe(*arguments, **options)
        announcer().wait(call.group, call.place)
        with _under_way(call):
            return method(saver, *arguments, **options)

    return watched


def _watched_async(method: Any, describe: Callable[..., _Call]) -> Any:
    @functools.wraps(method)
    async def watched(saver: Any, *arguments: Any, **options: Any) -> Any:
        if inside_saver.get():
            return await method(saver, *arguments, **options)
        call = describe(*arguments, **options)
        await announcer().await_(call.group, call.place)
        with _under_way(call):
            return await method(saver, *arguments, **options)

    return watched


@contextlib.contextmanager
def _under_way(call: _Call) -> Iterator[None]:
    name = Point.parse(announcer().passes(f"before:{call.name}")).call
    if looks_inside := announcer().looks_inside:
        _watch_clients()
    token = inside_saver.set(True)
    try:
        with activity.busy():
            with calls.during(calls.SaverCall(name, is_watched=looks_inside)):
                yield
            announcer().passes(f"after:{call.name}")
    finally:
        inside_saver.reset(token)


@functools.cache
def _watch_clients() -> None:
    sockets.install()
    if "psycopg" in sys.modules:
        from replayproof.worker.inside import postgres

        postgres.install()


def _within(config: Any, name: object) -> str:
    return "/".join(filter(None, [path_of(_namespace(config)), str(name)]))


def _namespace(config: Any) -> str:
    return str(config.get("configurable", {}).get("checkpoint_ns") or "")


# Checkpoint ids rise with time, so saves that have waited land in the order they were made.
def _put(config: Any, checkpoint: Any, metadata: Any, *_: Any, **__: Any) -> _Call:
    return _Call(f"put:{_within(config, metadata.get('step', ''))}", "put", (checkpoint["id"], (), []))


def _put_writes(config: Any, writes: Any, task_id: str, task_path: str = "", *_: Any, **__: Any) -> _Call:
    channels = [write[0] for write in writes]
    task = START if task_path.endswith(START) else announcer().task_names.get(task_id)
    # Writes that belong to no node, such as a bare answer, go by their channel.
    task = task or next(iter(channels), "")
    checkpoint_id = str(config.get("configurable", {}).get("checkpoint_id"))
    place = (checkpoint_id, announcer().place(f"{task}:{task_id}"), channels)
    return _Call(f"put_writes:{_within(config, task)}", "put_writes", place)


def _get_tuple(config: Any, *_: Any, **__: Any) -> _Call:
    name = f"get_tuple:{path_of(_namespace(config))}".rstrip(":")
    return _Call(name, "work", (announcer().place(_namespace(config)), ""))
