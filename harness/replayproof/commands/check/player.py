"""Plays the plans of one case on its host, has each history judged, and records what that finds."""

import dataclasses
from collections.abc import Iterable, Sequence

from replayproof.apps import saved_history
from replayproof.apps.hosts.app_host import AppHost
from replayproof.commands.check import saver_calls
from replayproof.commands.check.pins import pin_of
from replayproof.commands.check.reach import Reach
from replayproof.commands.check.trial import AppTrial, CaseResult, Limits, PlanSighting
from replayproof.confinement.refusals import Refusal
from replayproof.errors import HarnessError
from replayproof.judging import refusals
from replayproof.judging.checkers.apps import faults_in, without_the_refused
from replayproof.judging.checkers.apps.callers import changed_by_the_caller
from replayproof.judging.checkers.apps.expectations import carried_out
from replayproof.judging.faults import SEVERITIES, Fault
from replayproof.judging.references import JudgedPlay, References
from replayproof.model.check import PLAN_DIGITS, plan_prefix, plans_match
from replayproof.model.digests import canonical_digest
from replayproof.model.verdicts import Judgement
from replayproof.plays.driver import Driver
from replayproof.plays.history import History
from replayproof.plays.host import Expect
from replayproof.plays.plan import Look, Plan
from replayproof.processes import ProcessFailure
from replayproof.report.check.steps import steps_of
from replayproof.runner import Case
from replayproof.story.backstage import Backstage
from replayproof.story.journal import NotApplicable, without_generated_ids

NO_FAULT = "no checker finds a fault"
# The user's assertions are about the conversation that they gave.
_OUR_OWN_MOVES = {"new turn", "fork", "edit", "delay", "two turns", "other answer", "stale answer"}
# A plan with any other names points, which a direct call need not pass.
_PLAYABLE_DIRECTLY = {"new turn", "other answer", "second thread", "second delivery", "stale answer"}
# These facts refine a cause or a remedy. Receipts leave them out, so that better advice changes no digest.
_ONLY_FOR_ADVICE = ("edges", "rounds", "saver", "effect", "has_open_tool_call")


class CannotJudge(HarnessError):
    """The run says nothing about the app as it really behaves."""


def case_mark(case: Case) -> str:
    return plan_prefix(case.scenario.name, case.parameters)


