"""Which cases a check has. Most follow from what the control did."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from replayproof.apps.launch import App
from replayproof.commands.check.control import Control
from replayproof.commands.check.mishaps import Mishaps
from replayproof.commands.check.stories import Stories, can_reject
from replayproof.runner import Case
from replayproof.stores import Store
from replayproof.story import Scenario


@dataclasses.dataclass(frozen=True)
class Planner:
    """For one environment and one store."""

    app: App
    hashes: Mapping[str, str]
    environment: str
    store: Store

    def case(self, story: Callable[..., None], **parameters: Any) -> Case:
        scenario = Scenario(
            name=story.__name__,
            story=story,
            description=inspect.cleandoc(story.__doc__ or ""),
            folder=self.app.project.root,
            topic="check",
            graph=self.app.project.target,
            needs=frozenset({"durable"}),
            settings=self.app.subject.settings,
            hashes=self.hashes,
        )
        return Case(scenario, (self.environment,), self.store, parameters)

    def after(self, control: Control) -> Iterator[Case]:
        stories, mishaps = Stories(self.app, control), Mishaps(self.app, control)
        trace, skip = control.trace, self.app.settings.options.skip
        if "kills" not in skip:  # The longest cases go first, so that the jobs end together.
            for request in range(len(trace.stops)):
                for order in ("eager", "lag"):
                    yield self.case(mishaps.killed_at_every_point, request=request, order=order)
        if trace.answers:
            yield self.case(stories.a_new_process_at_every_pause)
        for pause, answers in enumerate(trace.answers, 1):
            rejects = can_reject(self.app, control, pause)
            if rejects:
                yield self.case(stories.the_reviewer_rejects, pause=pause)
            if rejects and any(trace.answers[pause:]) and trace.firings[trace.fired_by[pause - 1] :]:
                yield self.case(stories.one_rejection_among_approvals, pause=pause)
            if len(answers) == 1:
                yield self.case(stories.an_answer_is_delivered_twice, pause=pause, by="value")
            if len(answers) > 1 or (answers and trace.stops[pause].waits):
                yield self.case(stories.an_answer_is_delivered_twice, pause=pause, by="id")
            if "races" not in skip:
                for second in ("approves", "rejects")[: 1 + rejects]:
                    yield self.case(mishaps.two_reviewers_race, pause=pause, second=second)

    def towards(self, control: Control, environment: str, other: Control) -> Iterator[Case]:
        """Paused here, and resumed in `environment`, whose control is `other`."""
        story = Stories(self.app, control).paused_and_resumed_in_two_environments

        def told(lab: Any, pause: int) -> None:
            story(lab, other)

        told.__name__, told.__doc__ = story.__name__, story.__doc__
        for pause in range(1, len(control.trace.answers) + 1):
            case = self.case(told, pause=pause)
            yield dataclasses.replace(case, environments=(self.environment, environment), switch_at=pause)
