"""The runs with no kill and no race. Here the app has no excuse, so what is found is violated."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from replayproof.apps.launch import App
from replayproof.commands.check import advice
from replayproof.commands.check.control import Control, in_turn
from replayproof.commands.check.findings import expect_no_repeats, expect_none
from replayproof.commands.check.walking import CannotJudge, Walk
from replayproof.story import Hazard, Lab
from replayproof.wire.values import same

# An app may redraft and ask again for ever, so rejecting stops after this many more pauses.
_MORE_REJECTIONS = 2
AS_THE_CONTROL = "it ends as the control does"


@dataclass(frozen=True)
class Stories:
    """Each public method is a story. `pause` counts from 1."""

    app: App
    control: Control

    def a_new_process_at_every_pause(self, lab: Lab) -> None:
        """Each answer arrives at a new process, which knows only what the store holds."""
        self._restarting(lab, [self.control], advice.LOST_BY_RESTART)

    def paused_and_resumed_in_two_environments(self, lab: Lab, other: Control) -> None:
        """The thread reaches a pause in one environment, and goes on in the other."""
        self._restarting(lab, [self.control, other], advice.LOST_BY_RELEASE)

    def the_reviewer_rejects(self, lab: Lab, pause: int) -> None:
        """Earlier questions are answered as in the control; this one and all later ones are rejected."""
        control, walk = self.control.trace, Walk(lab, self.app, restarts=True)
        reach(walk, self.control, pause)
        rejections = rejections_from(self.app, self.control, pause)
        for _ in range(len(control.answers) - pause + 1 + _MORE_REJECTIONS):
            if walk.waits:
                walk.answer([next(rejections) for _ in walk.stops[-1].questions])
        trace, judge = walk.trace(), self.control.judge
        late = judge.after_rejection(control, trace, pause - 1)
        expect_none(lab, "no effect fires after a rejection", late, advice.IGNORED_REJECTION)
        expect_no_repeats(lab, judge, trace)
        walk.require_realistic()
        if trace.raised:
            raise CannotJudge(
                f"Rejected {trace.stops[-2].place}, the app raised {trace.raised}. "
                "Give a --reject that it understands, or one for each question."
            )

    def one_rejection_among_approvals(self, lab: Lab, pause: int) -> None:
        """Only this pause is rejected, so that a gate which is ignored cannot hide behind a later one."""
        control, walk = self.control.trace, Walk(lab, self.app, restarts=True)
        reach(walk, self.control, pause)
        rejections = rejections_from(self.app, self.control, pause)
        walk.follow([[next(rejections) for _ in control.answers[pause - 1]], *control.answers[pause:]])
        ignored = self.control.judge.does_the_same(control, walk.trace())
        problems = [
            f"every named effect fired as if approved after the rejection {walk.stops[pause - 1].place}"
        ]
        # Not a violation: this question may guard something that was not named.
        expect_none(
            lab, "the rejection stops something", problems * ignored, advice.IGNORED_GATE, hazard=True
        )

    def an_answer_is_delivered_twice(self, lab: Lab, pause: int, by: str) -> None:
        """A double click or a redelivered message: a new process gets the same answer once more."""
        control, judge, by_id = self.control.trace, self.control.judge, by == "id"
        walk = Walk(lab, self.app, restarts=True)
        reach(walk, self.control, pause, by_id=by_id)
        asked, answers = walk.stops[-1], control.answers[pause - 1]
        walk.answer(answers, by_id=by_id)
        taken = False
        if not walk.error:
            once = walk.stops[-1]
            with walk.open("second delivery") as process:
                outcome = walk.send(process, asked, answers, by_id=by_id)
                # To refuse it is right, as long as the thread can still go on.
                if not outcome.error:
                    walk.note(process, outcome)
                    taken = once.waits and not judge.same_place(once, walk.stops[-1])
            problems = [f"the answer {asked.place} also ended the next wait, {once.place}"] * taken
            expect_none(lab, "the next question stays open", problems, advice.ANSWERS_THE_NEXT, hazard=True)
        # No graph can tell whom a bare answer was meant for, so what follows from that is not its fault.
        if taken and not by_id:
            return
        walk.follow(control.answers[pause + taken :], by_id=by_id)
        walk.require_realistic()
        expect_no_repeats(lab, judge, walk.trace())
        departures = judge.departures([control], walk.trace(), only_the_end=True)
        if departures and by_id and self._stuck_by_id(lab):
            stuck = [f"answered once by id, the thread still waits {walk.stops[-1].place}"]
            expect_none(lab, "answers by id arrive", stuck, advice.IDS_FAIL, hazard=True)
            return
        expect_none(
            lab, AS_THE_CONTROL, departures, advice.ANSWERS_THE_NEXT if taken else advice.LOST_BY_RESTART
        )

    def _stuck_by_id(self, lab: Lab) -> bool:
        """Whether ids fail even with no second delivery, which then is not to blame."""
        lab.reset()
        walk = Walk(lab, self.app, restarts=False)
        walk.start()
        walk.follow(self.control.trace.answers, by_id=True)
        return walk.waits and not self.control.judge.same_place(walk.stops[-1], self.control.trace.stops[-1])

    def _restarting(self, lab: Lab, controls: Sequence[Control], because: Hazard) -> None:
        walk, judge = Walk(lab, self.app, restarts=True), self.control.judge
        walk.start()
        walk.follow(self.control.trace.answers)
        walk.require_realistic()
        expect_no_repeats(lab, judge, walk.trace())
        expect_none(
            lab, AS_THE_CONTROL, judge.departures([each.trace for each in controls], walk.trace()), because
        )


def reach(walk: Walk, control: Control, pause: int, *, by_id: bool = False) -> None:
    """Take the thread to a pause, counted from 1, the way the control went."""
    walk.start()
    walk.follow(control.trace.answers[: pause - 1], by_id=by_id)
    walk.require_realistic()
    want, stop = control.trace.stops[pause - 1], walk.stops[-1]
    if not walk.waits or len(walk.stops) != pause or len(stop.questions) != len(want.questions):
        raise CannotJudge(f"The run did not get to the control's pause {want.place}.")


def rejections_from(app: App, control: Control, pause: int) -> Iterator[Any]:
    earlier = sum(map(len, control.trace.answers[: pause - 1]))
    return itertools.islice(in_turn(app.settings.options.rejections), earlier, None)


def can_reject(app: App, control: Control, pause: int) -> bool:
    """Not at a breakpoint, nor where `--reject` repeats the answer because the question is no approval."""
    pairs = zip(control.trace.answers[pause - 1], rejections_from(app, control, pause), strict=False)
    return not all(same(answer, rejection) for answer, rejection in pairs)
