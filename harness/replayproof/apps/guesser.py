"""Derives what the user has not given, by trying the app.

Nothing is made up for an app that runs without it. Once an input, a tool call or an approval is ours,
the app runs in strict mode.
"""

import dataclasses
from typing import Any, NamedTuple

import msgspec
from msgspec import UNSET

from replayproof.apps import loading
from replayproof.apps.answers import as_answer
from replayproof.apps.effects import NamedEffect
from replayproof.apps.lab_host import LabHost, Reach
from replayproof.apps.launch import App
from replayproof.apps.substitutes import (
    STUB_RESULT,
    failing_tools,
    keys_missed_in,
    with_stubs,
    with_variables,
)
from replayproof.errors import InputError
from replayproof.plays.conversation import Answer, Conversation
from replayproof.plays.deeds import calls_of
from replayproof.plays.driver import play
from replayproof.plays.events import Started
from replayproof.plays.guesses import PLAIN_PAIRS, is_known
from replayproof.plays.history import History
from replayproof.plays.plan import Plan, Respond, Send
from replayproof.processes import ProcessFailure
from replayproof.story import Lab
from replayproof.story.backstage import Backstage
from replayproof.wire.projects import Loaded
from replayproof.wire.values import encode
from replayproof.wire.watching import ProposeInputs

EVERY_TOOL = NamedEffect("tool:*")
ASYNC_ONLY = ("No synchronous function", "does not support sync invocation", "Synchronous implementation")
# For questions that are no approvals, such as a number that is asked for until it is valid.
_PLAIN_ANSWERS = [*(yes for yes, _ in PLAIN_PAIRS), 1]
_MOST_PAUSES, _PAUSES_TO_TRY, _PAUSES_IF_ENDLESS, _MOST_STUBS = 50, 15, 2, 30


@dataclasses.dataclass(frozen=True)
class Guesses:
    """By the names of the options, with the values that were chosen."""

    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    model: bool = False
    plain_yes: Any = True
    history: History | None = None
    """Of the run that approves everything."""

    @property
    def shape_the_run(self) -> bool:
        """Then the app may never meet such a conversation, and nothing that it does is `violated`."""
        answers = self.history is not None and any(each.is_guessed for each in self.history.deliveries)
        return self.model or answers or bool(self.options.keys() & {"input", "context"})


def conversation_of(app: App, plain_yes: Any = True) -> Conversation:
    given = app.settings.options
    answers, rejections = (
        [as_answer(each) for each in written] for written in (given.answers, given.rejections)
    )
    inputs = [encode(each) for each in (given.input, *given.then)]
    return Conversation(
        inputs, answers, rejections, given.pauses or _MOST_PAUSES, Answer("value", encode(plain_yes))
    )


def complete(app: App, lab: Lab) -> tuple[App, Loaded, Guesses]:
    """Loads the app, and returns it with the guesses among its options."""
    given = app.settings.options
    if app.settings.replies or given.allow:
        return _completed(app, lab, may_stand_in=False).result()
    if given.setup:
        # It may see to the model in a way of its own.
        unaided = _completed(app, lab, may_stand_in=False)
        if not unaided.is_cut_off:
            return unaided.result()
        lab.reset()
    return _completed(app, lab, may_stand_in=True).result()


def _completed(app: App, lab: Lab, *, may_stand_in: bool) -> "_Guesser":
    given, as_given = app.settings.options, None
    if given.input is not UNSET:
        try:
            as_given = _Guesser(*loading.load(app, lab), lab)
            if not as_given.needs_more(may_stand_in):
                return as_given
        except InputError:
            if as_given or not may_stand_in:
                raise
    lab.reset()
    try:
        guesser = _loaded_for_guessing(
            dataclasses.replace(app, strict=True, automatic_model=may_stand_in), lab
        )
    except InputError:
        if as_given is None or not as_given.app.settings.options.answers:
            raise
        return as_given
    guesser.search()
    return guesser if guesser.result()[2].shape_the_run or as_given is None else as_given


def _loaded_for_guessing(app: App, lab: Lab) -> "_Guesser":
    keys: dict[str, str] = {}
    while True:
        try:
            return _Guesser(*loading.load(app, lab), lab, Guesses({"variables": keys} if keys else {}))
        except InputError as error:
            missing = keys_missed_in(str(error), app) if app.settings.options.input is UNSET else {}
            if not missing:
                raise
            Backstage(lab).forgive()
            lab.reset()
            app, keys = with_variables(app, missing), keys | missing


class _Attempt(NamedTuple):
    history: History
    reached: tuple[Any, ...]
    """The nodes, calls and lines that it ran."""
    is_doubtful: bool = False
    """Its yes changed nothing, while another one raised. That one may be right, and the input wrong."""

    @property
    def merit(self) -> tuple[bool, bool, bool, bool, int]:
        end, asked = self.history.end, bool(self.history.deliveries)
        return not end.raised, asked, not end.waits, not self.is_doubtful, len(self.reached[0])


