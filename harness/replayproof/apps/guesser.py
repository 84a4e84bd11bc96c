"""Derives what the user has not given, by trying the app.

Nothing is made up for an app that runs without it. Once an input, a tool call or an approval is ours,
the app runs in strict mode.
"""

import dataclasses
from typing import Any

from msgspec import UNSET

from replayproof.apps import loading
from replayproof.apps.answer_search import AnswerSearch, Attempt, PlainAnswers
from replayproof.apps.answers import as_answer
from replayproof.apps.effects import NamedEffect
from replayproof.apps.hosts.lab import LabHost
from replayproof.apps.launch import App
from replayproof.apps.search.values import with_known_values
from replayproof.apps.workarounds import (
    EVERY_TOOL,
    STUB_RESULT,
    failing_tools,
    keys_missed_in,
    needs_async,
    watching_tools,
    with_options,
    with_settings,
    with_stubs,
    with_variables,
)
from replayproof.errors import InputError
from replayproof.judging.deeds import calls_of
from replayproof.judging.references import Guess
from replayproof.plays.conversation import Conversation
from replayproof.plays.driver import Driver
from replayproof.plays.history import AppError, Exchange, History, Stop
from replayproof.plays.plan import Plan, Respond, Send
from replayproof.plays.reviewer import Reviewer
from replayproof.processes import OperationFailed, ProcessFailure
from replayproof.story import Lab
from replayproof.story.backstage import Backstage
from replayproof.wire.projects import Loaded
from replayproof.wire.uses import Use, distinct
from replayproof.wire.values import encode
from replayproof.wire.watching import ProposeInputs

_MOST_PAUSES, _PAUSES_TO_TRY, _PAUSES_IF_ENDLESS, _MOST_STUBS = 50, 15, 2, 30
# Each may be a hang, which takes the whole timeout.
_MOST_DEATHS = 3


@dataclasses.dataclass(frozen=True)
class Guesses:
    """By the names of the options, with the values that were chosen."""

    options: dict[str, Any] = dataclasses.field(default_factory=dict)
    model: bool = False
    answers: PlainAnswers = dataclasses.field(default_factory=lambda: PlainAnswers({}))
    history: History | None = None
    """Of the run that approves everything."""

    @property
    def of_the_conversation(self) -> frozenset[Guess]:
        deliveries = self.history.deliveries if self.history else []
        is_guessed: dict[Guess, bool] = {
            # What a stub hands to a node is as much ours as an input.
            "input": bool(self.options.keys() & {"input", "context", *(() if self.model else ["stubs"])}),
            "answers": any(delivery.is_guessed for delivery in deliveries),
            "model": self.model,
        }
        return frozenset(name for name in is_guessed if is_guessed[name])

    @property
    def shape_the_run(self) -> bool:
        """Then the app may never meet such a conversation."""
        return bool(self.of_the_conversation)


def conversation_of(app: App, plain: PlainAnswers | None) -> Conversation:
    """With no `plain`, no answer is made up."""
    given = app.settings.options
    answers, rejections = (
        [as_answer(each) for each in written] for written in (given.answers, given.rejections)
    )
    inputs = [encode(each) for each in (given.input, *given.then)]
    conversation = Conversation(inputs, answers, rejections, given.pauses or _MOST_PAUSES)
    return plain.given_in(conversation) if plain else conversation


def complete(app: App, lab: Lab) -> tuple[App, Loaded, Guesses]:
    """Loads the app, and returns it with the guesses among its options."""
    given = app.settings.options
    if app.settings.then_automatic and not given.allow:
        guesser = _loaded_for_guessing(dataclasses.replace(app, strict=True, automatic_model=True), lab)
        guesser.search()
        return guesser.result()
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
            as_given = _Guesser(*loading.load(app, lab, preloads=True), lab)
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
            return _Guesser(
                *loading.load(app, lab, preloads=True), lab, Guesses({"variables": keys} if keys else {})
            )
        except InputError as error:
            missing = keys_missed_in(str(error), app) if app.settings.options.input is UNSET else {}
            if not missing:
                raise
            Backstage(lab).forgive()
            lab.reset()
            app, keys = with_variables(app, missing), keys | missing


def _ended_by_its_answer(history: History, conversation: Conversation) -> History:
    """As if the request that its process did not survive had raised."""
    deliveries = list(filter(None, map(Reviewer(conversation).decide, history.end.questions)))
    stop = Stop([], None, None, raised=AppError(ProcessFailure.__name__, ""))
    return History([*history.exchanges, Exchange("answer", 0, 0, deliveries, stop=stop)])


