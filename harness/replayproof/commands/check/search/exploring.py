"""The search itself: it varies whatever has reached something new, taking turns among all that have."""

import collections
import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from replayproof.apps.search.answers import breakpoint_variations
from replayproof.apps.search.inputs import input_slots, input_variations
from replayproof.apps.search.replies import reply_variations
from replayproof.apps.search.variants import Variation
from replayproof.apps.workarounds import with_options
from replayproof.commands.check.plans import legs_of
from replayproof.commands.check.reach import Reach
from replayproof.commands.check.search import experiments
from replayproof.commands.check.search.playing import (
    PlayDied,
    PlayedVariant,
    SearchEnded,
    VariantPlayer,
    places_in,
)
from replayproof.commands.check.trial import AppTrial, Experiment
from replayproof.judging.checkers.apps import faults_in, without_the_refused
from replayproof.judging.checkers.apps.detours import unstopped
from replayproof.judging.references import JudgedPlay, References, Rules
from replayproof.plays.events import Call, Started
from replayproof.plays.history import History

_MOST_ERRORS = 8
_Faults = set[tuple[str, ...]]


class Way(NamedTuple):
    """A variant that deserves real processes."""

    trial: AppTrial
    has_a_fault: bool
    has_a_new_place: bool


class ConversationSearch:
    def __init__(self, origin: AppTrial, declared: Sequence[AppTrial], player: VariantPlayer) -> None:
        """`declared` are the paths of the origin's graph, itself among them."""
        self.ways: list[Way] = []
        self.suspects: list[Experiment] = []
        self.reach = Reach.pooled([trial.reach for trial in declared])
        self.left_out = 0
        self._origin, self._declared, self._player = origin, declared, player
        self._gating = [trial.baseline.references for trial in declared]
        self._queue: collections.deque[tuple[PlayedVariant, Iterator[list[Variation]]]] = collections.deque()
        # The rest is what has been seen, so that only what is new costs further plays.
        runs = [run for other in self._gating for run in (*other.approved, *other.rejected.values())]
        self._places = {place for run in runs for place in places_in(run)}
        self._faults = _Faults().union(*(trial.baseline.own_faults for trial in declared))
        self._edges = set(self.reach.edges)
        self._outlines: set[int] = set()
        self._answered: set[str] = set()
        self._breakpoints: set[str] = set()
        self._prompts: set[object] = set()
        self._errors: set[object] = set()

    def explore(self, usual: PlayedVariant) -> None:
        origin = self._origin
        usual = dataclasses.replace(usual, trial=dataclasses.replace(origin, app=usual.trial.app))
        self._faults |= self._faults_of(origin.approved, origin.baseline.references, origin.baseline.rules)
        self._outlines.add(_outline(usual))
        self._vary(usual, is_the_first=True)
        try:
            self._experiment(usual, with_threads=True)
            while self._queue:
                parent, series = self._queue.popleft()
                if variations := next(series, None):
                    self._queue.append((parent, series))
                    with contextlib.suppress(PlayDied):
                        self._follow(parent, variations)
        except SearchEnded:
            self.left_out = 1 + sum(1 for _, series in self._queue for _ in series)

    def _follow(self, parent: PlayedVariant, variations: list[Variation]) -> None:
        played = self._player.approving(parent.variant.plus(variations))
        if (outline := _outline(played)) in self._outlines or played.approved.unrealistic:
            return
        self._outlines.add(outline)
        if not played.ends_well:
            self._follow_the_error(played)
            return
        played = self._player.with_rejections(played, self._policy(played, parent, variations))
        faults, places = self._faults_in(played) - self._faults, places_in(played.approved) - self._places
        is_a_new_way = bool(played.reach.edges - self._edges and played.approved.events(Call))
        if places or not (played.reach.lines <= self.reach.lines and played.reach.edges <= self.reach.edges):
            self._vary(played)
        elif any(tuple(turn.prompt.callable_tools) not in self._prompts for turn in played.model_turns):
            self._vary_replies(played)
        self.reach = Reach.pooled([self.reach, played.reach])
        is_endless = played.approved.end.waits and not self._origin.control.end.waits
        if (faults or places or is_a_new_way) and not is_endless:
            self._keep(self._shrunk(played, faults, places), bool(faults), places)

    def _keep(self, played: PlayedVariant, has_a_fault: bool, places: set[object]) -> None:
        trial = played.trial
        self._faults |= self._faults_in(played)
        self._places |= places
        self._edges |= played.reach.edges
        if not played.variant.calls_at_once:
            self._gating.append(trial.baseline.references)
        if not places:  # The user's own path has shown what a second turn does there.
            trial = dataclasses.replace(
                trial, app=with_options(trial.app, skip=[*trial.options.skip, "turns"])
            )
        self.ways.append(Way(trial, has_a_fault, bool(places)))
        self._experiment(played, with_threads=bool(places) and not self._origin.control.deliveries)

    def _shrunk(self, played: PlayedVariant, faults: _Faults, places: set[object]) -> PlayedVariant:
        """Without each change that it can do without."""
        kinds, policy = _without_their_changes(faults), played.trial.baseline.rules.policy
        with contextlib.suppress(SearchEnded):
            for variation in played.variant.variations:
                if not (shorter := played.variant.without(variation)).variations:
                    break
                other = self._player.approving(shorter)
                keeps_its_way = kinds or places or played.reach.edges <= other.reach.edges
                if other.ends_well and keeps_its_way and places <= places_in(other.approved):
                    other = self._player.with_rejections(other, policy)
                    played = other if kinds <= _without_their_changes(self._faults_in(other)) else played
        return played

    def _follow_the_error(self, played: PlayedVariant) -> None:
        history = played.approved
        raised, calls = history.end.raised, tuple(call.effect for call in history.events(Call))
        error = raised and (raised.type, raised.line, calls)
        if error not in self._errors and len(self._errors) < _MOST_ERRORS and history.turns == 1:
            self._errors.add(error)
            self._try(experiments.raising(self._origin, played.trial))

    def _vary(self, played: PlayedVariant, *, is_the_first: bool = False) -> None:
        """A variant's inputs are varied only by the lines that it was the first to reach."""
        origin, proposals, history = self._origin, self._origin.proposals, played.approved
        runs = [history, *played.trial.baseline.references.rejected.values()]
        slots = input_slots(played.variant.inputs(origin.inputs), proposals.schema, runs)
        new_lines = {f"{file}:{number}" for file, number in played.reach.lines - self.reach.lines}
        uses = [use for use in proposals.uses if is_the_first or use.line in new_lines]
        spelled = origin.baseline.rules.generated.spelled
        self._queue.append((played, input_variations(slots, uses, spelled, all_kinds=is_the_first)))
        self._vary_replies(played)
        for leg in legs_of(history):
            for given in leg.exchange.deliveries:
                if given.question.kind == "breakpoint" and given.question.site not in self._breakpoints:
                    self._breakpoints.add(given.question.site)
                    ran = [started.by.node for started in history.through(leg.number - 1).events(Started)]
                    self._queue.append(
                        (played, breakpoint_variations(given, ran[-1:], origin.anatomy, proposals))
                    )

    def _vary_replies(self, played: PlayedVariant) -> None:
        answered = (exchange.saw(Call) for exchange in played.approved.exchanges if exchange.deliveries)
        gated = [calls[0].tool for calls in answered if calls and calls[0].tool]
        for series in reply_variations(played.model_turns, self._prompts, self._origin.proposals.uses, gated):
            self._queue.append((played, series))

    def _experiment(self, played: PlayedVariant, *, with_threads: bool) -> None:
        for experiment in experiments.with_other_answers(played.trial, self._answered):
            self._try(experiment)
        if with_threads and (other := self._player.second_input(played)) != played.trial.inputs[0]:
            for experiment in experiments.with_a_second_input(played.trial, other):
                self._try(experiment)

    def _try(self, experiment: Experiment) -> None:
        play = functools.partial(self._player.play, experiment.trial)
        with contextlib.suppress(PlayDied):
            history = play(experiment.plan)
            references = experiment.held_against(experiment.trial.baseline.references, play, confirms=False)
            if faults := self._faults_of(history, references, experiment.rules) - self._faults:
                self._faults |= faults
                self.suspects.append(experiment)

    def _policy(
        self, played: PlayedVariant, parent: PlayedVariant, variations: list[Variation]
    ) -> frozenset[object]:
        """The calls that it may make unasked: as its parent does, or as a declared path does."""
        places = _unstopped_places(parent.trial)
        edges, lines = played.reach.edges - parent.reach.edges, played.reach.lines - parent.reach.lines
        # A number on the same side of a limit may still reach a line of its own.
        is_of_numbers = all(own.input and type(own.input.value) in (int, float) for own in variations)
        for other in (trial for trial in self._declared if trial.key != self._origin.key):
            if edges <= other.reach.edges and (is_of_numbers or lines <= other.reach.lines):
                places |= _unstopped_places(other)
        return places

    def _faults_in(self, played: PlayedVariant) -> _Faults:
        baseline = played.trial.baseline
        references = dataclasses.replace(baseline.references, gating=self._gating)
        runs = (played.approved, *references.rejected.values())
        return _Faults().union(*(self._faults_of(run, references, baseline.rules) for run in runs))

    def _faults_of(self, history: History, references: References, rules: Rules) -> _Faults:
        faults = faults_in(JudgedPlay(history, references, rules))
        standing = without_the_refused(faults, history, self._origin.approved)
        return {fault.identity for fault in standing if fault.verdict != "unknown"}


def _without_their_changes(faults: _Faults) -> _Faults:
    return {identity[:4] for identity in faults}


def _unstopped_places(trial: AppTrial) -> frozenset[object]:
    return frozenset(deed.call.place for deed in unstopped(trial.baseline.references, trial.baseline.rules))


def _outline(played: PlayedVariant) -> int:
    """The same for runs that do the same, but for their values."""
    requests = (
        (
            *(given.question.site for given in exchange.deliveries),
            *(call.place for call in exchange.saw(Call)),
        )
        for exchange in played.approved.exchanges
    )
    offered = (tuple(turn.prompt.callable_tools) for turn in played.model_turns)
    return hash(
        (
            played.reach.lines,
            frozenset(played.reach.edges),
            *requests,
            *offered,
            repr(played.variant.decisions),
        )
    )
