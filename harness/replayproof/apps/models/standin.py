"""A server on loopback that speaks the providers' protocols, and chooses every reply."""

import contextlib
import json
import logging
import re
import socketserver
import threading
import urllib.parse
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from typing import Any

from replayproof.apps.models.apis import APIS
from replayproof.apps.models.apis.api import Json, ModelApi, ModelRequest, UnservedRequest
from replayproof.apps.models.automatic import automatic_reply
from replayproof.apps.models.kept_responses import KeptResponses
from replayproof.apps.models.replies import ModelTurn, choose
from replayproof.plays.conversation import ModelScript
from replayproof.wire.models import tokens_in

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
        self.turns: dict[str, list[ModelTurn]] = {}
        """Of the callers that are listened to."""
        self.kept = KeptResponses()
        self._unanswered: dict[str, list[str]] = {}
        self._told: set[str] = set()

    def url(self, caller: str, script: ModelScript) -> str:
        self.scripts[caller] = script
        return f"http://{self.address}/{caller}/v1"

    def start_over(self, caller: str, script: ModelScript, *, listens: bool = False) -> None:
        self.scripts[caller] = script
        if listens:
            self.turns[caller] = []
        self.made_up_for.discard(caller)
        self._unanswered.pop(caller, None)

    def unanswered(self, caller: str) -> list[str]:
        """Kept because an app may catch the error, and go on along a path that it never takes for real."""
        return list(self._unanswered.get(caller, []))

    def note_unanswered(self, caller: str, why: str) -> str:
        self._unanswered.setdefault(caller, []).append(why)
        return why

    def note_unserved(self, caller: str, what: str) -> str:
        """It is told at once, since an audit reports only that some reply was missing."""
        why = f"The model's stand-in cannot serve {what}. Replace that call with --setup or --stub."
        if why not in self._told:
            self._told.add(why)
            logging.getLogger(__name__).warning(why)
        return self.note_unanswered(caller, why)

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Callers get killed in mid-request."""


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
    """Every error is a 400, since clients do not retry that."""

    server: StandIn

    def do_POST(self) -> None:
        caller, _, path = urllib.parse.unquote(self.path.partition("?")[0])[1:].partition("/v1")
        api = next((api for api in APIS if re.search(f"{api.path}$", path) or _count_field(api, path)), None)
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(min(length, MAX_REQUEST_BYTES))
        if len(body) < min(length, MAX_REQUEST_BYTES):
            return  # Its process was killed.
        try:
            if api is None or self.command != "POST":
                raise UnservedRequest(f"{self.command} {_endpoint(path)}")
            if length > MAX_REQUEST_BYTES:
                raise UnservedRequest(f"a request of more than {MAX_REQUEST_BYTES} bytes")
            status, answer = self._answer(caller, api, ModelRequest(path, json.loads(body), self.server.kept))
        except Exception as error:  # Whatever it is, it must not reach the app as a fault of its own.
            what = str(error) if isinstance(error, UnservedRequest) else f"this form of {_endpoint(path)}"
            status, answer = 400, (api or APIS[0]).error(self.server.note_unserved(caller, what))
        self._send(status, answer)

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        """Stderr is for progress."""

    def _answer(self, caller: str, api: ModelApi, request: ModelRequest) -> tuple[int, Json | str]:
        prompt = api.read(request)
        if field := _count_field(api, request.path):
            texts = [*(message.text for message in prompt.messages), json.dumps(prompt.tools)]
            return 200, {field: sum(len(tokens_in(text)) for text in texts)}
        if prompt.refusal:  # The app's own fault, so it is not noted against the script.
            return 400, api.error(prompt.refusal)
        script = self.server.scripts.get(caller, ModelScript())
        reply = choose(script.replies, prompt)
        if isinstance(reply, str):
            if not script.automatic:
                why = f"{reply} Add a reply to the --replies file."
                return 400, api.error(self.server.note_unanswered(caller, why))
            reply = automatic_reply(prompt, calls_tools=script.calls_tools)
            self.server.made_up_for.add(caller)
        if caller in self.server.turns:
            self.server.turns[caller].append(ModelTurn(prompt, reply))
        whole = api.write(request, prompt, reply)
        return 200, "".join(api.stream(request, whole)) if api.is_streamed(request) else whole

    def _send(self, status: int, answer: Json | str) -> None:
        is_stream = isinstance(answer, str)
        body = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def _count_field(api: ModelApi, path: str) -> str | None:
    return api.counting[1] if api.counting and path.endswith(api.counting[0]) else None


def _endpoint(path: str) -> str:
    """Only the plain words after the API's version. The rest may be an id, or a key in a base URL."""
    names = re.split(r"([/:])", re.split(r"/v\d\w*(?=/)", path)[-1])
    return "".join(name if re.fullmatch(r"[/:]|[a-zA-Z_]{0,20}", name) else "*" for name in names)
