"""Temporary folders that a later command reclaims if their own was killed.

A folder is locked for as long as its process lives, so nothing rests on a process id or on its age.
"""

import contextlib
import fcntl
import os
import shutil
import socket
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    parent = Path(tempfile.gettempdir()).resolve()
    # Where machines share the folder, one may not see another's locks.
    prefix = f"replayproof-{zlib.crc32(socket.gethostname().encode()):08x}-"
    for earlier in parent.glob(f"{prefix}*"):
        with contextlib.suppress(OSError), _locked(earlier) as status:
            if status.st_uid == os.geteuid():
                shutil.rmtree(earlier, ignore_errors=True)
    folder = Path(tempfile.mkdtemp(prefix="replayproof-", dir=parent))
    with contextlib.ExitStack() as held:
        try:
            # It gets its name only once it is locked, and never on a file system without locks.
            with contextlib.suppress(OSError):
                held.enter_context(_locked(folder))
                folder = folder.rename(parent / folder.name.replace("replayproof-", prefix))
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def _locked(folder: Path) -> Iterator[os.stat_result]:
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield os.fstat(descriptor)
    finally:
        os.close(descriptor)
