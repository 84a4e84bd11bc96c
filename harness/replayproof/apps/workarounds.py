"""What an app may turn out to need beyond the user's options, and the signs by which a run shows that."""

import dataclasses
import re
from typing import Any, NamedTuple

from msgspec import UNSET

from replayproof.apps.effects import NamedEffect
from replayproof.apps.launch import App
from replayproof.judging.deeds import calls_of
from replayproof.plays.history import History

EVERY_TOOL = NamedEffect("tool:*")
STUB_RESULT, _MADE_UP_KEY = "Done.", "made-up-key"
_KEY_NAME = re.compile(r"\b[A-Z][A-Z0-9_]*_(?:KEY|TOKEN|SECRET|PASSWORD)\b")
# As LangGraph and LangChain word it.
_ASYNC_ONLY = ("No synchronous function", "does not support sync invocation", "Synchronous implementation")


class Workarounds(NamedTuple):
    answers: bool = False
    model: bool = False
    context: bool = False
    """Each of these three is true if we make it up."""
    drives_async: bool = False
    stubs: frozenset[str] = frozenset()

    def applied_to(self, app: App, context: Any) -> App:
        """An app that gets anything made up runs in strict mode."""
        app = with_stubs(app, dict.fromkeys(self.stubs, STUB_RESULT))
        if self.context and context is not None:
            app = with_options(app, context=context)
        is_strict = self.answers or self.model or self.context
        return dataclasses.replace(app, strict=is_strict, drives_async=self.drives_async)


def needs_async(history: History, app: App) -> bool:
    raised = history.end.raised
    return bool(raised and not app.drives_async and any(text in raised.text for text in _ASYNC_ONLY))


def may_lack_context(history: History, app: App) -> bool:
    """A served thread has stored its context. One that lacks a field fails before any node, or at a key."""
    raised = history.end.raised
    has_its_own = app.project.served and raised and raised.node and raised.type != "KeyError"
    return app.settings.options.context is UNSET and not has_its_own


def failing_tools(history: History, app: App) -> list[str]:
    """With made-up arguments, no network and no secret, a tool's failure says nothing of the graph."""
    failed = (moment.event for moment in calls_of(history) if moment.event.has_failed)
    effects = (call.effect for call in failed if not call.asks and call.effect not in app.settings.stubs)
    return [effect for effect in effects if effect.startswith("tool:")]


def keys_missed_in(message: str, app: App) -> dict[str, str]:
    """A checkout has no keys, and a client that wants one names its variable."""
    return {name: _MADE_UP_KEY for name in _KEY_NAME.findall(message) if name not in app.settings.variables}


def with_settings(app: App, **settings: Any) -> App:
    return dataclasses.replace(app, settings=dataclasses.replace(app.settings, **settings))


def with_options(app: App, **options: Any) -> App:
    return with_settings(app, options=dataclasses.replace(app.settings.options, **options))


def with_stubs(app: App, results: dict[str, Any]) -> App:
    return with_settings(app, stubs=app.settings.stubs | results)


def with_variables(app: App, more: dict[str, str]) -> App:
    app = with_options(app, variables=app.settings.options.variables | more)
    return with_settings(app, variables=app.settings.variables | more)


def watching_tools(app: App) -> App:
    return with_settings(app, effects=tuple(dict.fromkeys((EVERY_TOOL, *app.settings.effects))))
