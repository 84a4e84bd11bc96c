"""What an agent's tools take, and which of them its approval middleware asks about, as plain data."""

from __future__ import annotations

import dataclasses
import inspect
from typing import Any

_MIDDLEWARE = "HumanInTheLoopMiddleware"


@dataclasses.dataclass
class Tool:
    parameters: dict[str, str] | None
    """Each name with its annotation and whether it is required. `None` if they are not known."""
    model: Any = None
    """The live class that validates a call. It does not travel with a pickled outline."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "model": None}


@dataclasses.dataclass(frozen=True)
class Gate:
    """LangChain's approval middleware."""

    tools: frozenset[str] | None
    """`None` for a subclass, which may choose them in its own way."""
    always: frozenset[str]
    """Those of `tools` that have no `when` condition."""
    per_call: bool
    """It asks in the tools' node, once for each call, rather than in its own node for all at once."""


def tool_of(tool: Any) -> Tool:
    try:
        model = tool.tool_call_schema
        fields = model.model_fields
    except Exception:  # A JSON schema, which LangChain does not enforce, or one that it cannot build.
        return Tool(None)
    described = {
        each.alias or name: f"{each.annotation} {each.is_required()}" for name, each in fields.items()
    }
    return Tool(described, model) if tool.args_schema else Tool(None)


def gate_of(runnable: Any) -> Gate | None:
    hook = inspect.getattr_static(runnable, "func", None) or inspect.getattr_static(runnable, "afunc", None)
    owner: Any = hook.__self__ if inspect.ismethod(hook) else None
    if all(kind.__name__ != _MIDDLEWARE for kind in type(owner).__mro__):
        return None
    per_call = getattr(owner, "interrupt_mode", None) == "per_call"
    if not type(owner).__module__.startswith("langchain."):
        return Gate(None, frozenset(), per_call)
    always = (name for name, config in owner.interrupt_on.items() if not config.get("when"))
    return Gate(frozenset(owner.interrupt_on), frozenset(always), per_call)
