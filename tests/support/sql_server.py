"""A database server for the savers of `remote_savers.py`. Import the fixture `remote_savers`."""

import contextlib
import pickle
import runpy
import socketserver
import sqlite3
import threading
from pathlib import Path

import pytest

from support import ROOT

SAVERS = ROOT / "examples" / "savers"


class Handler(socketserver.StreamRequestHandler):
    def handle(self):
        with contextlib.suppress(ConnectionError):
            for line in self.rfile:
                self.wfile.write(
                    pickle.dumps(self.run(*pickle.loads(bytes.fromhex(line.decode())))).hex().encode() + b"\n"
                )

    def run(self, folder, statement, rows):
        """A request is one transaction."""
        with self.server.lock:
            if folder not in self.server.databases:
                self.server.databases[folder] = sqlite3.connect(":memory:", check_same_thread=False)
                self.server.databases[folder].executescript(self.server.tables)
            with self.server.databases[folder] as database:
                return [found for row in rows for found in database.execute(statement, row)]


@pytest.fixture(scope="module")
def remote_savers(tmp_path_factory):
    """The file of savers, bound to a server that lasts for the module."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads, server.lock, server.databases = True, threading.Lock(), {}
        server.tables = runpy.run_path(SAVERS / "plain_saver.py")["TABLES"]
        threading.Thread(target=server.serve_forever).start()
        folder = tmp_path_factory.mktemp("savers")
        (folder / "plain_saver.py").write_text((SAVERS / "plain_saver.py").read_text())
        source = Path(__file__).with_name("remote_savers.py").read_text()
        (folder / "remote_savers.py").write_text(f"PORT = {server.server_address[1]}\n{source}")
        yield folder / "remote_savers.py"
        server.shutdown()
