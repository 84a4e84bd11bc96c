"""A first `[server]` table for an ASGI app, from its OpenAPI description."""

import posixpath
import re
from typing import Any, NamedTuple

from replayproof.apps.inline_toml import inline
from replayproof.errors import InputError
from replayproof.wire.examples import example, resolved

_ANSWERS = re.compile(r"resume|decide|decision|approve|answer|respond|review|confirm|feedback|approvals?/\{")
_STARTS = re.compile(r"start|create|submit|invoke|run|chat")
_THREAD = re.compile(r"(thread|session|conversation)(_?id)?", re.IGNORECASE)
_ID = re.compile(r"(interrupt|question|approval)(_?id)?", re.IGNORECASE)
_BLANK = """[server]
start = { post = "/PATH/{thread}", json = "{input}" }
answer = { post = "/PATH/{thread}/decision", json = { approved = "{answer}" } }
"""


class NeedsServerTable(InputError):
    def __init__(self, name: str, openapi: dict[str, Any]) -> None:
        self.draft = draft_of(openapi)
        """Nothing if its routes cannot be told."""
        how = (
            "Check this draft. --write-options saves it:"
            if self.draft
            else "Fill this in, in replayproof.toml:"
        )
        super().__init__(
            f"{name} is an ASGI app, and no [server] table names its routes.\n{how}\n\n{self.draft or _BLANK}"
        )


class _PostRoute(NamedTuple):
    path: str
    name: str
    fields: dict[str, Any]
    required: list[str]

    @property
    def takes_the_thread(self) -> bool:
        return "{" in self.path or any(map(_THREAD.fullmatch, self.fields))


def draft_of(openapi: dict[str, Any]) -> str:
    routes = [
        _post_route(path, ways["post"], openapi)
        for path, ways in openapi.get("paths", {}).items()
        if "post" in ways
    ]
    if endpoint := next((route for route in routes if {"threadId", "runId"} <= route.fields.keys()), None):
        routes.remove(endpoint)
    answers = [route for route in routes if _ANSWERS.search(route.name) and route.takes_the_thread]
    pairs = [(start, answer) for answer in answers for start in routes if start not in answers]
    if not pairs:
        return f'[server]\nkind = "ag-ui"\npath = {inline(endpoint.path)}\n' if endpoint else ""
    start, answer = max(pairs, key=_likelihood)
    given = {
        name: example({**openapi, **start.fields[name]}, name)
        for name in start.required
        if not _THREAD.fullmatch(name)
    }
    lines = [f"input = {inline(given)}", ""] if given else []
    starting: dict[str, Any] = {"post": _path_of(start), "json": "{input}"}
    if any(map(_THREAD.fullmatch, start.fields)):
        starting["json"] = _body_of(start, "input")
    elif not start.takes_the_thread:
        starting["thread"] = next(
            filter(_THREAD.fullmatch, [*answer.fields, *re.findall(r"\{(\w+)", answer.path)]), "id"
        )
    answering = {"post": _path_of(answer), "json": _body_of(answer, "answer")}
    return "\n".join([*lines, "[server]", f"start = {inline(starting)}", f"answer = {inline(answering)}", ""])


def _post_route(path: str, operation: dict[str, Any], openapi: dict[str, Any]) -> _PostRoute:
    body = resolved(
        operation.get("requestBody", {}).get("content", {}).get("application/json", {}).get("schema"), openapi
    )
    name = f"{path} {operation.get('summary', '')}".lower()
    return _PostRoute(path, name, body.get("properties", {}), body.get("required", []))


def _likelihood(pair: tuple[_PostRoute, _PostRoute]) -> tuple[object, ...]:
    start, answer = pair
    shared = len(posixpath.commonpath([start.path, answer.path]).split("/"))
    return "approv" in answer.name, "stream" not in answer.name, shared, bool(_STARTS.search(start.name))


def _path_of(route: _PostRoute) -> str:
    """Its first parameter is taken for the thread, and a second for the question."""
    names = iter(("{thread}", "{id}"))
    return re.sub(r"\{[^}]*\}", lambda found: next(names, found[0]), route.path)


def _body_of(route: _PostRoute, value: str) -> Any:
    ours = {name: "{thread}" for name in route.fields if _THREAD.fullmatch(name)}
    ours |= {name: "{id}" for name in route.fields if _ID.fullmatch(name) and value == "answer"}
    others = [name for name in route.fields if name not in ours]
    deciding = [name for name in others if name in route.required] or others
    if value == "answer" and len(deciding) == 1:
        return ours | {deciding[0]: "{answer}"}
    return ours | {name: f"{{{value}.{name}}}" for name in others} if ours else f"{{{value}}}"
