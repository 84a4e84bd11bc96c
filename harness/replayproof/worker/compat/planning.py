"""Planning a thread's next step with LangGraph's own functions, exactly as a resume would."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from replayproof.worker.compat.channels import PULL, PUSH
from replayproof.worker.compat.missing import MissingName, first_module, is_at_least, required

_PLANNING = ("for_execution", "store", "checkpointer", "manager", "trigger_to_nodes", "updated_channels")


@functools.cache
def _function(module: str, name: str) -> Callable[..., Any]:
    # These modules gained their underscore in 0.6.
    found = first_module(f"langgraph.pregel._{module}", f"langgraph.pregel.{module}")
    function: Callable[..., Any] = required(found, name)
    return function


@functools.cache
def _takes(module: str, name: str, parameter: str) -> bool:
    return parameter in inspect.signature(_function(module, name)).parameters


@functools.cache
def _restores_by_function() -> bool:
    return is_at_least(0, 5) or hasattr(
        first_module("langgraph.pregel.checkpoint"), "channels_from_checkpoint"
    )


def probe(graph: Any) -> None:
    for name in ("prepare_next_tasks", "task_path_str", "_xxhash_str"):
        _function("algo", name)
    for parameter in _PLANNING:
        if not _takes("algo", "prepare_next_tasks", parameter):
            raise MissingName(f"prepare_next_tasks({parameter}=)")
    if _restores_by_function():
        _function("checkpoint", "channels_from_checkpoint")
    else:
        _function("loop", "LoopProtocol")
        _function("manager", "ChannelsManager")
    required(graph, "_migrate_checkpoint")
    required(graph, "trigger_to_nodes")
    converts_state(graph)


def migrate(graph: Any, checkpoint: Any) -> None:
    """Bring it to the present format, in place."""
    graph._migrate_checkpoint(checkpoint)


class Caller(NamedTuple):
    """A task, as far as the ids of the `@task` calls that it makes depend on it."""

    id: str
    namespace: str
    path: tuple[Any, ...]


class _BareTask(NamedTuple):
    id: str
    name: str
    path: tuple[Any, ...]
    input: None = None


def restore_channels(
    graph: Any, saved: Any, saver: Any, only: Iterable[str] | None = None
) -> tuple[Any, Any]:
    specs = graph.channels if only is None else {name: graph.channels[name] for name in only}
    if not _restores_by_function():
        step = next_step(saved)
        loop = _function("loop", "LoopProtocol")(config=saved.config, step=step, stop=step + 25)
        manager = _function("manager", "ChannelsManager")
        with manager(specs, saved.checkpoint, loop, skip_context=True) as (channels, managed):
            return channels, managed
    restore = ("checkpoint", "channels_from_checkpoint")
    history = {"saver": saver, "config": saved.config} if _takes(*restore, "saver") else {}
    channels, managed = _function(*restore)(specs, saved.checkpoint, **history)
    return channels, managed


def plan_tasks(graph: Any, saved: Any, channels: Any, managed: Any, *, with_inputs: bool) -> list[Any]:
    """The tasks of the next step. Runs none. Building inputs is slow, and validates a pydantic state."""
    step = next_step(saved)
    # Unlike `get_state`, a real resume looks only at the channels that the last step changed.
    updated = saved.checkpoint.get("updated_channels")
    tasks = _function("algo", "prepare_next_tasks")(
        saved.checkpoint,
        saved.pending_writes or [],
        graph.nodes,
        channels,
        managed,
        saved.config,
        *((step, step + 25) if _takes("algo", "prepare_next_tasks", "stop") else (step,)),
        for_execution=with_inputs,
        store=None,
        checkpointer=None,
        manager=None,
        trigger_to_nodes=graph.trigger_to_nodes,
        updated_channels=set(updated) if updated else None,
    )
    if with_inputs:
        return list(tasks.values())
    return [_BareTask(task.id, task.name, task.path) for task in tasks.values()]


def tasks_of_nodes(graph: Any, saved: Any, nodes: Iterable[str]) -> list[Any]:
    """As `plan_tasks` gives them without inputs, if edges trigger just these nodes."""
    return [triggered_task(saved, name, graph.nodes[name].triggers) for name in nodes]


def triggered_task(saved: Any, node: str, triggers: Iterable[str]) -> Any:
    return _BareTask(_task_id(saved, below(saved, node), node, PULL, *sorted(triggers)), node, (PULL, node))


def sent_task(saved: Any, node: str, index: int) -> Any:
    """That of the checkpoint's `Send` number `index`."""
    return _BareTask(_task_id(saved, below(saved, node), node, PUSH, str(index)), node, (PUSH, index, False))


def below(saved: Any, segment: str) -> str:
    """A namespace one level down from the checkpoint's."""
    above = saved.config["configurable"].get("checkpoint_ns")
    return f"{above}|{segment}" if above else segment


def _task_id(saved: Any, namespace: str, name: str, *parts: str) -> str:
    checkpoint = saved.checkpoint["id"].replace("-", "")
    identify = _function("algo", "_xxhash_str")
    return str(identify(bytes.fromhex(checkpoint), namespace, str(next_step(saved)), name, *parts))


def path_text(path: tuple[Any, ...]) -> str:
    """A task's path as savers store it."""
    return str(_function("algo", "task_path_str")(path))


def converts_state(graph: Any) -> bool:
    """Whether some node is given an instance of a class, which can refuse the stored values."""
    return any(required(node, "mapper") is not None for node in graph.nodes.values())


def next_step(saved: Any) -> int:
    return int(saved.metadata.get("step", -1)) + 1


def as_caller(saved: Any, task: Any) -> Caller:
    return Caller(task.id, below(saved, f"{task.name}:{task.id}"), task.path)


def call_of(saved: Any, caller: Caller, name: str, index: int) -> Caller:
    """The `@task` of that name as its caller's call number `index`."""
    identity = _task_id(saved, f"{caller.namespace}|{name}", name, PUSH, path_text(caller.path), str(index))
    return Caller(identity, f"{caller.namespace}|{name}:{identity}", (PUSH, caller.path, index, True))
