"""The providers' own SDKs, which all send through httpx or its fork httpx2.

A request goes to the stand-in for what it is, whatever its host. So the real client builds it and parses
the reply, with any base URL or proxy, and an app's other requests go their way.
"""

from __future__ import annotations

import asyncio
import contextlib
import functools
import http.client
import importlib
import os
import re
import urllib.parse
from typing import Any, NamedTuple

from replayproof.wire.models import DUMMY_KEY, StandInForModels
from replayproof.worker.apps.calls import Interceptor

_CHAT_PATH = re.compile(r"(/chat/completions|:(generate|streamGenerate)Content)$")
_OTHER_MODEL_PATH = re.compile(r"(/responses|/v1/messages)$")
_SDK_AGENT = re.compile(r"OpenAI/Python|langchain-partner-python-azure-openai|google-genai-sdk")


class StandInAnswer(NamedTuple):
    status: int
    headers: list[tuple[str, str]]
    body: bytes


def install(stand_in: StandInForModels) -> None:
    os.environ["OPENAI_API_KEY"] = DUMMY_KEY
    own = urllib.parse.urlsplit(os.environ.get("OPENAI_BASE_URL") or "//api.openai.com")
    if own.hostname not in dict(stand_in.allowed):  # For subprocesses, and for clients without httpx.
        os.environ["OPENAI_BASE_URL"] = stand_in.url
    for name in ("httpx", "httpx2"):
        with contextlib.suppress(ImportError):
            library = importlib.import_module(name)
            _lead(library.Client, library, stand_in)
            _lead(library.AsyncClient, library, stand_in)
    # Where aiohttp is installed, Google's SDK prefers it for async requests.
    Interceptor({"google.genai._api_client.BaseApiClient._use_aiohttp": _never}).install()


def ask_the_stand_in(url: str, method: str, path: str, body: bytes) -> StandInAnswer:
    """No header goes along, so no key does."""
    base = urllib.parse.urlsplit(url)
    with contextlib.closing(http.client.HTTPConnection(base.netloc)) as connection:
        connection.request(method, base.path + urllib.parse.quote(path), body)
        response = connection.getresponse()
        return StandInAnswer(response.status, response.getheaders(), response.read())


def _lead(client_class: Any, library: Any, stand_in: StandInForModels) -> None:
    choose = client_class._transport_for_url

    def transport_for_url(client: Any, url: Any) -> Any:
        usual = choose(client, url)
        is_the_apps_fake = isinstance(usual, library.MockTransport)
        return usual if is_the_apps_fake else _ModelsFirst(usual, library, stand_in)

    client_class._transport_for_url = transport_for_url


class _ModelsFirst:
    """A transport that passes on whatever is not for a model."""

    def __init__(self, usual: Any, library: Any, stand_in: StandInForModels) -> None:
        self._usual, self._library, self._stand_in = usual, library, stand_in

    def handle_request(self, request: Any) -> Any:
        if not self._is_for_a_model(request):
            return self._usual.handle_request(request)
        return self._response(request, request.read())

    async def handle_async_request(self, request: Any) -> Any:
        if not self._is_for_a_model(request):
            return await self._usual.handle_async_request(request)
        # Other tasks get a turn. Then it blocks, so that no race with the server decides their order.
        await asyncio.sleep(0)
        return self._response(request, await request.aread())

    def _is_for_a_model(self, request: Any) -> bool:
        url, headers = request.url, request.headers
        if request.method == "POST" and _CHAT_PATH.search(url.path):
            return True
        if not ("anthropic-version" in headers or _SDK_AGENT.search(headers.get("user-agent", ""))):
            return False
        port = url.port or (443 if url.scheme == "https" else 80)
        is_allowed = any(host == url.host and only in (None, port) for host, only in self._stand_in.allowed)
        return not is_allowed or bool(_OTHER_MODEL_PATH.search(url.path))

    def _response(self, request: Any, body: bytes) -> Any:
        answer = ask_the_stand_in(self._stand_in.url, request.method, request.url.path, body)
        stream = self._library.ByteStream(answer.body)
        return self._library.Response(answer.status, headers=answer.headers, stream=stream)


def _never(question: Any) -> Any:
    return functools.wraps(question)(lambda *_: False)
