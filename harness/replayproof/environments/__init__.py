"""Environments under test. An ENV is resolved to a `Lock`, and each run builds that afresh."""

from replayproof.environments.building import Environment, fresh_environment
from replayproof.environments.interpreters import choose_interpreter
from replayproof.environments.locks import Lock, saved_lock
from replayproof.environments.resolving import misfits, of_project, resolve_lock

__all__ = [
    "Environment",
    "Lock",
    "choose_interpreter",
    "fresh_environment",
    "misfits",
    "of_project",
    "resolve_lock",
    "saved_lock",
]
