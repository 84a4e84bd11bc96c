"""Plays the plans of one case in its lab, has each history judged, and records what that finds."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from replayproof.apps.lab_host import LabHost
from replayproof.commands.check import refusals, saved_history, saver_calls
from replayproof.commands.check.coverage import note_reach
from replayproof.commands.check.trial import AppTrial, PlanSighting
from replayproof.errors import HarnessError
from replayproof.judging.checkers.apps import faults_in
from replayproof.judging.faults import Fault
from replayproof.judging.matching import same_key
from replayproof.judging.references import JudgedPlay, References
from replayproof.model.check import PLAN_DIGITS, plan_prefix, plans_match
from replayproof.model.digests import canonical_digest
from replayproof.model.verdicts import Judgement
from replayproof.plays.driver import Driver
from replayproof.plays.history import History, Unmet
from replayproof.plays.host import Expect
from replayproof.plays.plan import Move, Plan, Restart
from replayproof.processes import ProcessFailure
from replayproof.report.check.steps import steps_of
from replayproof.runner import Case
from replayproof.story import Lab
from replayproof.story.backstage import Backstage, Bookmark
from replayproof.story.journal import without_generated_ids

NO_FAULT = "no checker finds a fault"
# The user's assertions are about the conversation that they gave.
_OUR_OWN_MOVES = {"new turn", "fork", "edit", "delay"}


class CannotJudge(HarnessError):
    """The run says nothing about the app as it really behaves."""


def case_mark(case: Case) -> str:
    return plan_prefix(case.scenario.name, case.parameters)


def plan_id(case: Case, plan: Plan) -> str:
    return f"{case_mark(case)}-{canonical_digest(repr(plan))[:PLAN_DIGITS]}"


@dataclasses.dataclass(frozen=True)
class _Prefix:
    moves: Sequence[Move]
    bookmark: Bookmark
    driver: Driver


class Player:
    def __init__(
        self, trial: AppTrial, lab: Lab, case: Case, *, covers: bool = True, inside: bool = False
    ) -> None:
        """With `inside`, histories list the points inside the saver's calls too."""
        self._trial, self._lab, self._case, self._inside = trial, lab, case, inside
        self._backstage, self._reach = Backstage(lab), trial.reach if covers else None
        self._prefix: _Prefix | None = None
        self._saved: list[bytes] = []
        self._missed, self._secrets = 0, trial.app.secrets()
        self.host = LabHost(lab, trial.app, self._reach)

    def driver(self, plan: Plan, spot: History | None = None) -> Driver:
        """For a new thread in an empty lab."""
        self._backstage.kill_all()
        self._lab.reset()
        self.host, self._prefix, self._missed = LabHost(self._lab, self._trial.app, self._reach), None, 0
        self.host.looks_inside = self._inside
        return Driver(plan, self.host, spot)

    def play(self, plan: Plan) -> History:
        """Plans that agree up to their first restart share that part, where the lab can be put back."""
        cut = next((place + 1 for place, move in enumerate(plan.moves) if move == Restart()), 0)
        shared, rest = plan.moves[:cut], plan.moves[cut:]
        if not shared or not self._can_go_back():
            return self.finished(self.driver(plan).play(plan.moves))
        if self._prefix and self._prefix.moves == shared:
            self._backstage.go_back(self._prefix.bookmark)
            self.host.start_over()
            self._missed = len(self._trial.app.unanswered(self._lab))
        else:
            driver = self.driver(plan)
            driver.play(shared)
            self._prefix = _Prefix(shared, self._backstage.bookmark(), driver)
        return self.finished(self._prefix.driver.copy().play(rest))

    def finished(self, history: History) -> History:
        """With what only the lab knows: the user's assertions, and whether our stand-ins spoiled the run."""
        self.host.take_stock()
        note_reach(self._trial, history)
        history = dataclasses.replace(history, unrealistic=self._unrealistic(history))
        if (raised := history.end.raised) and raised.origin == "graph":
            self._trial.app.tell(f"{raised.line or 'the app'} raised {raised.type}", raised.text)
        functions = [
            self._trial.app.inside(self._lab, each) for each in self._trial.app.settings.options.expect
        ]
        if (
            not functions
            or history.end.raised
            or history.unrealistic
            or _OUR_OWN_MOVES & set(history.troubles)
        ):
            return history
        attempts = (
            deed.attempts for deed in JudgedPlay(history, self._trial.references, self._trial.rules).deeds
        )
        # What a provider that honours keys carries out.
        calls = [
            at for each in attempts for at in each if at is each[0] or not same_key(each[0].event, at.event)
        ]
        calls.sort(key=lambda each: each.position)
        deliveries = list({(each.question.task, each.number): each for each in history.deliveries}.values())
        unmet = self.host.process.request(Expect(functions, [each.event for each in calls], deliveries))
        unmet = list(map(self._savable, unmet))
        for each in (each for each in unmet if each.crashed):
            self._trial.note(f"--expect {each.function} raised {each.message} in {self._case.scenario.name}.")
        return dataclasses.replace(history, unmet=unmet)

    def chosen(self, plans: Iterable[Plan]) -> Iterator[Plan]:
        wanted = self._trial.only_plan
        if not wanted or not plans_match(wanted, case_mark(self._case)):
            return iter(plans)
        return (each for each in plans if plans_match(wanted, plan_id(self._case, each)))

    def try_all(self, plans: Iterable[Plan], references: References, *, essential: bool) -> list[History]:
        """A plan of our own invention that cannot be played costs a note, and an essential one the case."""
        histories: list[History] = []
        for plan in self.chosen(plans):
            try:
                history = self.play(plan)
            except ProcessFailure as failure:
                self._backstage.forgive()
                if essential:
                    raise
                self._left_out(plan, str(failure))
                continue
            self.judge(plan, history, references)
            if history.unrealistic and essential:
                raise CannotJudge(history.unrealistic)
            if history.unrealistic:
                self._trial.note(
                    f"{self._case.scenario.name} was not judged to its end. {history.unrealistic}"
                )
            histories = [*histories[-1:], history]
        return histories

    def judge(self, plan: Plan, history: History, references: References, *, is_new: bool = True) -> None:
        """A run with a mishap is blamed only for what goes beyond the runs without one."""
        trial, faults = self._trial, faults_in(JudgedPlay(history, references, self._trial.rules))
        if edges := list(map(self.play, saver_calls.edges_to_ask(plan, history, faults))):
            judged = [(each, faults_in(JudgedPlay(each, references, trial.rules))) for each in edges]
            faults = saver_calls.blaming_the_saver(history, faults, judged, trial.approved)
        if history.troubles or not is_new:
            faults = [each for each in faults if each.identity not in trial.own_faults]
        self.save(plan, history)
        label, point = _label(history)
        faults, spoiled = refusals.sifted(faults, history, next(iter(trial.references.approved), None))
        if spoiled:
            self._backstage.record(Judgement(label + "no refusal spoils the run", spoiled, None, "error"))
        for fault in faults:
            self._record(fault, label, point)
            trial.sightings.append(self._sighting(fault, plan, history))
        if not faults and not spoiled:
            self._backstage.record(Judgement(label + NO_FAULT, [], [], "holds", point=point))

    def report(self, fault: Fault, steps: list[str]) -> None:
        """For one that takes no play to see."""
        case = self._case
        self._record(fault, "", None)
        self._trial.sightings.append(
            PlanSighting(fault, case.scenario.name, case.id, self._trial, case_mark(case), steps, True, False)
        )

    def _record(self, fault: Fault, label: str, point: str | None) -> None:
        observed = list(map(without_generated_ids, fault.observed))
        self._backstage.record(
            Judgement(
                label + fault.code,
                observed,
                [],
                "violated" if fault.verdict == "violated" else "hazard",
                None,
                point,
                fault.code,
            )
        )

    def save(self, plan: Plan, history: History) -> None:
        name, trial = plan_id(self._case, plan), self._trial
        self._saved.append(
            saved_history.encoded(name, plan, history, self._secrets, show_values=trial.rules.show_values)
        )
        self._trial.histories[self._case.id] = self._saved

    def _savable(self, unmet: Unmet) -> Unmet:
        self._trial.app.tell(f"--expect {unmet.function}", unmet.text)
        return dataclasses.replace(unmet, message=unmet.message or self._trial.app.savable(unmet.text))

    def _sighting(self, fault: Fault, plan: Plan, history: History) -> PlanSighting:
        case = self._case
        return PlanSighting(
            fault,
            case.scenario.name,
            case.id,
            self._trial,
            plan_id(case, plan),
            steps_of(history),
            is_unprovoked=not history.troubles,
            saves_late=plan.order == "lag",
        )

    def _left_out(self, plan: Plan, why: str) -> None:
        self._trial.note(
            f"A plan of {self._case.scenario.name} could not be played: {without_generated_ids(why)}"
        )
        self._backstage.record(
            Judgement("a plan can be played", [plan_id(self._case, plan)], [], "not-applicable")
        )
        self._prefix = None

    def _can_go_back(self) -> bool:
        return self._lab.has("sqlite-file") and not self._trial.app.keeps_state_elsewhere

    def _unrealistic(self, history: History) -> str | None:
        """What fails because of our stand-in or our guard is no fault of the app."""
        if unanswered := self._trial.app.unanswered(self._lab)[self._missed :]:
            return f"{unanswered[0]} Add a reply to the --replies file."
        return refusals.why_it_raised(history, self.host.refused)


def _label(history: History) -> tuple[str, str | None]:
    """What tells this run from the others of its case, and the point of its kill."""
    mishap = saver_calls.mishap_of(history)
    if mishap is None:
        return "", None
    if mishap.kind == "kill":
        return f"{mishap.point}: ", mishap.point
    return f"{mishap.kind} at {mishap.point}{', then a new turn' * ('new turn' in history.troubles)}: ", None
