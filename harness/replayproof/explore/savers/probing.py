"""Which optional parts of the interface a saver and its release have."""

from replayproof.explore.savers.calls import Call, Calls, Copy, Delete, DeleteRuns, Prune
from replayproof.explore.savers.source import HELPERS, lines
from replayproof.explore.workers import Hang, Workers, new_name
from replayproof.processes import ProcessFailure
from replayproof.wire.exploring import CallSaver, Evaluated

_OPTIONAL: dict[str, Call] = {
    "delete_thread": Delete("a"),
    "keep_latest": Prune("a"),
    "delete": Prune("a", strategy="delete"),
    "copy_thread": Copy("a", "b"),
    "delete_for_runs": DeleteRuns((1,)),
}
_IMPORTS = "import inspect\nfrom langgraph.checkpoint import base"
_SIGNS = {
    # LangGraph too passes a path only where the signature has one.
    "task-paths": "'task_path' in inspect.signature(saver.{prefix}put_writes).parameters",
    # Earlier releases leave the order of tasks open, and their own savers disagree on it.
    "task-order": "hasattr(base, 'writes_sort_key')",
}


def saver_abilities(workers: Workers, *, is_async: bool) -> frozenset[str]:
    """Each optional method is called once, on a thread or a run that does not exist."""
    signs = [sign.format(prefix="a" if is_async else "") for sign in _SIGNS.values()]
    replies = workers.ask(CallSaver(_IMPORTS, "", list(signs)))
    shown = frozenset(name for name, reply in zip(_SIGNS, replies, strict=True) if reply.value)
    calls = [line.expression for line in lines(Calls(tuple(_OPTIONAL.values()), is_async))]
    try:
        replies = workers.ask(CallSaver(HELPERS, new_name(), calls))
    except (Hang, ProcessFailure):  # The cases will show which of them does that.
        return shown.union(_OPTIONAL)
    return shown.union(name for name, reply in zip(_OPTIONAL, replies, strict=True) if not is_missing(reply))


def is_missing(reply: Evaluated) -> bool:
    """The base class raises NotImplementedError, and that of an earlier release lacks the method."""
    kind, message = reply.raised or ("", "")
    method = message.partition("object has no attribute '")[2].partition("'")[0].removeprefix("a")
    return kind == "NotImplementedError" or (kind == "AttributeError" and method in ("prune", *_OPTIONAL))
