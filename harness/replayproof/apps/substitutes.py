"""Stubs for the tools and dummies for the keys that an app lacks while it is cut off from the world."""

import dataclasses
import re
from collections.abc import Iterable, Iterator

from replayproof.apps.launch import App
from replayproof.judging.deeds import calls_of
from replayproof.plays.history import History

STUB_RESULT, _MADE_UP_KEY = "Done.", "made-up-key"
_KEY_NAME = re.compile(r"\b[A-Z][A-Z0-9_]*_(?:KEY|TOKEN|SECRET|PASSWORD)\b")


def failing_tools(history: History, app: App) -> Iterator[str]:
    for call in (each.event for each in calls_of(history)):
        fails = call.has_failed and not call.asks
        if fails and call.effect.startswith("tool:") and call.effect not in app.settings.stubs:
            yield call.effect


def with_stubs(app: App, tools: Iterable[str]) -> App:
    stubs = app.settings.stubs | dict.fromkeys(tools, STUB_RESULT)
    return dataclasses.replace(app, settings=dataclasses.replace(app.settings, stubs=stubs))


def keys_missed_in(message: str, app: App) -> dict[str, str]:
    """A checkout has no keys, and a client that wants one names its variable."""
    return {name: _MADE_UP_KEY for name in _KEY_NAME.findall(message) if name not in app.settings.variables}


def with_variables(app: App, more: dict[str, str]) -> App:
    given = app.settings.options
    options = dataclasses.replace(given, variables=given.variables | more)
    settings = dataclasses.replace(app.settings, options=options, variables=app.settings.variables | more)
    return dataclasses.replace(app, settings=settings)
