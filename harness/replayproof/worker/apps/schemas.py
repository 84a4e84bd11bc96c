"""Inputs, a context and the results of tools, made from an app's schemas."""

from __future__ import annotations

import contextlib
import gc
import inspect
import typing
from typing import Any

from langchain_core.tools import BaseTool

from replayproof.wire.examples import example
from replayproof.wire.watching import Proposals, ProposeInputs
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

_MESSAGES = [{"role": "user", "content": "Hello, please help me with my request."}]
_DEEPEST = 4


@serves(ProposeInputs)
def propose(session: Session, request: ProposeInputs) -> Proposals:
    graph = session.graph
    schema = _schema(graph, "get_input_jsonschema")
    inputs: list[Any]
    if not hasattr(graph, "builder"):
        inputs = [example(_of_an_entrypoint(graph)), _MESSAGES[0]["content"], {}]
    elif "properties" in schema:
        inputs = _for_a_state(schema)
    elif (by_key := _key_by_key(getattr(graph.builder, "input_schema", None))).get("properties"):
        inputs = _for_a_state(by_key)
        inputs += [{}] * ({} not in inputs)
    else:  # A list of messages, or a state whose keys cannot be read.
        inputs = [{"messages": _MESSAGES}, {}] if "messages" in graph.channels else [{}, _MESSAGES]
    context = _schema(graph, "get_context_jsonschema")
    return Proposals(inputs, example(context) if context.get("required") else None, _tool_results())


def _tool_results() -> dict[str, Any]:
    results = {}
    for tool in (found for found in gc.get_objects() if issubclass(type(found), BaseTool)):
        with contextlib.suppress(Exception):  # It has no annotation, or one that names what is not there.
            function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
            schema = _key_by_key(typing.get_type_hints(function)["return"])
            if schema.get("type") in ("object", "array", "integer", "number", "boolean"):
                results[tool.name] = example(schema)
    return results


def _for_a_state(schema: dict[str, Any]) -> list[Any]:
    """The fewest keys first: a state also lists what its nodes fill in, such as the decision."""
    properties = schema["properties"]

    def with_keys(names: list[str]) -> dict[str, Any]:
        made = example(
            {**schema, "type": "object", "required": [name for name in names if name != "messages"]}
        )
        # Nothing is approved in advance.
        made = {name: False if value is True else value for name, value in made.items() if value is not None}
        return made | ({"messages": _MESSAGES} if "messages" in properties else {})

    required = list(schema.get("required", ()))
    plain = [name for name in properties if properties[name].get("type") in ("string", "integer", "number")]
    sets = [[name for name in required if name in plain], required, [*required, *plain], list(properties)]
    inputs = [with_keys(names) for names in ([[], *sets] if "messages" in properties else sets)]
    return [each for place, each in enumerate(inputs) if each not in inputs[:place]]


def _schema(graph: Any, method: str) -> dict[str, Any]:
    with contextlib.suppress(Exception):  # The method is new, and fails on types that pydantic does not know.
        return dict(getattr(graph, method)() or {})
    return {}


def _key_by_key(kind: Any, depth: int = 0) -> dict[str, Any]:
    """Pydantic describes no state that has one type it does not know, nor `typing.TypedDict` before 3.12."""
    from pydantic import TypeAdapter

    with contextlib.suppress(Exception):
        if not hasattr(kind, "__required_keys__"):
            schema = TypeAdapter(kind).json_schema()
            return {"type": "null"} if "$defs" in schema else schema
        hints = typing.get_type_hints(kind) if depth < _DEEPEST else {}
        properties = {name: _key_by_key(hint, depth + 1) for name, hint in hints.items()}
        required = [name for name in properties if name in kind.__required_keys__]
        return {"type": "object", "properties": properties, "required": required}
    return {"type": "null"}


def _of_an_entrypoint(graph: Any) -> dict[str, Any]:
    with contextlib.suppress(Exception):
        from pydantic import TypeAdapter

        (node,) = graph.nodes.values()
        function = node.bound.func or node.bound.afunc
        first = next(iter(inspect.signature(function, eval_str=True).parameters.values()))
        return TypeAdapter(first.annotation).json_schema()
    return {"type": "object"}