class _Guesser:
    def __init__(self, app: App, loaded: Loaded, lab: Lab, guesses: Guesses | None = None) -> None:
        self.app, self._loaded, self._lab = app, loaded, lab
        self._guesses = guesses or Guesses()
        self._refused, self._deaths = False, 0
        self._met_a_failing_tool = self._stubs_any_failure = False
        self._tool_results: dict[str, Any] = {}
        self._uses: list[Use] = []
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
        mirrored = given.configurable if self.app.project.served else {}
        context = {key: value for key, value in (proposals.context or {}).items() if key not in mirrored}
        if given.context is UNSET and context:
            self._choose(context=context)
        self._tool_results, self._uses = proposals.tool_results, proposals.uses
        known = [with_known_values(made, proposals.schema, self._uses) for made in proposals.inputs]
        candidates = distinct([*proposals.inputs, *known]) if given.input is UNSET else [UNSET]
        attempt, answers, candidate = self._best_of(candidates)
        if given.input is UNSET and attempt.history.end.raised and self._met_a_failing_tool:
            self._stubs_any_failure = True  # No input of ours gets past the tool.
            attempt, answers, candidate = self._best_of(candidates)
        if candidate is not UNSET:
            self._choose(input=candidate)
        if attempt.history.end.waits and given.pauses is None:
            self._choose(pauses=_PAUSES_IF_ENDLESS)
        self._guesses = dataclasses.replace(self._guesses, answers=answers, history=attempt.history)

    def _best_of(self, inputs: list[Any]) -> tuple[Attempt, PlainAnswers, Any]:
        best: tuple[Attempt, PlainAnswers, Any] | None = None
        for candidate in inputs:
            if candidate is not UNSET:
                self._choose(input=candidate)
            attempt, answers = AnswerSearch(self._with_failing_tools_stubbed, uses=self._uses).best()
            if best is None or attempt.merit > best[0].merit:
                best = attempt, answers, candidate
            if all(attempt.merit):
                break
        assert best is not None
        return best

    def result(self) -> tuple[App, Loaded, Guesses]:
        app, guesses = self.app, self._guesses
        if not app.settings.effects and (self._loaded.tools or guesses.model or "stubs" in guesses.options):
            app = with_settings(app, effects=(EVERY_TOOL,))
            guesses = dataclasses.replace(guesses, options=guesses.options | {"effects": [EVERY_TOOL.name]})
        is_automatic = guesses.model or (app.automatic_model and app.settings.then_automatic)
        return dataclasses.replace(app, automatic_model=is_automatic), self._loaded, guesses

    def _with_failing_tools_stubbed(self, answers: PlainAnswers) -> Attempt:
        for _ in range(_MOST_STUBS):
            attempt = self._attempt(answers)
            failed = failing_tools(attempt.history, self.app)
            if not (failed and (self._guesses.model or self._stubs_a_nodes_tool(attempt.history))):
                self._met_a_failing_tool |= bool(failed)
                break
            self._stub(failed)
        return attempt

    def _stubs_a_nodes_tool(self, history: History) -> bool:
        """Not if the user has declared the whole run, or the stub would hide a call that they named."""
        if "input" not in self._guesses.options and self.app.settings.options.answers:
            return False
        calls = (moment.event for moment in calls_of(history))
        if any(call.has_failed and call.effect.startswith("call:") for call in calls):
            return False
        return self._stubs_any_failure or self.is_cut_off

    def _stub(self, tools: list[str]) -> None:
        """A model takes any text. A node expects what the tool says that it returns."""
        results = {} if self._guesses.model else self._tool_results
        stubs = {tool: results.get(tool.removeprefix("tool:"), STUB_RESULT) for tool in tools}
        self.app = with_stubs(self.app, stubs)
        self._note("stubs", stubs)

    def _note(self, option: str, more: dict[str, Any]) -> None:
        options = self._guesses.options | {option: self._guesses.options.get(option, {}) | more}
        self._guesses = dataclasses.replace(self._guesses, options=options)

    def _attempt(self, answers: PlainAnswers | None) -> Attempt:
        lab, settings = self._lab, self.app.settings
        lab.reset()
        host = LabHost(lab, watching_tools(self.app), covers=True)
        conversation = conversation_of(self.app, answers)
        plan = Plan([Send(), Respond(pauses=_PAUSES_TO_TRY if answers else None)], conversation)
        driver = Driver(plan, host)
        try:
            history = driver.play(plan.moves)
        except ProcessFailure as failure:
            tool, so_far = f"tool:{host.stuck_tool}", driver.play([])
            is_our_call = self.app.made_up_replies(lab) or "input" in self._guesses.options
            if host.stuck_tool and is_our_call and tool not in settings.stubs:
                Backstage(lab).forgive()
                self._stub([tool])
                return self._attempt(answers)
            self._deaths += not isinstance(failure, OperationFailed)
            if not (answers and so_far.exchanges) or self._deaths > _MOST_DEATHS:
                raise
            # Another answer may do better, and the check's own cases report this one if it is chosen.
            Backstage(lab).forgive()
            return Attempt(_ended_by_its_answer(so_far, conversation))
        host.take_stock()
        self._refused = bool(host.refused)
        self.is_cut_off = bool(host.refused and history.end.raised)
        if self.app.made_up_replies(lab):
            self._guesses = dataclasses.replace(self._guesses, model=True)
        raised = history.end.raised
        if needs_async(history, self.app):
            self.app = dataclasses.replace(self.app, drives_async=True)
            return self._attempt(answers)
        if raised and "input" in self._guesses.options and (keys := keys_missed_in(raised.text, self.app)):
            self.app = with_variables(self.app, keys)
            self._note("variables", keys)
            return self._attempt(answers)
        wanted = settings.effects or [NamedEffect(f"tool:{name}") for name in self._loaded.tools]
        fired = {moment.event.effect for moment in calls_of(history)}
        return Attempt(
            history, frozenset(host.lines), not all(any(map(effect.covers, fired)) for effect in wanted)
        )

    def _choose(self, **options: Any) -> None:
        self.app = with_options(self.app, **options)
        self._guesses = dataclasses.replace(self._guesses, options=self._guesses.options | options)
