"""What a client sends to each kind of server."""

from __future__ import annotations

import contextlib
import json
import re
import time
import urllib.parse
import uuid
from collections.abc import Callable
from typing import Any, NamedTuple

from replayproof.wire.servers import ServerSpec
from replayproof.worker.apps.user_functions import arguments_for, resolved
from replayproof.worker.endings import Refused
from replayproof.worker.serving.http import HttpClient, HttpReply, RouteFailed, looked_up

_PLACEHOLDER = re.compile(r"\{(thread|id|input|answer)((?:\.[\w-]+)*)\}")
_POLL_SECONDS, _TO_NOTE_ITS_END = 0.1, 3
_MISSING = object()


class SentAnswer(NamedTuple):
    id: str | None
    value: Any


class ClientProtocol:
    """`memory` is what a client knows of its thread. It outlives the server's process."""

    def __init__(
        self, spec: ServerSpec, http: HttpClient, memory: dict[str, Any], run: dict[str, Any]
    ) -> None:
        self.spec, self.http, self.memory, self.run = spec, http, memory, run

    def start(self, value: Any) -> None:
        raise NotImplementedError

    def answer(self, answers: list[SentAnswer], *, by_id: bool) -> None:
        raise NotImplementedError

    def edit(self, values: Any) -> None:
        raise Refused("An edit: answer cannot be sent to this server. Give the value that its route takes.")

    def recover(self) -> None:
        """Whatever the server offers for a thread that a dead process has left."""

    def is_busy_after(self, seconds: float) -> bool:
        return False

    def questions(self) -> list[str | None] | None:
        """The id of each that the server lists. `None` if it has no such list."""
        return None


class RoutesProtocol(ClientProtocol):
    """By the `[server]` table."""

    def start(self, value: Any) -> None:
        self._follow("start", input=value)

    def answer(self, answers: list[SentAnswer], *, by_id: bool) -> None:
        for answer in answers:
            self._follow("answer", id=answer.id, answer=answer.value)

    def recover(self) -> None:
        self._follow("recover")

    def questions(self) -> list[str | None] | None:
        if not (reply := self._follow("questions")):
            return None
        route = self.spec.routes["questions"][-1]
        listed = reply.field(route.list) or []
        try:
            return [
                looked_up(item, route.id) if route.id else None
                for item in (listed if type(listed) is list else [listed])
            ]
        except (LookupError, TypeError, ValueError):
            raise RouteFailed(
                "a reply of another form", f'{reply.request} gave a question with no "{route.id}"'
            ) from None

    def _follow(self, name: str, **values: Any) -> HttpReply | None:
        reply = None
        for route in self.spec.routes.get(name, []):
            known = {"thread": self.memory["thread"], "input": self.memory.get("input"), **values}
            path = _PLACEHOLDER.sub(lambda found, known=known: _quoted(_value_of(found, known)), route.path)  # type: ignore[misc]
            reply = self.http.send(route.method, path, _filled(route.json, known))
            if route.thread:
                self.memory["thread"] = reply.field(route.thread)
        return reply


class ClassProtocol(RoutesProtocol):
    """By the user's own class, which has a method in place of each route."""

    def start(self, value: Any) -> None:
        self.memory["thread"] = self._follow("start", input=value) or self.memory["thread"]

    def questions(self) -> list[str | None] | None:
        listed = self._follow("questions")
        return None if listed is None else list(listed)

    def _follow(self, name: str, **values: Any) -> Any:
        kind = resolved(self.spec.client or "", "[server] client")
        if not all(hasattr(kind, needed) for needed in ("start", "answer")):
            raise Refused("[server] client: it needs start(thread, input) and answer(thread, answer, id).")
        client = kind(**arguments_for(kind, {"url": self.http.url}, ["url"]))
        offered = {"thread": self.memory["thread"], **values}
        method: Callable[..., Any] | None = getattr(client, name, None)
        return method and method(**arguments_for(method, offered, [key for key in offered if key != "id"]))


