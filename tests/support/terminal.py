"""The real command with its output on a pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import struct
import subprocess
import termios
from dataclasses import dataclass

from support import COMMAND


@dataclass(frozen=True)
class Shown:
    exit_code: int
    written: str

    @property
    def bars(self):
        """Each state of a bar that was drawn."""
        return [each.rstrip() for each in self.written.split("\r") if each.rstrip().endswith(" left")]

    @property
    def screen(self):
        """The lines that stay, after each carriage return has let the next text overwrite them."""
        lines = []
        for line in self.written.split("\n"):
            shown = ""
            for piece in line.split("\r"):
                shown = piece + shown[len(piece) :]
            lines.append(shown.rstrip())
        return lines


def on_a_terminal(*arguments, cwd, columns=100, env=None, react=None):
    """`react` gets the process and all that it has written, whenever that grows."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24 * bool(columns), columns, 0, 0))
    variables = {**os.environ, "TERM": "xterm", "NO_COLOR": "1", **(env or {})}
    streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
    written = b""
    with subprocess.Popen([*COMMAND, *map(str, arguments)], cwd=cwd, env=variables, **streams) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # How Linux says that the other end has closed.
            while piece := os.read(ours, 2**16):
                written += piece
                if react:
                    react(process, written.decode(errors="replace"))
    os.close(ours)
    return Shown(process.returncode, written.decode())