class _Guesser:
    def __init__(self, app: App, loaded: Loaded, lab: Lab, guesses: Guesses | None = None) -> None:
        self.app, self._loaded, self._lab = app, loaded, lab
        self._guesses = guesses or Guesses()
        self._refused = False
        self.is_cut_off = False
        """The latest run raised after a connection was refused."""

    def needs_more(self, may_stand_in: bool) -> bool:
        """Tries the app as far as the user's own options take it."""
        end = self._attempt(None).history.end
        is_unanswered = end.waits and not self.app.settings.options.answers
        return is_unanswered or (may_stand_in and bool(self._refused or end.raised))

    def search(self) -> None:
        given = self.app.settings.options
        self._lab.reset()
        proposals = self.app.process(self._lab, "schemas").request(ProposeInputs())
        if given.context is UNSET and proposals.context:
            self._choose(context=proposals.context)
        best: tuple[_Attempt, Any, Any] | None = None
        for candidate in proposals.inputs if given.input is UNSET else [UNSET]:
            if candidate is not UNSET:
                self._choose(input=candidate)
            attempt, yes = self._best_answer()
            if best is None or attempt.merit > best[0].merit:
                best = attempt, yes, candidate
            if all(attempt.merit):
                break
        assert best is not None
        attempt, yes, candidate = best
        if candidate is not UNSET:
            self._choose(input=candidate)
        if attempt.history.end.waits and given.pauses is None:
            self._choose(pauses=_PAUSES_IF_ENDLESS)
        self._guesses = dataclasses.replace(self._guesses, plain_yes=yes, history=attempt.history)

    def result(self) -> tuple[App, Loaded, Guesses]:
        app, guesses = self.app, self._guesses
        if not app.settings.effects and (self._loaded.tools or guesses.model):
            app = dataclasses.replace(app, settings=dataclasses.replace(app.settings, effects=(EVERY_TOOL,)))
            guesses = dataclasses.replace(guesses, options=guesses.options | {"effects": [EVERY_TOOL.name]})
        return dataclasses.replace(app, automatic_model=guesses.model), self._loaded, guesses

    def _best_answer(self) -> tuple[_Attempt, Any]:
        """The first yes that the app tells apart from its no. Failing that, the one that gets furthest."""
        attempts = []
        for yes in _PLAIN_ANSWERS:
            attempt = self._with_failing_tools_stubbed(yes)
            plain = [
                each for each in attempt.history.deliveries if each.is_guessed and not is_known(each.question)
            ]
            if not plain:
                return attempt, yes
            if (
                all(attempt.merit)
                and self._attempt(yes, [each.number for each in plain]).reached != attempt.reached
            ):
                return attempt, yes
            attempts.append((attempt, yes))
        attempt, yes = max(attempts, key=lambda each: each[0].merit)
        return attempt._replace(is_doubtful=any(each.history.end.raised for each, _ in attempts)), yes

    def _with_failing_tools_stubbed(self, yes: Any) -> _Attempt:
        """With made-up arguments and no network a tool often fails, which says nothing of the graph."""
        for _ in range(_MOST_STUBS):
            attempt = self._attempt(yes)
            if not (self._guesses.model and (failed := list(failing_tools(attempt.history, self.app)))):
                break
            self._stub(failed)
        return attempt

    def _stub(self, tools: list[str]) -> None:
        self.app = with_stubs(self.app, tools)
        self._note("stubs", dict.fromkeys(tools, STUB_RESULT))

    def _note(self, option: str, more: dict[str, str]) -> None:
        options = self._guesses.options | {option: self._guesses.options.get(option, {}) | more}
        self._guesses = dataclasses.replace(self._guesses, options=options)

    def _attempt(self, yes: Any, reject: list[int] | None = None) -> _Attempt:
        """With no `yes`, no answer is made up."""
        lab, reach, settings = self._lab, Reach(), self.app.settings
        lab.reset()
        watched = dataclasses.replace(settings, effects=(EVERY_TOOL, *settings.effects))
        host = LabHost(lab, dataclasses.replace(self.app, settings=watched), reach)
        conversation = conversation_of(self.app, yes)
        if yes is None:
            conversation = dataclasses.replace(conversation, plain_yes=None)
        moves = Respond(pauses=_PAUSES_TO_TRY if yes is not None else None, reject=reject or [])
        try:
            history = play(Plan([Send(), moves]), conversation, host)
        except ProcessFailure:
            tool = f"tool:{host.stuck_tool}"
            if not (host.stuck_tool and self.app.made_up_replies(lab)) or tool in settings.stubs:
                raise
            Backstage(lab).forgive()
            self._stub([tool])
            return self._attempt(yes, reject)
        host.take_stock()
        self._refused = bool(host.refused)
        self.is_cut_off = bool(host.refused and history.end.raised)
        if self.app.made_up_replies(lab):
            self._guesses = dataclasses.replace(self._guesses, model=True)
        raised = history.end.raised
        if raised and any(text in raised.text for text in ASYNC_ONLY) and not self.app.drives_async:
            self.app = dataclasses.replace(self.app, drives_async=True)
            return self._attempt(yes, reject)
        if raised and "input" in self._guesses.options and (keys := keys_missed_in(raised.text, self.app)):
            self.app = with_variables(self.app, keys)
            self._note("variables", keys)
            return self._attempt(yes, reject)
        nodes = {each.event.by.node for each in history.each(Started)}
        return _Attempt(history, (nodes, [each.event.effect for each in calls_of(history)], reach.lines))

    def _choose(self, **options: Any) -> None:
        settings = self.app.settings
        settings = dataclasses.replace(settings, options=msgspec.structs.replace(settings.options, **options))
        self.app = dataclasses.replace(self.app, settings=settings)
        self._guesses = dataclasses.replace(self._guesses, options=self._guesses.options | options)
