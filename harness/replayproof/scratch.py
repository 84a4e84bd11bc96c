"""Temporary folders that a later command reclaims if their own was killed.

A folder is locked for as long as its process lives, so nothing rests on a process id or on its age.
"""

import contextlib
import fcntl
import os
import pwd
import shutil
import socket
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

INSTEAD_OF_ROOT = "nobody"
"""Who gets the folder of a server that refuses to run as root."""


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    with locked_folder(Path(tempfile.gettempdir()).resolve()) as (folder, _):
        yield folder


@contextlib.contextmanager
def locked_folder(parent: Path) -> Iterator[tuple[Path, list[int]]]:
    """With the descriptors that hold its lock, which a child that may outlive this process must inherit."""
    # Where machines share the folder, one may not see another's locks.
    prefix = f"replayproof-{zlib.crc32(socket.gethostname().encode()):08x}-"
    for earlier in parent.glob(f"{prefix}*"):
        with contextlib.suppress(OSError), _locked(earlier) as descriptor:
            if os.fstat(descriptor).st_uid in _own_users():
                shutil.rmtree(earlier, ignore_errors=True)
    folder = Path(tempfile.mkdtemp(prefix="replayproof-", dir=parent))
    with contextlib.ExitStack() as held:
        try:
            # It gets its name only once it is locked, and never on a file system without locks.
            descriptors = []
            with contextlib.suppress(OSError):
                descriptors.append(held.enter_context(_locked(folder)))
                folder = folder.rename(parent / folder.name.replace("replayproof-", prefix))
            yield folder, descriptors
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _own_users() -> set[int]:
    users = {os.geteuid()}
    with contextlib.suppress(KeyError):
        users.update([pwd.getpwnam(INSTEAD_OF_ROOT).pw_uid] if 0 in users else [])
    return users


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield descriptor
    finally:
        os.close(descriptor)
