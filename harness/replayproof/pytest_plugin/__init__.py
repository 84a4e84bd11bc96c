"""Runs the scenarios of a test file as ordinary tests, one for each case.

Every pytest run loads this module, so the harness is imported only once a scenario turns up.
"""

from typing import Any

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("replayproof")
    for name, what in (("env", "An ENV"), ("store", "A STORE"), ("with", "A package on top of the lock")):
        group.addoption(f"--replayproof-{name}", action="append", default=[], help=f"{what}. Repeatable.")
    group.addoption("--replayproof-python", help="The interpreter of the environment.")
    group.addoption("--replayproof-fail-on", choices=["hazard"], help="Fail on a hazard; do not just warn.")


def pytest_pycollect_makeitem(collector: pytest.Module | pytest.Class, name: str, obj: Any) -> Any:
    if (type(obj).__module__, type(obj).__name__) != ("replayproof.story.definition", "Scenario"):
        return None
    from replayproof.pytest_plugin.items import items_for

    return items_for(collector, name, obj)
