"""Runs a command as on a machine that offers less: `lesser_machine.py [SYSTEM_CALL...] -- COMMAND...`.

The command has no capability, as with an ordinary user, and those calls fail, as under Docker's filter.
"""

import ctypes
import errno
import os
import struct
import sys

NUMBERS = {  # On x86-64, and on Arm64.
    "unshare": (272, 97),
    "mount": (165, 40),
    "seccomp": (317, 277),
    "landlock_create_ruleset": (444, 444),
}
LOAD_NUMBER, IF_EQUAL, RETURN, ALLOW, FAIL = 0x20, 0x15, 0x06, 0x7FFF0000, 0x00050000
PR_SET_SECCOMP, PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS, FILTER_MODE = 22, 24, 38, 2


def prctl(*arguments):
    widened = [ctypes.c_long(given) if isinstance(given, int) else given for given in (*arguments, 0, 0, 0)]
    return ctypes.CDLL(None).prctl(*widened[:5])


if __name__ == "__main__":
    end = sys.argv.index("--")
    program = [(LOAD_NUMBER, 0, 0, 0)]
    for name in sys.argv[1:end]:
        number = NUMBERS[name][os.uname().machine == "aarch64"]
        program += [(IF_EQUAL, 0, 1, number), (RETURN, 0, 0, FAIL | errno.EPERM)]
    program.append((RETURN, 0, 0, ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    for capability in range(64):
        prctl(PR_CAPBSET_DROP, capability)
    assert prctl(PR_SET_NO_NEW_PRIVS, 1) == 0
    assert prctl(PR_SET_SECCOMP, FILTER_MODE, struct.pack("HP", len(program), ctypes.addressof(code))) == 0
    os.execv(sys.argv[end + 1], sys.argv[end + 1 :])
