"""The chat models of LangChain's provider packages.

Only the four methods that would call the provider are replaced. Binding tools, parsing output,
retries and callbacks stay LangChain's, and a model class of the user's own stays theirs.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
import importlib.util
import json
import os
import sys
import threading
import urllib.error
import urllib.request
from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.language_models.chat_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from replayproof.wire.models import DUMMY_KEY
from replayproof.worker.apps.confinement import project_file
from replayproof.worker.apps.models.chat_requests import request_of

_KEYS = {
    "langchain_anthropic": "ANTHROPIC_API_KEY",
    "langchain_cohere": "COHERE_API_KEY",
    "langchain_deepseek": "DEEPSEEK_API_KEY",
    "langchain_fireworks": "FIREWORKS_API_KEY",
    "langchain_google_genai": "GOOGLE_API_KEY",
    "langchain_groq": "GROQ_API_KEY",
    "langchain_mistralai": "MISTRAL_API_KEY",
    "langchain_openrouter": "OPENROUTER_API_KEY",
    "langchain_together": "TOGETHER_API_KEY",
    "langchain_xai": "XAI_API_KEY",
}
# By a part of the class's name. An app's other clients read these too, so they are set only meanwhile.
_WHILE_BUILT = {
    "Bedrock": {
        "AWS_ACCESS_KEY_ID": DUMMY_KEY,
        "AWS_SECRET_ACCESS_KEY": DUMMY_KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
    },
    "Azure": {
        "AZURE_OPENAI_API_KEY": DUMMY_KEY,
        "AZURE_OPENAI_ENDPOINT": "https://replayproof.invalid",
        "OPENAI_API_VERSION": "2024-10-21",
    },
}
_building = threading.RLock()


class ModelRequestError(Exception):
    """What a provider's "400 Bad Request" is to an app."""

    status_code = 400


def install(url: str) -> None:
    for package, variable in _KEYS.items():
        if not os.environ.get(variable) and importlib.util.find_spec(package):
            os.environ[variable] = DUMMY_KEY
    for existing in set(_descendants(BaseChatModel)):
        _take_over(existing, url)
    build = BaseChatModel.__init__

    def init_subclass(cls: Any, /, **options: Any) -> None:
        super(BaseChatModel, cls).__init_subclass__(**options)
        _take_over(cls, url)

    @functools.wraps(build)
    def init(self: Any, *arguments: Any, **options: Any) -> None:
        with _credentials_for(type(self)):
            build(self, *arguments, **options)

    BaseChatModel.__init_subclass__ = classmethod(init_subclass)  # type: ignore[assignment,method-assign]
    BaseChatModel.__init__ = init  # type: ignore[method-assign]


def _descendants(base: Any) -> Iterator[type]:
    for each in base.__subclasses__():
        yield each
        yield from _descendants(each)


def _is_a_providers(cls: type) -> bool:
    package = cls.__module__.partition(".")[0]
    if "langchain" not in package or package == "langchain_core" or "fake" in cls.__name__.lower():
        return False
    return project_file(getattr(sys.modules.get(cls.__module__), "__file__", None) or "") is None


@contextlib.contextmanager
def _credentials_for(cls: type) -> Iterator[None]:
    names = " ".join(each.__name__ for each in cls.__mro__ if _is_a_providers(each))
    wanted = {key: text for part, each in _WHILE_BUILT.items() if part in names for key, text in each.items()}
    with _building:
        earlier = {key: os.environ.get(key) for key in (*wanted, *["OPENAI_API_BASE"] * ("Azure" in names))}
        os.environ.update({key: text for key, text in wanted.items() if not earlier[key]})
        if "Azure" in names:  # Its client refuses to have both an endpoint and a base URL.
            os.environ.pop("OPENAI_API_BASE", None)
        try:
            yield
        finally:
            for key, value in earlier.items():
                os.environ.pop(key, None)
                os.environ.update({} if value is None else {key: value})


def _take_over(cls: type, url: str) -> None:
    if not _is_a_providers(cls):
        return

    def generate(self: Any, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any) -> Any:
        return ChatResult(generations=[ChatGeneration(message=_ask(url, messages, options))])

    async def agenerate(
        self: Any, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Any:
        await asyncio.sleep(0)  # As in a real request, other tasks get a turn.
        return generate(self, messages, **options)

    def stream(
        self: Any, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Iterator[Any]:
        yield _as_chunk(_ask(url, messages, options))

    async def astream(
        self: Any, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any
    ) -> AsyncIterator[Any]:
        await asyncio.sleep(0)
        yield _as_chunk(_ask(url, messages, options))

    ours = {"_generate": generate, "_agenerate": agenerate, "_stream": stream, "_astream": astream}
    for name, method in ours.items():
        if name in vars(cls):
            setattr(cls, name, _unless_it_dials_us(vars(cls)[name], method, url))
    for name in vars(cls).keys() & {"_stream_chat_model_events", "_astream_chat_model_events"}:
        setattr(cls, name, None)  # LangChain then makes the events from `_stream`.


def _unless_it_dials_us(theirs: Any, ours: Any, url: str) -> Any:
    """A client that already talks to the stand-in's server keeps all of its own code."""

    @functools.wraps(ours)
    def method(self: Any, *arguments: Any, **options: Any) -> Any:
        client = getattr(self, "root_client", None)
        dials_us = str(getattr(client, "base_url", "")).rstrip("/") == url
        return (theirs if dials_us else ours)(self, *arguments, **options)

    return method


def _ask(url: str, messages: list[Any], options: dict[str, Any]) -> AIMessage:
    body = json.dumps(request_of(messages, options), default=str).encode()
    direct = urllib.request.OpenerDirector()  # The usual one reads proxies and loads certificates.
    direct.add_handler(urllib.request.HTTPHandler())
    with direct.open(f"{url}/chat/completions", body) as response:
        whole = json.load(response)
    if "error" in whole:
        raise ModelRequestError(whole["error"]["message"])
    (choice,) = whole["choices"]
    content = choice["message"]["content"] or ""
    calls = [
        {
            "id": call["id"],
            "name": call["function"]["name"],
            "args": json.loads(call["function"]["arguments"]),
        }
        for call in choice["message"].get("tool_calls", [])
    ]
    extra = {}
    if isinstance(options.get("response_format"), type) and not calls:  # OpenAI's client parses these itself.
        extra["parsed"] = json.loads(content)
    return AIMessage(
        content,
        id=whole["id"],
        tool_calls=calls,
        additional_kwargs=extra,
        response_metadata={"finish_reason": choice["finish_reason"]},
        usage_metadata={"input_tokens": 1, "output_tokens": 1, "total_tokens": 2},
    )


def _as_chunk(message: AIMessage) -> ChatGenerationChunk:
    kept = ("content", "id", "additional_kwargs", "response_metadata", "usage_metadata")
    pieces: Any = [
        {"index": index, "id": call["id"], "name": call["name"], "args": json.dumps(call["args"])}
        for index, call in enumerate(message.tool_calls)
    ]
    chunk = AIMessageChunk(**{name: getattr(message, name) for name in kept}, tool_call_chunks=pieces)
    return ChatGenerationChunk(message=chunk)
