"""What this machine's kernel can enforce. Trying cannot be undone, so it takes a process of its own."""

from __future__ import annotations

import functools
import os
import signal
import subprocess
import sys
from collections.abc import Callable

from replayproof.confinement import kernel, process_tree, seccomp, system_calls
from replayproof.confinement.grants import KernelSupport


def command_for(function: Callable[[], None]) -> list[str]:
    """Runs a function of this package in a bare interpreter."""
    above_the_package, name = __file__.rsplit(os.sep, 3)[0], function.__name__
    program = (
        f"import sys; sys.path.append(sys.argv.pop(1)); from {function.__module__} import {name}; {name}()"
    )
    return [sys.executable, "-I", "-S", "-B", "-c", program, above_the_package]


@functools.cache
def kernel_support() -> KernelSupport:
    if sys.platform != "linux":
        return KernelSupport()
    found = subprocess.run(command_for(_report), capture_output=True, text=True, check=False).stdout.split()
    return KernelSupport(landlock="landlock" in found, supervision="supervision" in found)


def _report() -> None:
    if kernel.landlock_version() >= kernel.LEAST_LANDLOCK and _works(
        lambda: kernel.restrict_files(["/"], [])
    ):
        print("landlock", flush=True)
    if system_calls.IS_KNOWN_MACHINE and _works(seccomp.install_filter):
        print("supervision", flush=True)


def _works(restrict: Callable[[], object]) -> bool:
    """In a child, since a sandbox may answer a call that it does not know by killing the process."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            kernel.drop_privileges()
            restrict()
            os.write(writing, b"+")
            signal.pause()
        finally:
            os._exit(0)
    os.close(writing)
    try:
        is_restricted = bool(os.read(reading, 1))
        os.close(os.open(f"/proc/{child}/mem", os.O_RDONLY))
        return is_restricted and child in process_tree.children_of(os.getpid())
    except OSError:
        return False
    finally:
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