class Player:
    def __init__(self, trial: AppTrial, case: Case, host: AppHost) -> None:
        self.trial, self.host, self.limits = trial, host, Limits(trial.prefix)
        self.result = CaseResult(trial, self.limits)
        self._case, self._name, self._backstage = case, case.scenario.name, Backstage(host.lab)

    def play(self, plan: Plan) -> History:
        self._require_the_moves(plan)
        return self.finished(plan, self.host.play(plan))

    def uncounted(self, plan: Plan) -> History:
        """A run that only helps to judge others, so that it counts as no test."""
        return self.driver(plan).play(plan.moves)

    def driver(self, plan: Plan, on_the_spot: History | None = None) -> Driver:
        """For a new thread in an empty lab. Its history counts as a test once it is `finished`."""
        self._require_the_moves(plan)
        self.host.begin(plan)
        return Driver(plan, self.host, on_the_spot)

    def finished(self, plan: Plan, history: History) -> History:
        """Adds what only the host knows: whether our stand-ins spoiled the run, and the user's assertions."""
        host, raised = self.host, history.end.raised
        host.take_stock()
        self.result.plays.append((plan, Reach.of(history, host.lines, host.tools)))
        history = dataclasses.replace(history, unrealistic=unrealistic(history, host))
        if raised and raised.origin == "graph":
            host.app.tell(f"{raised.line or 'the app'} raised {raised.type}", raised.text)
        is_as_declared = not (raised or history.unrealistic or _OUR_OWN_MOVES & set(history.troubles))
        return self._with_assertions(history) if self.trial.options.expect and is_as_declared else history

    def try_all(self, plans: Iterable[Plan], references: References, *, essential: bool) -> History | None:
        """Returns the last history. A plan that cannot be played costs a note, or if essential the case."""
        history, wanted = None, self.trial.only_plan
        if wanted and plans_match(wanted, case_mark(self._case)):
            plans = [plan for plan in plans if plans_match(wanted, self._id(plan))]
        for plan in plans:
            try:
                history = self.play(plan)
            except ProcessFailure as failure:
                self.forgive()
                if essential:
                    raise
                why = without_generated_ids(str(failure))
                self.limits.note(f"A plan of {self._name} could not be played: {why}")
                self._backstage.record(
                    Judgement("a plan can be played", [self._id(plan)], [], "not-applicable")
                )
                continue
            self.judge(plan, history, references)
            if history.unrealistic and essential:
                raise CannotJudge(history.unrealistic)
            if history.unrealistic:
                self.limits.note(f"{self._name} was not judged to its end. {history.unrealistic}")
        return history

    def judge(self, plan: Plan, history: History, references: References, *, is_new: bool = True) -> None:
        """A run with a mishap is blamed only for what goes beyond the runs without one."""
        baseline, control = self.trial.baseline, self.trial.approved
        play = JudgedPlay(history, references, baseline.rules)
        if plan.order == "writes-first":
            faults = saver_calls.lost_early_writes(plan, play, self.play)
        else:
            faults = faults_in(play)
        if edges := list(map(self.play, saver_calls.edges_to_ask(plan, history, faults))):
            judged = [(edge, faults_in(JudgedPlay(edge, references, baseline.rules))) for edge in edges]
            faults = saver_calls.blaming_the_saver(history, faults, judged, control)
        if history.troubles or not is_new:
            faults = [fault for fault in faults if fault.identity not in baseline.own_faults]
        if faults and baseline.can_play_directly and set(history.troubles) <= _PLAYABLE_DIRECTLY:
            faults = self._put_where_they_are(faults, plan, play)
        self.record(plan, history, faults)

    def record(self, plan: Plan, history: History, faults: list[Fault]) -> None:
        control = self.trial.approved if self.trial.baseline.references.approved else history
        self.save(plan, history)
        label, point = _label(history)
        faults = without_the_refused(faults, history, control)
        spoiled = _spoiled(history, faults)
        if not (faults or spoiled):
            self._backstage.record(Judgement(label + NO_FAULT, [], [], "holds", point=point))
            return
        pin = pin_of(self.trial, plan)
        if spoiled and pin:
            self.give_up(f"{self._name} was not judged. {spoiled}")
        elif spoiled:
            self._backstage.record(Judgement(label + "no refusal spoils the run", spoiled, None, "error"))
        how = (
            self._id(plan),
            steps_of(history),
            not history.troubles,
            plan.order == "lag",
            pin,
            history.caller,
        )
        for fault in faults:
            self._record(PlanSighting(fault, self._name, self._case.id, self.trial, *how), label, point)

    def _put_where_they_are(self, faults: list[Fault], plan: Plan, served: JudgedPlay) -> list[Fault]:
        """Those that the graph does not show when it is called directly are the caller's."""
        if any(served.history is run for run in served.references.approved) or Look() in plan.moves:
            return faults  # The references were held against the graph already, and a look calls nothing.
        direct = self.uncounted(dataclasses.replace(plan, is_direct=True))
        own = {fault.identity for fault in faults_in(dataclasses.replace(served, history=direct))}
        others = [fault for fault in faults if fault.identity not in own and fault.scope == "app"]
        verdict = min((fault.verdict for fault in others), key=SEVERITIES.index, default=None)
        changed = verdict and changed_by_the_caller(served.history, direct, served.rules, verdict)
        return [changed, *(fault for fault in faults if fault not in others)] if changed else faults

    def report(self, fault: Fault, steps: list[str]) -> None:
        """Records a fault that takes no play to see."""
        self._record(PlanSighting(fault, self._name, self._case.id, self.trial, case_mark(self._case), steps))

    def save(self, plan: Plan, history: History) -> None:
        secrets, show_values = self.trial.app.secrets(), self.trial.options.show_values
        saved = saved_history.encoded(self._id(plan), plan, history, secrets, show_values=show_values)
        self.result.saved_histories.append(saved)

    def forgive(self) -> None:
        """Keeps a process that failed from failing the case."""
        self._backstage.forgive()

    def give_up(self, why: str) -> None:
        """On what we generated. That it cannot be played says nothing against the app."""
        self.forgive()
        self.result.plays.clear()
        self.limits.note(without_generated_ids(why))
        self._backstage.record(Judgement("it can be played", False, True, "not-applicable"))

    def _record(self, sighting: PlanSighting, label: str = "", point: str | None = None) -> None:
        fault = sighting.fault
        if fault.verdict != "unknown":
            observed = list(map(without_generated_ids, fault.without_facts(*_ONLY_FOR_ADVICE).observed))
            self._backstage.record(
                Judgement(label + fault.code, observed, [], fault.verdict, None, point, fault.code)
            )
            self.result.sightings.append(sighting)

    def _id(self, plan: Plan) -> str:
        return f"{case_mark(self._case)}-{canonical_digest(repr(plan))[:PLAN_DIGITS]}"

    def _require_the_moves(self, plan: Plan) -> None:
        if lacking := self.host.lacks(plan.moves):
            raise NotApplicable(f"host:{lacking[0]}")

    def _with_assertions(self, history: History) -> History:
        app, baseline = self.host.app, self.trial.baseline
        functions = [app.inside(self.host.lab, function) for function in self.trial.options.expect]
        calls = carried_out(JudgedPlay(history, baseline.references, baseline.rules))
        deliveries = {(given.question.task, given.number): given for given in history.deliveries}
        found = []
        for unmet in self.host.unmet(Expect(functions, calls, list(deliveries.values()))):
            app.tell(f"--expect {unmet.function}", unmet.text)
            found.append(dataclasses.replace(unmet, message=unmet.message or app.savable(unmet.text)))
            if unmet.crashed:
                self.limits.note(f"--expect {unmet.function} raised {unmet.message} in {self._name}.")
        return dataclasses.replace(history, unmet=found)


def unrealistic(history: History, host: AppHost) -> str | None:
    """What fails because of our stand-in or our guard is no fault of the app."""
    if unanswered := host.unanswered():
        return unanswered[0]
    raised, refusal = history.end.raised, refusals.behind_the_error(history, host.refused)
    return f"The app raised {raised.type} after it was {_refused(refusal)}" if raised and refusal else None


def _spoiled(history: History, faults: Sequence[Fault]) -> str | None:
    """The error that stands for the faults which a refusal may have caused."""
    if history.unrealistic and refusals.met_in(history):
        return history.unrealistic
    if causes := [fault.facts["refusal"] for fault in faults if fault.code == refusals.REFUSED]:
        return f"A run went wrong, but cannot be judged, since the app was {_refused(causes[-1])}"
    return None


def _refused(refusal: Refusal) -> str:
    return f"refused {refusal}. {refusal.remedy}"


def _label(history: History) -> tuple[str, str | None]:
    """What tells this run from the others of its case, and the point of its kill."""
    if (mishap := history.mishap) is None:
        return "", None
    if mishap.kind == "kill":
        return f"{mishap.point}: ", str(mishap.point)
    sequel = ", then a new turn" if "new turn" in history.troubles else ""
    return f"{mishap.kind} at {mishap.point}{sequel}: ", None
