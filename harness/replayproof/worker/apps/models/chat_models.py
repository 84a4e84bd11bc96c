"""The chat models of LangChain's provider packages, where the stand-in lacks their protocol.

Only the methods that would call the provider are replaced. Binding tools, parsing output,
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
from collections.abc import AsyncIterator, Iterator
from typing import Any

from langchain_core.language_models.chat_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult

from replayproof.wire.models import DUMMY_KEY, TAKES_STRAY_RESULTS, StandInForModels, text_of, tokens_in
from replayproof.worker.apps.confinement import project_file
from replayproof.worker.apps.models.chat_requests import request_of
from replayproof.worker.apps.models.http_clients import ask_the_stand_in

_KEYS = {
    "anthropic": "ANTHROPIC_API_KEY",
    "google.genai": "GOOGLE_API_KEY",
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
# Their models send a protocol of the stand-in's through httpx.
_ON_THE_WIRE = {f"langchain_{name}" for name in ("openai", "anthropic", "google_genai", "deepseek", "xai")}
# Unless one of these is set. Then a model signs in to a cloud first, or uses another API.
_OFF_THE_WIRE = (
    *("azure_ad_token_provider", "azure_ad_async_token_provider", "credentials", "_use_vertexai"),
    *("use_interactions_api", "use_previous_interaction_id"),
)
# Ollama does not match results with calls, and Google's class drops those that match none.
_TAKE_STRAY_RESULTS = {"langchain_ollama", "langchain_google_genai"}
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


def install(stand_in: StandInForModels) -> None:
    url = stand_in.url
    for package, variable in _KEYS.items():
        with contextlib.suppress(ModuleNotFoundError):  # There is no package above it.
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
        with _credentials_for(type(self), url):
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
def _credentials_for(cls: type, url: str) -> Iterator[None]:
    names = " ".join(each.__name__ for each in cls.__mro__ if _is_a_providers(each))
    wanted = {key: text for part, each in _WHILE_BUILT.items() if part in names for key, text in each.items()}
    with _building:
        earlier = {key: os.environ.get(key) for key in (*wanted, "OPENAI_BASE_URL")}
        os.environ.update({key: text for key, text in wanted.items() if not earlier[key]})
        if earlier["OPENAI_BASE_URL"] == url:  # LangChain asks less of what it takes for another provider.
            del os.environ["OPENAI_BASE_URL"]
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
        return ChatResult(generations=[ChatGeneration(message=_ask(url, self, messages, options))])

    async def agenerate(
        self: Any, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Any:
        await asyncio.sleep(0)  # As in a real request, other tasks get a turn.
        return generate(self, messages, **options)

    def stream(
        self: Any, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any
    ) -> Iterator[Any]:
        yield _as_chunk(_ask(url, self, messages, options))

    async def astream(
        self: Any, messages: Any, stop: Any = None, run_manager: Any = None, **options: Any
    ) -> AsyncIterator[Any]:
        await asyncio.sleep(0)
        yield _as_chunk(_ask(url, self, messages, options))

    def count(self: Any, messages: Any, *arguments: Any, **options: Any) -> int:
        return sum(len(tokens_in(text_of(message.content))) for message in messages)

    ours = {"_generate": generate, "_agenerate": agenerate, "_stream": stream, "_astream": astream}
    for name, method in {**ours, "get_num_tokens_from_messages": count}.items():
        if name in vars(cls):
            setattr(cls, name, _unless_on_the_wire(vars(cls)[name], method))
    for name in vars(cls).keys() & {"_stream_chat_model_events", "_astream_chat_model_events"}:
        setattr(cls, name, None)  # LangChain then makes the events from `_stream`.


def _unless_on_the_wire(theirs: Any, ours: Any) -> Any:
    @functools.wraps(ours)
    def method(self: Any, *arguments: Any, **options: Any) -> Any:
        return (theirs if _is_on_the_wire(self) else ours)(self, *arguments, **options)

    return method


def _is_on_the_wire(model: Any) -> bool:
    signs_in = callable(getattr(model, "openai_api_key", None))
    uses_grpc = type(vars(model).get("client")).__module__.startswith("google.ai.")
    is_off = signs_in or uses_grpc or any(getattr(model, name, None) for name in _OFF_THE_WIRE)
    return _packages_of(model) <= _ON_THE_WIRE and not is_off


def _packages_of(model: Any) -> set[str]:
    return {base.__module__.partition(".")[0] for base in type(model).__mro__ if _is_a_providers(base)}


def _ask(url: str, model: Any, messages: list[Any], options: dict[str, Any]) -> AIMessage:
    request = request_of(messages, options)
    request[TAKES_STRAY_RESULTS] = bool(_packages_of(model) & _TAKE_STRAY_RESULTS)
    body = json.dumps(request, default=str).encode()
    whole = json.loads(ask_the_stand_in(url, "POST", "/chat/completions", body).body)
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
