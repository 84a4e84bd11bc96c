"""Keeps the writes of a tool that runs a project's build backend in some folders. It needs the network."""

from __future__ import annotations

import json
import os
import sys

from replayproof.confinement import kernel
from replayproof.confinement.support import command_for, kernel_support


def writing_only_in(*folders: str) -> list[str]:
    """What to put before the tool's command."""
    return [*command_for(_start), json.dumps(folders)] if kernel_support().landlock else []


def _start() -> None:
    folders, *command = sys.argv[1:]
    kernel.drop_privileges()
    kernel.restrict_files(json.loads(folders), [])
    os.execv(command[0], command)
