"""Serves plain_graph.py on loopback for the scripts beside it. Attach both files to a bug report.

Each script exits 1 if its fault shows. For Aegra, set DATABASE_URL and REDIS_URL to empty databases.
"""

import atexit
import contextlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path
from typing import Any

FOLDER = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, FOLDER)
shutil.copy(Path(__file__).with_name("plain_graph.py"), FOLDER)
(FOLDER / "langgraph.json").write_text(
    '{"dependencies": ["."], "graphs": {"orders": "./plain_graph.py:graph"}}'
)
(FOLDER / "payments.log").touch()

AEGRA = "-m uvicorn aegra_api.main:app"
DEV = "-m langgraph_cli dev --no-browser --no-reload --n-jobs-per-worker 10"
SETTINGS = {
    "LANGGRAPH_CLI_NO_ANALYTICS": "1",
    "LANGGRAPH_NO_VERSION_CHECK": "1",
    "LANGSMITH_TRACING": "false",
}
SETTINGS |= {"AEGRA_CONFIG": "langgraph.json", "AUTH_TYPE": "noop", "CRON_ENABLED": "false"}
# Only so that recovery comes sooner.
SETTINGS |= {"LEASE_DURATION_SECONDS": "3", "HEARTBEAT_INTERVAL_SECONDS": "1", "REAPER_INTERVAL_SECONDS": "1"}


class Server:
    def __init__(self, name: str, **variables: str) -> None:
        """`name` is langgraph-dev, aegra or aegra-redis."""
        needed = {"aegra": ["DATABASE_URL"], "aegra-redis": ["DATABASE_URL", "REDIS_URL"]}.get(name, [])
        if not all(map(os.environ.get, needed)):
            raise RuntimeError(f"Set {' and '.join(needed)}.")
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        words = f"{AEGRA if needed else DEV} --host 127.0.0.1 --port {self.port}".split()
        variables = {
            **os.environ,
            **SETTINGS,
            "REDIS_BROKER_ENABLED": str(name == "aegra-redis"),
            **variables,
        }
        with (FOLDER / "server.log").open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, *words], cwd=FOLDER, env=variables, stdout=log, stderr=log
            )
        atexit.register(self.kill)
        while self.process.poll() is None:
            with contextlib.suppress(ConnectionError):
                self.send("GET", "/info")
                return
            time.sleep(0.1)
        raise RuntimeError(f"The server did not start:\n{(FOLDER / 'server.log').read_text()[-2000:]}")

    def open(self, method: str, path: str, body: Any = None) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {"Content-Type": "application/json", "Connection": "close"}
        connection.request(method, path, body and json.dumps(body), headers)
        return connection.getresponse()

    def send(self, method: str, path: str, body: Any = None) -> Any:
        with self.open(method, path, body) as response:
            return json.load(response) if response.status == 200 else {"status": response.status}

    def stream(self, thread: str, **run: Any) -> http.client.HTTPResponse:
        body = {"assistant_id": "orders", "stream_mode": ["updates"], "durability": "sync", **run}
        return self.open("POST", f"/threads/{thread}/runs/stream", body)

    def new_order(self, number: int = 1) -> str:
        """The id of a thread that waits at its first question."""
        thread = self.send("POST", "/threads", {"thread_id": str(uuid.uuid4())})["thread_id"]
        self.stream(thread, input={"number": number}).read()
        return thread

    def approve(self, thread: str) -> int:
        """The HTTP status, once the run or the server has ended."""
        status = 0
        with contextlib.suppress(ConnectionError, http.client.HTTPException):
            response = self.stream(thread, command={"resume": True})
            status = response.status
            response.read()
        return status

    def status(self, thread: str, patience: float = 15) -> Any:
        """The thread's, once it is no longer busy."""
        deadline = time.monotonic() + patience
        while (
            status := self.send("GET", f"/threads/{thread}")["status"]
        ) == "busy" and time.monotonic() < deadline:
            time.sleep(0.2)
        return status

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


def payments(number: int = 1) -> list[int]:
    lines = (line.split() for line in (FOLDER / "payments.log").read_text().splitlines())
    return [int(cents) for order, cents in lines if int(order) == number]


def expect(what: str, want: Any, got: Any) -> None:
    print(f"{what}: want {want}, got {got}")
    sys.exit(got != want)
