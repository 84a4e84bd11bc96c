"""The two cases that come first, and that the others depend on."""

import dataclasses
from collections.abc import Sequence

from replayproof.apps.launch import App
from replayproof.commands.check import advice
from replayproof.commands.check.control import Control, blind_spots, learned, run_control
from replayproof.commands.check.findings import expect_no_repeats, expect_none
from replayproof.commands.check.judging import Judge
from replayproof.commands.check.walking import CannotJudge
from replayproof.story import Lab


@dataclasses.dataclass
class Baseline:
    app: App
    judge: Judge
    nodes: Sequence[str]
    control: Control | None = None
    """Set once the app has run to its end."""
    trusted: bool = False

    # A case of its own, because a violation in the same case would hide its error.
    def two_control_runs_agree(self, lab: Lab) -> None:
        """Two uninterrupted runs reach every named effect and end alike, so that they can be the measure."""
        first = run_control(lab, self.app, self.judge)
        lab.reset()
        # A case's second process has another hash seed, as any two real processes have.
        self.app.process(lab, "idle").close()
        second = run_control(lab, self.app, self.judge)
        judge = dataclasses.replace(
            self.judge, generated=learned(self.judge.generated, first.trace, second.trace)
        )
        self.control = dataclasses.replace(first, judge=judge)
        reasons = list(blind_spots(self.app, first, self.nodes))
        if departures := judge.departures([first.trace], second.trace):
            reasons.append(
                f"Two control runs differ, so a difference would prove nothing: {'; '.join(departures)}. "
                "Fix what varies with --setup or --stub, or name it with --ignore PATH."
            )
        if reasons:
            raise CannotJudge("\n".join(reasons))
        self.trusted = lab.check("differences between them", departures, [])

    def uninterrupted_in_one_process(self, lab: Lab) -> None:
        """The control itself: one process asks, is answered and finishes."""
        assert self.control is not None
        run = run_control(lab, self.app, self.control.judge)
        expect_no_repeats(lab, run.judge, run.trace)
        changed = run.judge.changed_types(run.trace, run.inputs)
        expect_none(lab, "the state keeps its types", changed, advice.CHANGED_TYPE)
