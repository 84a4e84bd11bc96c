"""Imports LangGraph once, then forks a worker for each request. A cold one starts a new interpreter instead.

Workers are this process's children, so it alone signals and reaps them. It reaps a child only in
the request that sends the last signal, so a kill cannot hit a reused PID.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import itertools
import os
import signal
import socket
import sys
import threading
import traceback
import types
from typing import Any, NoReturn

from replayproof.confinement.keeper import Keeper
from replayproof.wire.messages import pack, unpack
from replayproof.worker.preloading import preload
from replayproof.worker.serve import serve
from replayproof.worker.warmup import warm_up

_FORKED = types.ModuleType("replayproof.worker.forked")
"""Stands in `sys.modules` between what a worker inherits and what it imports."""


def serve_forks(descriptor: int, *, is_warm: bool) -> None:
    gc.disable()  # Nothing imported is garbage, and collecting costs a tenth of the start.
    if is_warm:
        warm_up()
    sys.dont_write_bytecode = True  # Not into the user's folders.
    sys.modules[_FORKED.__name__] = _FORKED
    gc.freeze()
    gc.enable()
    control = socket.socket(fileno=descriptor)
    control.set_inheritable(False)
    children: set[int] = set()
    keeper = Keeper(control, children)
    try:
        control.sendall(pack({"forkable": threading.active_count() == 1}))
        while received := _receive(control, keeper):
            request, descriptors = received
            if "end" in request:
                children.remove(request["end"])
                status = _end(request["end"])
                keeper.end_strays()
                control.sendall(pack({"status": status}))
            elif "preload" in request:
                _preload(request["preload"])
                control.sendall(pack({"forkable": threading.active_count() == 1}))
            else:
                child = _fork(keeper, request, descriptors, is_warm=is_warm)
                children.add(child)
                control.sendall(pack({"pid": child}))
    finally:
        while children:
            _end(children.pop())
        keeper.close()
        os._exit(0)


def _preload(names: list[str]) -> None:
    gc.disable()
    preload(names)
    sys.modules[_FORKED.__name__] = sys.modules.pop(_FORKED.__name__)
    gc.freeze()
    gc.enable()


def _receive(control: socket.socket, keeper: Keeper) -> tuple[dict[str, Any], list[int]] | None:
    keeper.serve_until_asked()
    line, descriptors, _, _ = socket.recv_fds(control, 65536, 2)
    while not line.endswith(b"\n"):
        more = control.recv(65536)
        if not more:
            return None
        line += more
    return unpack(line), descriptors


def _end(child: int) -> int:
    os.kill(child, signal.SIGKILL)
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(child, signal.SIGKILL)  # Whatever it started goes with it.
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def _fork(keeper: Keeper, request: dict[str, Any], descriptors: list[int], *, is_warm: bool) -> int:
    sys.stdout.flush()
    sys.stderr.flush()
    child = os.fork()
    if child == 0:
        _be_worker(keeper, request, *descriptors, is_warm=is_warm)
    for descriptor in descriptors:
        os.close(descriptor)
    return child


def _be_worker(
    keeper: Keeper, request: dict[str, Any], channel: int, output: int, *, is_warm: bool
) -> NoReturn:
    status = 1
    try:
        keeper.leave_behind()
        os.setsid()
        os.dup2(output, 1)
        os.dup2(output, 2)
        os.close(output)
        os.chdir(request["cwd"])
        os.environ.update(request["variables"])
        if not is_warm:
            _start_afresh(channel, keeper.handover.fileno())
        serve(channel, keeper.handover)
        _finish_cleanly()
        status = 0
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(status)


def _start_afresh(*descriptors: int) -> NoReturn:
    for descriptor in descriptors:
        os.set_inheritable(descriptor, True)
    os.execv(sys.executable, [sys.executable, sys.argv[0], "worker", *map(str, descriptors)])


def _finish_cleanly() -> None:
    """All that a real exit does for the code under test, without taking LangGraph's modules apart."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    # Looking at an inherited module would copy its page, and there are more than a thousand.
    for module in list(itertools.takewhile(lambda each: each is not _FORKED, reversed(sys.modules.values()))):
        # Dropping a module's globals closes the files and connections that it left open.
        namespace = vars(module) if type(module) is types.ModuleType else {}
        for key in reversed([key for key in namespace if not key.startswith("__")]):
            namespace[key] = None
    gc.collect()
    sys.stdout.flush()
    sys.stderr.flush()
