"""Plays variants on the cheap host, within a budget of plays."""

import dataclasses
from typing import Any

from replayproof.apps.answer_search import AnswerSearch, Attempt, PlainAnswers
from replayproof.apps.hosts.forks import ForkHost
from replayproof.apps.models.replies import ModelTurn
from replayproof.apps.search.inputs import input_slots
from replayproof.apps.search.values import assigned, other_values
from replayproof.apps.search.variants import Variant
from replayproof.apps.workarounds import STUB_RESULT
from replayproof.commands.check.plans import rejectable, whole_turns
from replayproof.commands.check.player import unrealistic
from replayproof.commands.check.reach import Reach
from replayproof.commands.check.rejection_cases import rejection_move
from replayproof.commands.check.search.generated import generated_trial
from replayproof.commands.check.trial import AppTrial
from replayproof.judging.deeds import calls_of
from replayproof.judging.references import References
from replayproof.plays.history import History
from replayproof.plays.plan import Plan
from replayproof.processes import ProcessFailure
from replayproof.story.backstage import Backstage

_MOST_DEATHS, _MOST_REJECTIONS, _MOST_STUBS, _MOST_TRIES_OF_A_FIELD = 3, 4, 10, 4


class SearchEnded(Exception):
    """The budget is spent, or too many plays have hung or died."""


class PlayDied(Exception):
    pass


@dataclasses.dataclass(frozen=True)
class PlayedVariant:
    trial: AppTrial
    approved: History
    reach: Reach
    model_turns: list[ModelTurn]

    @property
    def variant(self) -> Variant:
        return self.trial.variant or Variant()

    @property
    def ends_well(self) -> bool:
        return not (self.approved.end.raised or self.approved.unrealistic)


class VariantPlayer:
    def __init__(self, origin: AppTrial, host: ForkHost, budget: int) -> None:
        self.plays = self.deaths = 0
        self._origin, self._host, self.budget = origin, host, budget
        self._working_tools: set[str] = set()

    def play(self, trial: AppTrial, plan: Plan) -> History:
        if self.plays >= self.budget or self.deaths >= _MOST_DEATHS:
            raise SearchEnded
        self.plays += 1
        self._host.stubs = trial.variant.stubs if trial.variant else {}
        try:
            history = self._host.play(plan)
            self._host.take_stock()
        except ProcessFailure:
            Backstage(self._host.lab).forgive()
            self.deaths += 1
            raise PlayDied from None
        return dataclasses.replace(history, unrealistic=unrealistic(history, self._host))

    def reach_of(self, latest: History) -> Reach:
        return Reach.of(latest, self._host.lines, self._host.tools)

    def approving(self, variant: Variant) -> PlayedVariant:
        """Adds to it the stubs and the answers that it turns out to need."""
        played = self._approved(variant)
        for _ in range(_MOST_STUBS):
            calls = self._host.tool_calls
            self._working_tools |= {call.effect for call in calls if not call.has_failed}
            failing = {
                call.effect for call in calls if call.has_failed and not call.asks
            } - self._working_tools
            if not (failing and played.model_turns and variant.variations):
                break
            variant = dataclasses.replace(
                variant, stubs={**variant.stubs, **dict.fromkeys(failing, STUB_RESULT)}
            )
            played = self._approved(variant)
        settled = variant.answers or self._origin.guesses.answers
        if not variant.variations or set(Attempt(played.approved).plain_sites) <= settled.by_site.keys():
            return played

        def attempt(answers: PlainAnswers) -> Attempt:
            answered = self._approved(dataclasses.replace(variant, answers=answers))
            return Attempt(answered.approved, frozenset(answered.reach.lines))

        _, answers = AnswerSearch(attempt, uses=self._origin.proposals.uses).best(settled)
        return self._approved(dataclasses.replace(variant, answers=answers))

    def with_rejections(self, played: PlayedVariant, policy: frozenset[object]) -> PlayedVariant:
        """Its trial gets the references that a check would give it, and `policy` among its rules."""
        rules = dataclasses.replace(played.trial.baseline.rules, policy=policy)
        rejected: dict[tuple[int, int], History] = {}
        references = References(approved=[played.approved], rejected=rejected)
        baseline = dataclasses.replace(played.trial.baseline, rules=rules, references=references)
        trial = dataclasses.replace(played.trial, baseline=baseline)
        for leg, number in rejectable(played.approved)[-_MOST_REJECTIONS:]:
            history = self.play(trial, trial.plan([*leg.approach(), rejection_move(trial, leg, number)]))
            if history.has_rejection and not (history.end.raised or history.unrealistic):
                rejected[leg.exchange.turn, number] = history
        return dataclasses.replace(played, trial=trial)

    def second_input(self, played: PlayedVariant) -> Any:
        """It differs in each free field in which it can, and still takes the same way."""
        trial, own, way = played.trial, played.trial.inputs[0], _way(played.approved.up_to(0))
        slots = [
            slot for slot in input_slots([own], trial.proposals.schema, [played.approved]) if slot.is_free
        ]
        choices = [(slot.path[1:], other_values(slot, trial.proposals.uses)) for slot in slots]

        def takes_the_same_way(other: Any) -> bool:
            plan = trial.plan(whole_turns(1), conversation=trial.conversation.with_inputs([other]))
            try:
                return _way(self.play(trial, plan)) == way
            except PlayDied:
                return False

        other = own
        for path, values in choices:
            other = assigned(other, path, values[0]) if values else other
        if other == own or takes_the_same_way(other):
            return other
        other = own
        for path, values in choices:
            candidates = [assigned(other, path, value) for value in values[:_MOST_TRIES_OF_A_FIELD]]
            other = next(filter(takes_the_same_way, candidates), other)
        return other

    def _approved(self, variant: Variant) -> PlayedVariant:
        trial = generated_trial(self._origin, variant)
        history = self.play(trial, trial.plan(whole_turns(trial.declared_turns)))
        return PlayedVariant(trial, history, self.reach_of(history), self._host.model_turns())


def places_in(history: History) -> set[object]:
    """Where it asks and calls."""
    calls = {moment.event.place for moment in calls_of(history) if not moment.event.has_failed}
    return {*calls, *(given.question.site for given in history.deliveries)}


def _way(history: History) -> tuple[object, ...]:
    return (
        history.nodes,
        history.end.nodes,
        bool(history.end.raised or history.unrealistic),
        places_in(history),
    )
