"""What the stand-in needs to know of a wire protocol, and the parts that the protocols share."""

import dataclasses
import json
import secrets
from collections.abc import Callable, Iterator
from typing import Any

from replayproof.apps.models.kept_responses import KeptResponses
from replayproof.apps.models.prompts import Prompt
from replayproof.apps.models.replies import Reply

Json = dict[str, Any]


class UnservedRequest(Exception):
    """The provider would answer it, but we cannot. The text names what it asks for."""


@dataclasses.dataclass(frozen=True)
class ModelRequest:
    path: str
    body: Json
    kept: KeptResponses

    def must_lack(self, *fields: str) -> None:
        for field in fields:
            if self.body.get(field):
                raise UnservedRequest(f'a request with "{field}"')


@dataclasses.dataclass(frozen=True)
class ModelApi:
    path: str
    """A regular expression for the end of a request's path. What comes before is the app's base URL."""
    read: Callable[[ModelRequest], Prompt]
    write: Callable[[ModelRequest, Prompt, Reply], Json]
    stream: Callable[[ModelRequest, Json], Iterator[str]]
    """From the whole reply to server-sent events."""
    error: Callable[[str], Json]
    """The body of a 400."""
    is_streamed: Callable[[ModelRequest], bool] = lambda request: bool(request.body.get("stream"))
    counting: tuple[str, str] | None = None
    """The end of the path that counts a request's tokens, and the field of its reply."""


def event(data: Json) -> str:
    """One that has a `type` is named after it."""
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"


def pieces(text: str) -> list[str]:
    return [text[start : start + 16] for start in range(0, len(text), 16)]


def new_id(prefix: str) -> str:
    """A fixed one would make a key that is built from it look stable when the model is asked again."""
    return prefix + secrets.token_hex(12)
