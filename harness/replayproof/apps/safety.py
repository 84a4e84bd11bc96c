"""What this machine's kernel can enforce, and the end of the processes that an app leaves behind."""

import contextlib
import dataclasses
import functools
import json
import os
import resource
import secrets
import signal
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from replayproof.wire import kernel


@dataclasses.dataclass(frozen=True)
class KernelSupport:
    landlock: int = 0
    mounts: bool = False

    @property
    def enforces_strict_mode(self) -> bool:
        return self.landlock >= kernel.LANDLOCK_FOR_FILES

    @property
    def holds_network(self) -> bool:
        return self.landlock >= kernel.LANDLOCK_FOR_TCP


@functools.cache
def kernel_support() -> KernelSupport:
    probe = subprocess.run([sys.executable, "-I", "-S", kernel.__file__], capture_output=True, check=False)
    # A sandbox may answer a call that it does not know by killing the process.
    return KernelSupport(**json.loads(probe.stdout)) if probe.returncode == 0 else KernelSupport()


@contextlib.contextmanager
def ending_strays() -> Iterator[int | None]:
    """Adopts what workers leave behind, and at the end kills the children that bear the yielded mark."""
    if sys.platform != "linux":
        yield None
        return
    mark, earlier = 2**40 + secrets.randbits(40), kernel.adopt_orphans(True)
    try:
        yield mark
    finally:
        while strays := [child for child in _children() if _bears(child, mark)]:
            for child in strays:  # Unreaped, so its id is still its own. Its children become ours.
                with contextlib.suppress(ProcessLookupError, ChildProcessError):
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)
        kernel.adopt_orphans(earlier)


def _children() -> Iterator[int]:
    for status in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(status.read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                yield int(status.parent.name)


def _bears(process: int, mark: int) -> bool:
    try:
        return resource.prlimit(process, kernel.RLIMIT_LOCKS)[0] == mark
    except OSError:
        return False
