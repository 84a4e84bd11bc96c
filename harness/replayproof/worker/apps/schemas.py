"""Inputs, a context and the results of tools, made from an app's schemas."""

from __future__ import annotations

import ast
import contextlib
import gc
import inspect
import json
import re
import textwrap
import typing
from typing import Any

from langchain_core.tools import BaseTool

from replayproof.wire.examples import example, resolved
from replayproof.wire.servers import Route
from replayproof.wire.uses import Use, constants_for, keys_below
from replayproof.wire.watching import Proposals, ProposeInputs
from replayproof.worker.apps.code_uses import uses_in_the_project
from replayproof.worker.apps.watching import watchers
from replayproof.worker.handlers import serves
from replayproof.worker.serving.launching import openapi_of
from replayproof.worker.session import Session

_MESSAGES = [{"role": "user", "content": "Hello, please help me with my request."}]
_DEEPEST = 4
_PARAMETER = re.compile(r"\{[^}]*\}")


@serves(ProposeInputs)
def propose(session: Session, request: ProposeInputs) -> Proposals:
    graph, server = session.graph, watchers().server
    if server and server.spec.protocol in ("routes", "class"):  # Its input is the service's, not the graph's.
        body = _body_of_its_start(server)
        return Proposals([example(body)], None, _tool_results(), body, {}, uses_in_the_project())
    if graph is None:
        return Proposals([{"messages": _MESSAGES}], None, _tool_results(), {}, {}, uses_in_the_project())
    uses, schema = uses_in_the_project(), _schema(graph, "get_input_jsonschema")
    builder = getattr(graph, "builder", None)
    inputs: list[Any]
    if not builder:
        schema = _with_keys_read(_of_an_entrypoint(graph), _parameter_of(graph), uses)
        inputs = [example(schema), _MESSAGES[0]["content"], {}]
    elif "properties" in schema:
        inputs = _for_a_state(schema := _with_keys_read(schema, "state", uses))
    elif (schema := _with_keys_read(_key_by_key(getattr(builder, "input_schema", None)), "state", uses)).get(
        "properties"
    ):
        inputs = _for_a_state(schema)
        inputs += [] if {} in inputs else [{}]
    else:  # A list of messages, or a state whose keys cannot be read.
        inputs = [{"messages": _MESSAGES}, {}] if "messages" in graph.channels else [{}, _MESSAGES]
    context = _schema(graph, "get_context_jsonschema")
    required = example(context) if context.get("required") else None
    state = _key_by_key(getattr(builder, "state_schema", None))
    return Proposals(inputs, required, _tool_results(), schema, state, uses)


def _body_of_its_start(server: Any) -> dict[str, Any]:
    """From its OpenAPI description, without the fields that the route fills in itself."""
    openapi, first = openapi_of(server.app), [*server.spec.routes.get("start", []), Route("", "")][0]
    for path, ways in openapi.get("paths", {}).items():
        if _PARAMETER.sub("", path) == _PARAMETER.sub("", first.path) and first.method.lower() in ways:
            content = ways[first.method.lower()].get("requestBody", {}).get("content", {})
            body = _inlined(content.get("application/json", {}).get("schema", {}), openapi)
            own = (
                {name for name, part in first.json.items() if "{input" not in str(part)}
                if type(first.json) is dict
                else set()
            )
            properties = {name: part for name, part in body.get("properties", {}).items() if name not in own}
            return {
                "type": "object",
                "properties": properties,
                "required": [*filter(properties.get, body.get("required", []))],
            }
    return {"type": "object"}


def _with_keys_read(schema: Any, name: str, uses: list[Use], depth: int = 0) -> Any:
    """A plain `dict` gets the keys that the code reads from a value of that name."""
    if not isinstance(schema, dict) or depth > _DEEPEST:
        return {}
    if "anyOf" in schema:
        return {**schema, "anyOf": [_with_keys_read(part, name, uses, depth) for part in schema["anyOf"]]}
    if "properties" not in schema and (keys := keys_below([name], uses)) and schema.get("type") == "object":
        properties = {key: _by_its_use(use, uses) for key, use in keys.items()}
        required = [key for key, use in keys.items() if use.kind == "required"]
        schema = {**schema, "properties": properties, "required": required}
    inner = {
        key: _with_keys_read(part, key, uses, depth + 1) for key, part in schema.get("properties", {}).items()
    }
    return {**schema, "properties": inner} if inner else schema


def _by_its_use(use: Use, uses: list[Use]) -> dict[str, Any]:
    name = use.path[-1]
    if keys_below(use.path[-2:], uses):
        return {"type": "object"}
    # Any value can be tested for truth.
    values = [*use.values, *(value for value in constants_for(name, uses) if value is not True), ""]
    return {"type": {bool: "boolean", int: "integer", float: "number", str: "string"}[type(values[0])]}


def _tool_results() -> dict[str, Any]:
    results = {}
    for tool in (found for found in gc.get_objects() if issubclass(type(found), BaseTool)):
        with contextlib.suppress(Exception):  # It has no annotation, or one that names what is not there.
            function = getattr(tool, "func", None) or getattr(tool, "coroutine", None) or tool._run
            if (written := _written_result(function)) is not None:
                results[tool.name] = written
                continue
            schema = _key_by_key(typing.get_type_hints(function)["return"])
            if schema.get("type") in ("object", "array", "integer", "number", "boolean"):
                results[tool.name] = example(schema)
    return results


def _written_result(function: Any) -> Any:
    """If it ends by returning a dict that it writes out, plain or as JSON: one with the same keys."""
    last = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0].body[-1]  # type: ignore[attr-defined]
    returned = last.value if isinstance(last, ast.Return) else None
    is_json = isinstance(returned, ast.Call) and ast.unparse(returned.func) == "json.dumps"
    written = returned.args[0] if isinstance(returned, ast.Call) and is_json else returned
    if not isinstance(written, ast.Dict) or typing.is_typeddict(
        typing.get_type_hints(function).get("return")
    ):
        return None
    made = {key.value: example({}, str(key.value)) for key in written.keys if isinstance(key, ast.Constant)}
    return json.dumps(made) if is_json else made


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
            return dict(_inlined(schema, schema))
        hints = typing.get_type_hints(kind) if depth < _DEEPEST else {}
        properties = {name: _key_by_key(hint, depth + 1) for name, hint in hints.items()}
        required = [name for name in properties if name in kind.__required_keys__]
        return {"type": "object", "properties": properties, "required": required}
    return {"type": "null"}


def _inlined(schema: Any, root: dict[str, Any], depth: int = 0) -> Any:
    """Without references, so that it can be a part of another schema."""
    if isinstance(schema, list):
        return [_inlined(part, root, depth) for part in schema]
    if not isinstance(schema, dict):
        return schema
    if isinstance(schema.get("$ref"), str):
        return _inlined(resolved(schema, root), root, depth + 1) if depth < _DEEPEST else {"type": "null"}
    return {key: _inlined(part, root, depth) for key, part in schema.items() if key != "$defs"}


def _of_an_entrypoint(graph: Any) -> dict[str, Any]:
    with contextlib.suppress(Exception):
        from pydantic import TypeAdapter

        first = next(iter(inspect.signature(_entrypoint(graph), eval_str=True).parameters.values()))
        return TypeAdapter(first.annotation).json_schema()
    return {"type": "object"}


def _parameter_of(graph: Any) -> str:
    with contextlib.suppress(Exception):
        return next(iter(inspect.signature(_entrypoint(graph)).parameters))
    return ""


def _entrypoint(graph: Any) -> Any:
    (node,) = graph.nodes.values()
    return node.bound.func or node.bound.afunc
