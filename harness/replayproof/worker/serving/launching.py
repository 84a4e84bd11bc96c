"""Runs the server on the worker's main thread, where it gets signals as it does in production."""

from __future__ import annotations

import contextlib
import functools
import importlib.metadata
import inspect
import os
import runpy
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from replayproof.confinement.addresses import sockets_bound_to
from replayproof.plays.events import CodeLine
from replayproof.plays.host import Request
from replayproof.wire.servers import AwaitServer, DescribeService, ServiceDescription, StartServer
from replayproof.worker import activity, loading
from replayproof.worker.apps.code_lines import defined_at
from replayproof.worker.apps.confinement import project_file
from replayproof.worker.apps.watching import watchers
from replayproof.worker.endings import Refused
from replayproof.worker.handlers import serves
from replayproof.worker.serving.runs import RunWatch
from replayproof.worker.session import Session

HOST = "127.0.0.1"
_GLANCE_SECONDS, _LONGEST_DRAIN_SECONDS = 0.2, 30


class RunningServer:
    def __init__(self, session: Session, request: StartServer) -> None:
        self.spec = request.spec
        self.app = None if self.spec.command else loading.object_named(request.target)
        self.port = 0
        self.runs = RunWatch([watchers().effects.tasks], reads=True)
        self.requests = 0
        """How many it has not finished, with their background tasks. Known only of uvicorn."""
        config = project_file(request.target.rpartition(":")[0]) if self.spec.graph else None
        self.line = CodeLine(config or "", 1, "")
        """Of the handler that took the latest request."""
        self.error: BaseException | None = None
        """What that handler raised."""
        self.has_ended, self._has_started = threading.Event(), threading.Event()
        self.is_new = True
        """True until its first request, which also tells what it did as it started."""
        watchers().begin(Request("look"))
        session.main_job = self._run
        session.enter(contextlib.closing(self))

    def wait_until_it_listens(self) -> bool:
        while not self._has_started.wait(_GLANCE_SECONDS) and not (self.port and sockets_bound_to(self.port)):
            continue
        return not self.has_ended.is_set()

    def ask_to_stop(self) -> None:
        if not self.has_ended.is_set():
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)

    def close(self) -> None:
        self.ask_to_stop()
        self.has_ended.wait(_LONGEST_DRAIN_SECONDS)

    def _run(self) -> None:
        # uvicorn sends itself the signal again once it has stopped, and that must not end the worker.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        try:
            self.runs.install()
            self._watch_uvicorn()
            if self.spec.command:
                self._run_the_command(self.spec.command)
            else:
                self._run_uvicorn()
        except SystemExit:
            pass
        except BaseException:
            traceback.print_exc()
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            sys.stdout.flush()
            self.has_ended.set()
            self._has_started.set()

    def _run_uvicorn(self) -> None:
        """On a counted loop, so that saves land in the plan's order."""
        import uvicorn

        _count_anyios_threads()
        is_a_factory = not _is_asgi(self.app)
        config = uvicorn.Config(
            self.app, host=HOST, port=0, log_level="warning", factory=is_a_factory, ws="none"
        )
        with activity.counting():
            activity.CountedLoop().run_until_complete(uvicorn.Server(config).serve())

    def _run_the_command(self, words: list[str]) -> None:
        with socket.create_server((HOST, 0)) as free:
            self.port = free.getsockname()[1]
        program, *arguments = (word.replace("{port}", str(self.port)) for word in words)
        sys.path.insert(0, os.getcwd())
        if not Path(program).name.startswith("python"):
            sys.argv = [program, *arguments]
            scripts = importlib.metadata.entry_points(group="console_scripts", name=program)
            if not scripts:
                sys.exit(print(f'No package of the environment has the command "{program}".'))
            next(iter(scripts)).load()()
        elif arguments[0] == "-m":
            sys.argv = arguments[1:]
            runpy.run_module(arguments[1], run_name="__main__", alter_sys=True)
        else:
            sys.argv = arguments
            sys.path.insert(0, str(Path(arguments[0]).resolve().parent))
            runpy.run_path(os.path.abspath(arguments[0]), run_name="__main__")

    def _watch_uvicorn(self) -> None:
        import uvicorn

        startup = uvicorn.Server.startup

        @functools.wraps(startup)
        async def watched(server: Any, *arguments: Any, **options: Any) -> None:
            server.config.loaded_app = self._watched(server.config.loaded_app)
            await startup(server, *arguments, **options)
            if server.started:
                self.port = server.servers[0].sockets[0].getsockname()[1]
                self._has_started.set()

        uvicorn.Server.startup = watched

    def _watched(self, app: Any) -> Any:
        async def watched(scope: Any, receive: Any, send: Any) -> None:
            if scope["type"] != "http" or self.runs.is_aside:
                await app(scope, receive, send)
                return
            self.requests += 1
            try:
                await app(scope, receive, send)
            except Exception as error:
                self.error = error
                raise
            finally:
                self.line = defined_at(scope.get("endpoint")) or self.line
                with self.runs.changed:
                    self.requests -= 1
                    self.runs.changed.notify_all()

        return watched


@serves(StartServer)
def start(session: Session, request: StartServer) -> None:
    watchers().server = RunningServer(session, request)


@serves(AwaitServer)
def wait(session: Session, request: AwaitServer) -> bool:
    server = watchers().server
    if not server.wait_until_it_listens():
        return False
    # A server imports a graph's file under a name of its own, and `call:` names it by the plain one.
    for module in list(sys.modules.values()) if server.spec.graph else ():
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and project_file(file) and not file.endswith("__init__.py"):
            sys.modules.setdefault(Path(file).stem, module)
    return True


@serves(DescribeService)
def describe(session: Session, request: DescribeService) -> ServiceDescription:
    with contextlib.suppress(Refused):
        found = loading.object_named(request.target)
        returns = (
            str(getattr(found, "__annotations__", {}).get("return")) if inspect.isfunction(found) else ""
        )
        found = found() if "FastAPI" in returns or "Starlette" in returns else found
        if _is_asgi(found):
            return ServiceDescription(True, openapi_of(found))
    return ServiceDescription(False)


def openapi_of(app: Any) -> dict[str, Any]:
    with contextlib.suppress(Exception):  # Only FastAPI has it, and fails on some annotations.
        return dict(app.openapi())
    return {}


def _is_asgi(thing: Any) -> bool:
    with contextlib.suppress(TypeError, ValueError):
        return list(inspect.signature(thing).parameters)[1:] == ["receive", "send"]
    return False


def _count_anyios_threads() -> None:
    """Starlette runs a sync handler on one of them."""
    with contextlib.suppress(ImportError):
        import anyio.to_thread

        run_sync: Any = anyio.to_thread.run_sync

        async def counted(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
            def job() -> Any:
                with activity.counting():
                    return function(*arguments)

            return await run_sync(job, **options)

        anyio.to_thread.run_sync = counted  # type: ignore[assignment]
