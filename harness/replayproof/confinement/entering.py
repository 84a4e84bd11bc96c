"""How a worker gives up its ways out, before it imports anything of the user's."""

from __future__ import annotations

import array
import contextlib
import os
import socket
import sqlite3
import tempfile

from replayproof.confinement import kernel, redirection, seccomp
from replayproof.confinement.case_files import CaseFiles
from replayproof.confinement.case_log import CaseLog
from replayproof.confinement.grants import Confine
from replayproof.confinement.python_guard import PythonGuard
from replayproof.wire.messages import pack


def enter(grants: Confine, parent: socket.socket) -> CaseLog:
    """`parent` leads to the process that will supervise this one, and end what it leaves running."""
    copy, support = grants.copy, grants.kernel
    log = CaseLog(copy.case, os.getpid())
    log.add(0, "began")
    _renew_temporary_folders()
    kernel.adopt_orphans()  # So that what the app starts stays in this worker's family while that lives.
    if support.landlock or support.supervision:
        kernel.drop_privileges()
    if support.landlock:
        kernel.restrict_files([copy.case], grants.unreadable)
    listeners = [seccomp.install_filter()] if support.supervision else []
    with parent:
        rights = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", listeners))] if listeners else []
        parent.sendmsg([pack({"grants": grants, "worker": os.getpid()})], rights, seccomp.HANDOVER_FLAGS)
    for listener in listeners:
        os.close(listener)
    PythonGuard(grants, log).install()
    redirection.install(CaseFiles(copy, _have_it_owned if support.supervision else copy.own))
    os.chdir(grants.cwd)
    return log


def _renew_temporary_folders() -> None:
    """The fork server chose them before TMPDIR was set. SQLite needs one to sort large rows."""
    tempfile.tempdir = None
    folder = os.environ.get("TMPDIR", "").replace("'", "''")
    # It refuses a folder that is not there, which a user's own TMPDIR may be.
    with (
        contextlib.closing(sqlite3.connect(":memory:")) as connection,
        contextlib.suppress(sqlite3.OperationalError),
    ):
        connection.execute(f"PRAGMA temp_store_directory = '{folder}'")


def _have_it_owned(path: str) -> None:
    """By a change that changes nothing. Copying here would take a lock for which the supervisor may wait."""
    with contextlib.suppress(OSError):
        os.chown(path, -1, -1)
