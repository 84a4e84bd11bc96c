"""An OpenAI-compatible server on loopback that chooses every reply, whichever way the request came."""

import contextlib
import json
import socketserver
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from typing import Any

from replayproof.apps.models import openai_api
from replayproof.apps.models.automatic import automatic_reply
from replayproof.apps.models.replies import choose
from replayproof.plays.conversation import ModelScript

_APIS = {
    "chat/completions": (openai_api.completion, openai_api.completion_stream),
    "responses": (openai_api.response, openai_api.response_stream),
}
MAX_REQUEST_BYTES = 64 * 2**20


class StandIn(socketserver.ThreadingTCPServer):
    """Each caller has a URL of its own, so that a request without a reply can be laid at its door."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts: dict[str, ModelScript] = {}
        self.address = f"127.0.0.1:{self.server_address[1]}"
        self.made_up_for: set[str] = set()
        self._unanswered: dict[str, list[str]] = {}

    def url(self, caller: str, script: ModelScript) -> str:
        self.scripts[caller] = script
        return f"http://{self.address}/{caller}/v1"

    def start_over(self, caller: str, script: ModelScript) -> None:
        self.scripts[caller] = script
        self.made_up_for.discard(caller)
        self._unanswered.pop(caller, None)

    def unanswered(self, caller: str) -> list[str]:
        """Kept because an app may catch the error, and go on along a path that it never takes for real."""
        return list(self._unanswered.get(caller, []))

    def note_unanswered(self, caller: str, why: str) -> None:
        self._unanswered.setdefault(caller, []).append(why)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Callers get killed in mid-request, and any other failure reaches them as a dropped connection."""


@contextlib.contextmanager
def serving() -> Iterator[StandIn]:
    with StandIn() as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True)
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_GET(self) -> None:
        self.do_POST()

    def do_POST(self) -> None:
        caller, _, api = self.path.partition("?")[0].lstrip("/").partition("/v1/")
        length = int(self.headers.get("Content-Length", 0))
        if length > MAX_REQUEST_BYTES:
            return self._refuse(caller, f"A model request is larger than {MAX_REQUEST_BYTES} bytes.")
        body = self.rfile.read(length)
        if api not in _APIS:
            return self._refuse(caller, f'The stand-in has no "{api}". Replace that client with --setup.')
        try:
            request = json.loads(body)
            prompt = openai_api.read_prompt(request)
        except (ValueError, AttributeError, TypeError, KeyError):
            return self._refuse(caller, "A model request is not in OpenAI's format.")
        if prompt.without_result:  # The app's own fault, so it is not noted against the script.
            return self._reject(
                "Each tool call must be followed by its tool result. "
                f"These have none: {', '.join(prompt.without_result)}."
            )
        script = self.server.scripts.get(caller, ModelScript())
        reply = choose(script.replies, prompt)
        if isinstance(reply, str):
            if not script.automatic:
                return self._refuse(caller, reply)
            reply = automatic_reply(prompt, calls_tools=script.calls_tools)
            self.server.made_up_for.add(caller)
        build, stream = _APIS[api]
        whole = build(request, reply)
        if not request.get("stream"):
            return self._send(200, "application/json", json.dumps(whole))
        events = [*map(json.dumps, stream(whole)), "[DONE]"]
        return self._send(200, "text/event-stream", "".join(f"data: {event}\n\n" for event in events))

    def log_message(self, format: str, *args: Any) -> None:
        """Stderr is for progress."""

    def _refuse(self, caller: str, why: str) -> None:
        self.server.note_unanswered(caller, why)
        self._reject(why)

    def _reject(self, why: str) -> None:
        # 400 is a status that clients do not retry.
        self._send(400, "application/json", json.dumps({"error": {"message": why, "type": "replayproof"}}))

    def _send(self, status: int, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
