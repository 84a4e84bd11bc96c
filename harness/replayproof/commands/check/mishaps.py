"""What the cases with a mishap share: the requests that meet one, and the recovery that follows it."""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

from replayproof.apps.hosts import host_for
from replayproof.commands.check.cases import case_of, trying
from replayproof.commands.check.plans import (
    Leg,
    legs_of,
)
from replayproof.commands.check.trial import AppTrial, Limits
from replayproof.plays.events import Call
from replayproof.plays.plan import (
    Mishap,
    Move,
    Recover,
    Respond,
)
from replayproof.runner import Case
from replayproof.wire.points import Point

_MOST_REQUESTS, _MOST_EFFECTS = 12, 16
# Of a path that the search has found, only requests with a call meet mishaps.
_MOST_GENERATED_REQUESTS = 3


class Mishaps:
    def __init__(self, trial: AppTrial, limits: Limits) -> None:
        self._trial, self._options, self._limits, baseline = trial, trial.options, limits, trial.baseline
        approved = [trial.approved, baseline.restarted] if baseline.restarted else [trial.approved]
        self._references = dataclasses.replace(baseline.references, approved=approved)
        legs = [leg for leg in legs_of(trial.control) if leg.exchange.saw(Call) or not trial.is_generated]
        most = _MOST_GENERATED_REQUESTS if trial.is_generated else _MOST_REQUESTS
        self._legs = limits.at_most(legs, most, "requests met mishaps")
        self._pauses = [leg for leg in self._legs if leg.is_answer]
        self._has_next_turn = trial.approved.turns > 1 and not trial.approved.of_turn(1).end.raised
        questions = (given.question for given in trial.control.deliveries)
        self._abilities, self._server = host_for(trial.app).abilities_with(trial.app), trial.app.server
        self._breakpoints = [question.node for question in questions if question.kind == "breakpoint"]

    def _recovering(self, leg: Leg, mishap: Mishap, days_later: int = 0) -> list[Move]:
        """It is followed to the next pause, from where the other cases take over."""
        rejoins_at = None if self._options.expect else leg.next_question
        return [*leg.cut_by(mishap), Recover(self._breakpoints, days_later), Respond(before=rejoins_at)]

    def _effects(self, leg: Leg) -> list[tuple[Point, Call]]:
        """Each call that is done when its point is passed, which one that pauses to ask is not."""
        points = [point for point in leg.exchange.points if point.has_fired]
        calls = zip(points, leg.exchange.saw(Call), strict=False)
        what = f"calls of request {leg.number} met a failure, a cancellation or a delay"
        return self._limits.at_most(
            [(point, call) for point, call in calls if not call.raised], _MOST_EFFECTS, what
        )

    def _case(
        self, name: str, about: str, plans: Sequence[list[Move]], essential: bool = False, **parameters: Any
    ) -> Iterator[Case]:
        if plans:
            play = trying(list(map(self._trial.plan, plans)), self._references, essential=essential)
            yield case_of(self._trial, name, about, play, **parameters)


def is_bare(leg: Leg) -> bool:
    return [given.answer.kind for given in leg.exchange.deliveries] == ["value"]
