"""Gives each play a process that is as the import left it.

The process that imported the app runs no play. It forks, and waits while the fork serves the controller
over the same socket. When that fork is told to end, the next takes its place and sends the reply.
"""

from __future__ import annotations

import contextlib
import mmap
import os
import signal
import socket
import stat
import threading
from collections.abc import Iterator
from typing import NoReturn

from replayproof.confinement import process_tree
from replayproof.plays.copy_requests import BeginForking, NextFork
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

_was_told_to_end: mmap.mmap
"""One byte that the fork shares with its parent. An app can exit with any status."""


@serves(BeginForking)
def begin(session: Session, request: BeginForking) -> str | None:
    global _was_told_to_end
    if obstacle := _what_a_fork_would_lack(str(session.dir.resolve())):
        return obstacle
    # A fork shares its place in each open file with its parent.
    places = {number: os.lseek(number, 0, os.SEEK_CUR) for number in _descriptors(stat.S_IFREG)}
    _was_told_to_end = mmap.mmap(-1, 1)
    signal_handler = signal.signal(signal.SIGCHLD, signal.SIG_DFL)  # The app's own might reap the fork.
    while fork := os.fork():
        status = os.waitpid(fork, 0)[1]
        if not _was_told_to_end[0]:
            _end_likewise(os.waitstatus_to_exitcode(status))
        _was_told_to_end[0] = 0
        with contextlib.suppress(ChildProcessError):
            os.waitpid(-1, os.WNOHANG)  # Raises unless the play has left a process behind.
            process_tree.end_children()
        for number, place in places.items():
            os.lseek(number, place, os.SEEK_SET)
    if signal_handler not in (None, signal.SIG_DFL):
        signal.signal(signal.SIGCHLD, signal_handler)
    return None


@serves(NextFork)
def end(session: Session, request: NextFork) -> NoReturn:
    _was_told_to_end[0] = 1
    os._exit(0)


def _what_a_fork_would_lack(case: str) -> str | None:
    """Or would share with other forks."""
    if threading.active_count() > 1 or process_tree.keeps_native_threads():
        return "starts a thread"
    if process_tree.children_of(os.getpid()):
        return "starts a process"
    if any(map(_is_connected, _descriptors(stat.S_IFSOCK))):
        return "opens a connection"
    with contextlib.suppress(OSError), open("/proc/self/maps") as mappings:
        if any(" rw-s " in line and case not in line for line in mappings):
            return "makes shared memory"
    return None


def _descriptors(kind: int) -> Iterator[int]:
    for number in map(int, os.listdir("/dev/fd")):
        with contextlib.suppress(OSError):  # The listing's own is closed by now.
            if stat.S_IFMT(os.fstat(number).st_mode) == kind:
                yield number


def _is_connected(descriptor: int) -> bool:
    """The ends of a socket pair, such as ours and an event loop's, have no address."""
    blocks = os.get_blocking(descriptor)
    try:
        with socket.socket(fileno=os.dup(descriptor)) as opened:
            return bool(opened.getpeername())
    except OSError:
        return False
    finally:
        os.set_blocking(descriptor, blocks)  # A default timeout that the app has set would change it.


def _end_likewise(status: int) -> NoReturn:
    if status < 0:
        with contextlib.suppress(OSError):  # SIGKILL has no handler.
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    os._exit(status)
