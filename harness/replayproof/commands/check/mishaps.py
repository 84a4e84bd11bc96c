"""Kills and races. LangGraph promises no exactly-once under these, so what is found is a hazard."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from replayproof.apps.launch import App
from replayproof.commands.check import advice
from replayproof.commands.check.control import Control
from replayproof.commands.check.findings import expect_no_repeats, expect_none
from replayproof.commands.check.stories import AS_THE_CONTROL, reach, rejections_from
from replayproof.commands.check.traces import Question, Stop
from replayproof.commands.check.walking import Walk
from replayproof.story import Lab, Outcome


class _Answered(NamedTuple):
    pause: int
    step: int | None
    question: Question
    answer: Any


@dataclass(frozen=True)
class Mishaps:
    """Each public method is a story. `pause` counts from 1; a request is 0 for the input, else its pause."""

    app: App
    control: Control

    def killed_at_every_point(self, lab: Lab, request: int, order: str) -> None:
        """One request is killed at each node, effect and save in turn, and a new process takes over."""
        walk = Walk(lab, self.app, restarts=False, order=order)
        points = self._send(walk, request).points
        # By then a call or a tool has done its work, and is only about to be counted.
        for point in [point for point in points if not point.startswith("before:effect:")]:
            lab.reset()
            self._kill_and_recover(Walk(lab, self.app, restarts=False, order=order), request, point)

    def two_reviewers_race(self, lab: Lab, pause: int, second: str) -> None:
        """Two processes load the waiting thread. The first approves and finishes; then the second decides."""
        control, judge = self.control.trace, self.control.judge
        walk = Walk(lab, self.app, restarts=False)
        reach(walk, self.control, pause)
        asked, approval = walk.stops[-1], control.answers[pause - 1]
        rejections = rejections_from(self.app, self.control, pause)
        decision = approval if second == "approves" else [next(rejections) for _ in approval]
        loaded = _last_load(control.stops[pause].points)
        held = [
            walk.send(walk.open(name), asked, answers, hold_at=loaded)
            for name, answers in (("first reviewer", approval), ("second reviewer", decision))
        ]
        for outcome in held:
            walk.note(outcome.process, outcome.release())
        walk.require_realistic()
        expect_no_repeats(lab, judge, walk.trace(), advice.REPEAT_IN_RACE, hazard=True)
        if second == "rejects":
            approved, last = walk.stops[-2:]
            overruled = not walk.error and not (
                judge.same(approved.state, last.state) and approved.place == last.place
            )
            problems = [f"the approval {asked.place} was acted on, and then so was the rejection"] * overruled
            expect_none(lab, "one decision stands", problems, advice.CONFLICT, hazard=True)

    def _send(self, walk: Walk, request: int, **hold: Any) -> Outcome:
        if request == 0:
            return walk.send(walk.shared("victim"), None, **hold)
        walk.shared("victim")
        reach(walk, self.control, request)
        return walk.send(walk.shared(), walk.stops[-1], self.control.trace.answers[request - 1], **hold)

    def _kill_and_recover(self, walk: Walk, request: int, point: str) -> None:
        lab, judge, control = walk.lab, self.control.judge, self.control.trace
        passed = self._send(walk, request, hold_at=point).points
        walk.kill()
        walk.recover()
        asked_again = self._finish(walk, request)
        walk.require_realistic()
        how: Any = {"hazard": True, "point": point}
        expect_no_repeats(lab, judge, walk.trace(), advice.REPEAT_AFTER_KILL, **how)
        if request and control.answers[request - 1]:
            # A request that dies before any node has seen it might as well never have arrived.
            acted_on = any(each.startswith("node:") for each in passed[:-1])
            lost = [f"node {node} asked again" for node in dict.fromkeys(asked_again) if acted_on]
            expect_none(lab, "the answer is kept", lost, advice.LOST_ANSWER, **how)
        departures = judge.departures([control], walk.trace(), only_the_end=True)
        expect_none(lab, AS_THE_CONTROL, departures, advice.OTHER_OUTCOME, **how)

    def _finish(self, walk: Walk, request: int) -> list[str]:
        """Answer each question as the control did. Returns the nodes that had been answered before."""
        control, asked_again = self.control.trace, []
        script = [
            _Answered(pause, stop.step, question, answer)
            for pause, (stop, answers) in enumerate(zip(control.stops, control.answers, strict=False), 1)
            for question, answer in zip(stop.questions, answers, strict=True)
            if pause >= request
        ]
        for _ in control.stops:
            stop = walk.stops[-1]
            done = self.control.judge.same_place(stop, control.stops[-1])
            if done or not walk.waits or len(script) < len(stop.questions):
                break
            lines = [self._take(script, stop, question) for question in stop.questions]
            asked_again += [line.question.node for line in lines if line.pause == request]
            walk.answer([line.answer for line in lines])
        return asked_again

    def _take(self, script: list[_Answered], stop: Stop, question: Question) -> _Answered:
        """The control's answer to this question or, if it had no such question, its next one."""
        same = (
            index
            for index, line in enumerate(script)
            if (line.step, line.question.node) == (stop.step, question.node)
            and self.control.judge.same(line.question.value, question.value)
        )
        return script.pop(next(same, 0))


def _last_load(points: list[str]) -> str:
    """The point at which a resume has read all that it will, down to the subgraph that waits."""
    loaded = points[0]
    for point in points:
        if point.startswith(("before:put:", "before:effect:call:", "before:effect:tool:")):
            break
        loaded = point if point.startswith("after:get_tuple") else loaded
    return loaded