class AgUiProtocol(ClientProtocol):
    """As a browser does: it sends back all the messages of the latest snapshot."""

    def start(self, value: Any) -> None:
        state = dict(value) if isinstance(value, dict) else {"messages": value}
        given = state.pop("messages", [])
        new = [
            {"id": str(uuid.uuid4()), **_as_a_message(item)}
            for item in (given if type(given) is list else [given])
        ]
        self._run([*self.memory.get("messages", []), *new], state)

    def answer(self, answers: list[SentAnswer], *, by_id: bool) -> None:
        how: dict[str, Any] = {"forwardedProps": {"command": {"resume": _resumed(answers, by_id=by_id)}}}
        if self.memory.get("has_outcomes") or self.spec.by_id:
            entries = [{"interruptId": id_, "status": "resolved", "payload": value} for id_, value in answers]
            how = {"resume": entries}
        self._run(self.memory.get("messages", []), {}, **how)

    def _run(self, messages: list[Any], state: dict[str, Any], **how: Any) -> None:
        ids = {"threadId": self.memory["thread"], "runId": str(uuid.uuid4())}
        body = {
            **ids,
            "state": state,
            "messages": messages,
            "tools": [],
            "context": [],
            "forwardedProps": {},
            **how,
        }
        reply = self.http.send("POST", self.spec.path, body)
        self.memory["messages"] = messages
        for event in (event for event in reply.documents() if isinstance(event, dict)):
            if event.get("type") == "MESSAGES_SNAPSHOT":
                self.memory["messages"] = event["messages"]
            elif event.get("type") == "RUN_FINISHED" and (event.get("outcome") or {}).get("interrupts"):
                self.memory["has_outcomes"] = True  # A client that is told so answers with `resume`.
            elif event.get("type") == "RUN_ERROR":
                raise RouteFailed(
                    "RUN_ERROR", f"POST {self.spec.path} ended in an error: {event.get('message')}"
                )


class AgentProtocol(ClientProtocol):
    """As LangGraph's SDK does."""

    def start(self, value: Any) -> None:
        self.http.send("POST", "/threads", {"thread_id": self.memory["thread"], "if_exists": "do_nothing"})
        self._run(input=value)

    def answer(self, answers: list[SentAnswer], *, by_id: bool) -> None:
        if answers:
            self._run(command={"resume": _resumed(answers, by_id=by_id or self.spec.by_id)})
        else:  # A breakpoint. Aegra takes no run that has neither input, command nor checkpoint.
            self._run(checkpoint={"checkpoint_ns": ""})

    def edit(self, values: Any) -> None:
        self.http.send("POST", f"{self._thread}/state", {"values": values})

    def recover(self) -> None:
        if not self.spec.recovers_by_hand:
            return
        # While a dead process's run is listed as running, Aegra keeps the thread busy and takes no answer.
        for run in self.http.send("GET", f"{self._thread}/runs?status=running").field(None):
            self.http.send("POST", f"{self._thread}/runs/{run['run_id']}/cancel")
        self.answer([], by_id=False)
        self.is_busy_after(_TO_NOTE_ITS_END)

    def is_busy_after(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        with contextlib.suppress(RouteFailed):  # It knows no such thread.
            while self.http.send("GET", self._thread).field("status") == "busy":
                if time.monotonic() > deadline:
                    return True
                time.sleep(_POLL_SECONDS)
        return False

    def questions(self) -> list[str | None] | None:
        with contextlib.suppress(RouteFailed):
            self.http.send("GET", f"{self._thread}/state")  # So that the server reads the thread.
        return None

    @property
    def _thread(self) -> str:
        return f"/threads/{self.memory['thread']}"

    def _run(self, **what: Any) -> None:
        body = {
            "assistant_id": self.spec.graph,
            "stream_mode": ["updates"],
            **self.run,
            **self.spec.run,
            **what,
        }
        self.http.send("POST", f"{self._thread}/runs/stream", body)


PROTOCOLS = {"routes": RoutesProtocol, "class": ClassProtocol, "ag-ui": AgUiProtocol, "agent": AgentProtocol}


def _resumed(answers: list[SentAnswer], *, by_id: bool) -> Any:
    return dict(answers) if by_id or answers[1:] else answers[0].value if answers else None


def _as_a_message(given: Any) -> dict[str, Any]:
    role, content = (
        ("user", given) if isinstance(given, str) else given if isinstance(given, list) else (None, None)
    )
    return dict(given) if role is None else {"role": role, "content": content}


def _filled(template: Any, known: dict[str, Any]) -> Any:
    """A placeholder that is a whole string keeps its value's type, and is left out if it has no value."""
    if isinstance(template, dict):
        return {
            key: value for key, item in template.items() if (value := _filled(item, known)) is not _MISSING
        }
    if isinstance(template, list):
        return [value for item in template if (value := _filled(item, known)) is not _MISSING]
    if not isinstance(template, str):
        return template
    if whole := _PLACEHOLDER.fullmatch(template):
        return _value_of(whole, known)
    return _PLACEHOLDER.sub(lambda found: _as_text(_value_of(found, known)), template)


def _value_of(placeholder: re.Match[str], known: dict[str, Any]) -> Any:
    try:
        return looked_up(known, placeholder[1] + placeholder[2])
    except (LookupError, TypeError, ValueError):
        return _MISSING


def _as_text(value: Any) -> str:
    return "" if value is _MISSING else value if isinstance(value, str) else json.dumps(value)


def _quoted(value: Any) -> str:
    return urllib.parse.quote(_as_text(value), safe="")
