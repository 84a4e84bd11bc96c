"""The system calls through which a process could reach beyond its case.

Numbers are from the kernel's asm/unistd_64.h for x86-64, and asm-generic/unistd.h for Arm64.
"""

from __future__ import annotations

import os
from typing import Literal, NamedTuple

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}
IS_KNOWN_MACHINE = os.uname().machine in _MACHINES
_COLUMN, ARCHITECTURE = _MACHINES.get(os.uname().machine, (0, 0))
LAST_REVIEWED = 469
"""Newer calls fail as on an older kernel, since nobody has looked at what they can reach."""


class FileArgument(NamedTuple):
    """Where a call has the file that it changes. Numbers are the positions of arguments."""

    folder: int | None
    """A descriptor, at which a relative path starts. With no path, it is the file itself."""
    path: int | None
    use: Literal["write", "write link", "make", "replace", "remove"]
    flags: int | None = None
    """Those that may hold AT_SYMLINK_NOFOLLOW."""


class SystemCall(NamedTuple):
    numbers: tuple[int | None, int | None]
    files: tuple[FileArgument, ...] = ()
    open_flags: int | None = None

    @property
    def number(self) -> int | None:
        return self.numbers[_COLUMN]


_BY_PATH, _OF_A_LINK = (FileArgument(None, 0, "write"),), (FileArgument(None, 0, "write link"),)
_BY_DESCRIPTOR, _IN_A_FOLDER = (FileArgument(0, None, "write"),), (FileArgument(0, 1, "write"),)
_MOVED = (FileArgument(0, 1, "remove"), FileArgument(2, 3, "replace"))

SUPERVISED = {
    "connect": SystemCall((42, 203)),
    "bind": SystemCall((49, 200)),
    "sendto": SystemCall((44, 206)),
    "sendmsg": SystemCall((46, 211)),
    "sendmmsg": SystemCall((307, 269)),
    "kill": SystemCall((62, 129)),
    "execve": SystemCall((59, 221)),
    "chdir": SystemCall((80, 49)),
    "open": SystemCall((2, None), _BY_PATH, open_flags=1),
    "openat": SystemCall((257, 56), _IN_A_FOLDER, open_flags=2),
    "creat": SystemCall((85, None), _BY_PATH),
    "truncate": SystemCall((76, 45), _BY_PATH),
    "mkdir": SystemCall((83, None), (FileArgument(None, 0, "make"),)),
    "mkdirat": SystemCall((258, 34), (FileArgument(0, 1, "make"),)),
    "mknod": SystemCall((133, None), (FileArgument(None, 0, "make"),)),
    "mknodat": SystemCall((259, 33), (FileArgument(0, 1, "make"),)),
    "symlink": SystemCall((88, None), (FileArgument(None, 1, "make"),)),
    "symlinkat": SystemCall((266, 36), (FileArgument(1, 2, "make"),)),
    "link": SystemCall((86, None), (*_OF_A_LINK, FileArgument(None, 1, "make"))),
    "linkat": SystemCall((265, 37), (FileArgument(0, 1, "write link"), FileArgument(2, 3, "make"))),
    "unlink": SystemCall((87, None), (FileArgument(None, 0, "remove"),)),
    "rmdir": SystemCall((84, None), (FileArgument(None, 0, "remove"),)),
    "unlinkat": SystemCall((263, 35), (FileArgument(0, 1, "remove"),)),
    "rename": SystemCall((82, None), (FileArgument(None, 0, "remove"), FileArgument(None, 1, "replace"))),
    "renameat": SystemCall((264, 38), _MOVED),
    "renameat2": SystemCall((316, 276), _MOVED),
    # Landlock has no say in the rest.
    "chmod": SystemCall((90, None), _BY_PATH),
    "fchmod": SystemCall((91, 52), _BY_DESCRIPTOR),
    "fchmodat": SystemCall((268, 53), _IN_A_FOLDER),
    "chown": SystemCall((92, None), _BY_PATH),
    "lchown": SystemCall((94, None), _OF_A_LINK),
    "fchownat": SystemCall((260, 54), (FileArgument(0, 1, "write", flags=4),)),
    "utime": SystemCall((132, None), _BY_PATH),
    "utimes": SystemCall((235, None), _BY_PATH),
    "futimesat": SystemCall((261, None), _IN_A_FOLDER),
    "utimensat": SystemCall((280, 88), (FileArgument(0, 1, "write", flags=3),)),
    "setxattr": SystemCall((188, 5), _BY_PATH),
    "lsetxattr": SystemCall((189, 6), _OF_A_LINK),
    "fsetxattr": SystemCall((190, 7), _BY_DESCRIPTOR),
    "removexattr": SystemCall((197, 14), _BY_PATH),
    "lremovexattr": SystemCall((198, 15), _OF_A_LINK),
    "fremovexattr": SystemCall((199, 16), _BY_DESCRIPTOR),
}
WITHHELD = {
    # Their callers fall back on a call that is supervised.
    "pidfd_send_signal": SystemCall((424, 424)),
    "io_uring_setup": SystemCall((425, 425)),
    "openat2": SystemCall((437, 437)),
    "fchmodat2": SystemCall((452, 452)),
    "setxattrat": SystemCall((463, 463)),
    "removexattrat": SystemCall((466, 466)),
    "file_setattr": SystemCall((469, 469)),
    # Queues that other processes of the machine read.
    "msgget": SystemCall((68, 186)),
    "mq_open": SystemCall((240, 180)),
}
FCHOWN = SystemCall((93, 55))
"""It succeeds and does nothing. Under root SQLite makes it in each transaction, too often to supervise."""
SOCKET, SECCOMP = SystemCall((41, 198)), SystemCall((317, 277))
