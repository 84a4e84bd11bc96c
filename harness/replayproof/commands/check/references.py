"""The first case of a check: the runs that all others are held against."""

import dataclasses
import glob
from collections.abc import Sequence
from typing import Any, Literal

from replayproof.apps.search.inputs import input_slots
from replayproof.apps.search.values import Assignment, assigned, assignments, other_values
from replayproof.commands.check.cases import case_of
from replayproof.commands.check.plans import whole_turns
from replayproof.commands.check.player import CannotJudge, Player
from replayproof.commands.check.trial import AppTrial, Baseline
from replayproof.errors import InputError
from replayproof.findings.words import lines_of
from replayproof.judging.checkers.apps import faults_in
from replayproof.judging.checkers.apps.callers import (
    changed_by_the_caller,
    hears_what_is_sent,
    is_a_measure,
    lost_waits,
)
from replayproof.judging.checkers.apps.outcomes import lost_step
from replayproof.judging.checkers.apps.validity import raises_on_loading
from replayproof.judging.deeds import deeds_of
from replayproof.judging.departures import Departure, departures
from replayproof.judging.faults import MOST_LISTED, Fault, Severity
from replayproof.judging.offers import offered_beside
from replayproof.judging.references import JudgedPlay, References, Rules
from replayproof.plays.conversation import CONTINUE
from replayproof.plays.events import Ask, Call, Doubled, Made
from replayproof.plays.history import Delivery, History
from replayproof.plays.plan import Crash, Look, Move, Plan, Respond, Restart, Send
from replayproof.processes import ProcessFailure
from replayproof.runner import Case
from replayproof.wire.values import LARGE

_ABOUT = """Two runs that approve everything end alike, so that they can be the measure for the rest.
Beside them runs one whose questions are answered on the spot, with no pause."""

_EXPLAIN_THE_END = {
    "pause-changes-result",
    "question-swallowed",
    "answer-misrouted",
    "question-changed",
    "thread-jams",
    "work-lost",
}
# A coin that the app tosses passes for the hash seed in one of 4 ** this many checks.
_SEED_ROUNDS = 4
_MOST_OTHER_ANSWERS, _MOST_VARIED_TURNS = 6, 20


def reference_case(trial: AppTrial) -> Case:
    return case_of(trial, "two_control_runs_agree", _ABOUT, lambda player: _Controls(player).establish())


class _Controls:
    def __init__(self, player: Player) -> None:
        self._player, self._trial, self._options = player, player.trial, player.trial.options
        self._note, self._declared = player.limits.note, whole_turns(player.trial.declared_turns)
        self._skips_turns = "turns" in self._options.skip
        self._second_turn_raises = self._can_play_directly = False

    def establish(self) -> None:
        trial, player = self._trial, self._player
        first = self._control(trial.plan(self._declared, inspects=True))
        control = first.up_to(trial.declared_turns - 1)
        self._refuse_what_cannot_work(control)
        if trial.has_a_caller and not (first := self._as_far_as_the_caller_is_right(first)).exchanges:
            return
        # The search may get past a router at the start, and the check fails later if it does not.
        is_routed_away = "__start__" in trial.anatomy.routers and trial.anatomy.questions
        if not (control.end.raised or control.end.waits or control.nodes or is_routed_away):
            raise CannotJudge(
                "No node was seen to start. Either the input reaches none, or this LangGraph hides them."
            )
        refused = list(dict.fromkeys(player.host.refused))
        second = self._control(trial.plan(self._declared, reseeded=True))
        rules, varying, is_seeded = self._learn(first, second)
        references = References(
            approved=[first],
            reseeded=second if is_seeded else None,
            undoubled=self._undoubled(control),
            without_tool_calls=self._without_tool_calls(),
            otherwise=self._otherwise(first),
            varied_turns=self._varied_turns(first),
            unpaused=self._unpaused(control),
            unedited=self._unedited(control),
            first_turns={turn: self._as_first_turn(turn) for turn in range(1, trial.declared_turns)},
        )
        faults = faults_in(JudgedPlay(control, references, rules))
        own_faults = frozenset(fault.identity for fault in faults)
        baseline = Baseline(
            rules, references, own_faults=own_faults, can_play_directly=self._can_play_directly
        )
        player.result.baseline = baseline
        self._require_soundness(control, faults, varying)
        if refused:
            self._note(f"The app went on after it was refused {', '.join(dict.fromkeys(map(str, refused)))}.")
        player.host.lab.check("differences between them", [], [])
        player.result.baseline = dataclasses.replace(
            baseline,
            loses_waits=self._lost_wait(control),
            refused=refused,
            is_sound=True,
            second_turn_raises=self._second_turn_raises,
        )

    def _as_far_as_the_caller_is_right(self, served: History) -> History:
        """Its turns in which the door or server does what the graph does when it is called directly."""
        trial, rules = self._trial, self._trial.baseline.rules
        direct = self._aside(whole_turns(served.turns), is_direct=True)
        last = trial.declared_turns - 1
        if not direct or not is_a_measure(direct.up_to(last), served.up_to(last)):
            self._note(
                "The graph was not played directly: it needs what its door or server makes of an answer."
            )
            self._refuse_a_failing_route(served)
            return served
        self._can_play_directly = True
        for turn in dict.fromkeys((last, served.turns - 1)):
            so_far = served.up_to(turn)
            is_declared = turn == last and not (trial.guesses.shape_the_run or trial.is_generated)
            verdict: Severity = "violated" if is_declared else "hazard"
            if fault := changed_by_the_caller(so_far, direct.up_to(turn), rules, verdict):
                self._refuse_a_failing_route(so_far.up_to(last))
                self._player.record(trial.plan(whole_turns(turn + 1)), so_far, [fault])
                self._skips_turns = True
                return History([]) if turn == last else served.up_to(last)
        return served

    def _refuse_a_failing_route(self, served: History) -> None:
        raised = served.end.raised
        if self._trial.app.server and raised and raised.origin == "caller":
            self._player.result.bad_options = f"[server]: {raised.text}"
            raise InputError("a route does not work")

    def _lost_wait(self, control: History) -> Literal["restart", "crash"] | None:
        """A server's own saver is put to the test, since no other takes its place."""
        ways: dict[Literal["restart", "crash"], Move] = {"restart": Restart(), "crash": Crash()}
        for name, move in ways.items() if self._trial.app.server and control.through(0).end.waits else ():
            plan = self._trial.plan([Send(), move, Look()])
            history = self._player.play(plan)
            if faults := list(lost_waits(JudgedPlay(history))):
                saver = self._trial.anatomy.frail_saver
                self._player.record(
                    plan, history, [dataclasses.replace(faults[0], line=saver.line if saver else None)]
                )
                return name
        return None

    def _require_soundness(self, control: History, faults: list[Fault], varying: list[Departure]) -> None:
        """An app's own fault is never reported as the user's bad options, even if a guess has capped it."""
        is_guessed, told = (
            self._trial.guesses.shape_the_run or self._trial.is_generated,
            "; ".join(lines_of(varying)),
        )
        codes = {
            fault.code
            for fault in faults
            if fault.how != "seed" and (is_guessed or fault.verdict == "violated")
        }
        if not codes & _EXPLAIN_THE_END and not raises_on_loading(control):
            self._require_an_end(control)
        if varying and not (codes or is_guessed):
            self._note(f"Two control runs differ: {told}.")
            # A receipt's digest covers its error, so that holds no words of the table.
            subjects = "; ".join(departure.subject for departure in varying[:MOST_LISTED])
            raise CannotJudge(
                f"Two control runs differ, so a difference would prove nothing: {subjects}. "
                "Fix what varies with --setup or --stub, or name it with --ignore PATH."
            )
        if varying:
            self._note(f"Two control runs differ, so this was not compared: {told}.")

    def _control(self, plan: Plan) -> History:
        """The declared turns and, if that is one, a second of our own where the app takes it."""
        player, driver = self._player, self._player.driver(plan)
        history = player.finished(plan, driver.play(plan.moves))
        if history.unrealistic:
            raise CannotJudge(history.unrealistic)
        has_ended = not (history.end.raised or history.end.waits)
        if self._trial.declared_turns == 1 and has_ended and not self._skips_turns:
            two_turns = self._trial.plan(whole_turns(2))
            try:
                longer = player.finished(two_turns, driver.play([Send(1), Respond()]))
                why, raised = longer.unrealistic, longer.end.raised
            except ProcessFailure as failure:
                player.forgive()
                why, raised = str(failure), None
            if why:
                self._note(f"A second turn with the same input was left out; --then gives another. {why}")
            elif raised:
                self._second_turn_raises = True
                self._note(
                    "A second turn with the same input raises, so none met a mishap. --then gives another."
                )
            else:
                history, plan = dataclasses.replace(longer, unmet=history.unmet), two_turns
        player.save(plan, history)
        return history

    def _learn(self, first: History, second: History) -> tuple[Rules, list[Departure], bool]:
        """Returns rules that ignore what varies, what of that to tell, and whether the seed matters."""
        rules = self._trial.baseline.rules
        generated = rules.generated.learning(_values(first), _values(second))
        rules = dataclasses.replace(rules, generated=generated)
        declared = _between(first, second, self._trial.declared_turns - 1, rules)
        everywhere = _between(first, second, min(first.turns, second.turns) - 1, rules)
        seeded = self._due_to_the_seed(declared, [first, second], rules)
        large = [departure for departure in declared if LARGE in departure.path]
        for path in dict.fromkeys(departure.path.partition(f".{LARGE}")[0] for departure in large):
            self._note(
                f"{path} is too large to look into and varies from run to run, so it was not compared."
            )
        generated = dataclasses.replace(generated, ignore=(*generated.ignore, *_paths(everywhere)))
        rules = dataclasses.replace(rules, generated=generated, seeded=tuple(_paths(seeded)))
        return (
            rules,
            [departure for departure in declared if departure not in (*large, *seeded)],
            bool(seeded),
        )

    def _due_to_the_seed(
        self, varying: list[Departure], controls: list[History], rules: Rules
    ) -> list[Departure]:
        """Those of the differences that never show between runs with one seed."""
        for control in controls * _SEED_ROUNDS:
            if not varying:
                break
            again = self._player.uncounted(self._trial.plan(self._declared, reseeded=control is controls[1]))
            found = _between(control, again, self._trial.declared_turns - 1, rules)
            if not all(departure.path for departure in found):
                return []  # The two take different ways, so nothing is known of what lies behind.
            unsteady = {departure.subject for departure in found}
            varying = [departure for departure in varying if departure.subject not in unsteady]
        return varying

    def _without_tool_calls(self) -> History | None:
        """It tells a fault that needs a made-up tool call from one that any text would show."""
        guessed = self._trial.baseline.rules.guessed
        if "model" not in guessed or "input" in guessed:
            return None
        return self._aside(
            self._declared, replies=dataclasses.replace(self._trial.app.script, calls_tools=False)
        )

    def _otherwise(self, approved: History) -> list[History]:
        """If a later turn makes calls and skips a question: the turns again, with its other answers."""
        conversation = self._trial.conversation
        offers = {
            (given.question.site, repr(other)): conversation.by_site | {given.question.site: other}
            for given in _skipped_later(approved)
            for other in offered_beside(given)
        }
        if offers and self._options.allow:
            self._note("No other answer that a question offers was tried, since --allow lets calls out.")
            return []
        others = [dataclasses.replace(conversation, by_site=by_site) for by_site in offers.values()]
        runs = (
            self._aside(whole_turns(approved.turns), conversation=other)
            for other in others[:_MOST_OTHER_ANSWERS]
        )
        return list(filter(None, runs))

    def _varied_turns(self, approved: History) -> list[History]:
        """If a later turn makes calls and skips a question: a run in which a generated one asks it."""
        trial, skipped = self._trial, {given.question.site for given in _skipped_later(approved)}
        if not skipped or "search" in self._options.skip or trial.app.keeps_state_elsewhere:
            return []
        slots = input_slots(trial.inputs, trial.proposals.schema, [approved])
        slots = [slot for slot in slots if slot.path[0] == trial.declared_turns - 1 and not slot.is_absent]
        free = [
            Assignment(slot.path, value) for slot in slots if slot.is_free for value in other_values(slot)[:1]
        ]
        for changes in [free, *assignments(slots, trial.proposals.uses)][:_MOST_VARIED_TURNS]:
            varied = trial.inputs
            for change in changes:
                varied = assigned(varied, change.path, change.value)
            inputs = [trial.inputs[0], *varied[-1:] * (approved.turns - 1)]
            run = self._aside(
                whole_turns(approved.turns), conversation=trial.conversation.with_inputs(inputs)
            )
            if run and any(given.question.site in skipped for given in run.of_turn(1).deliveries):
                return [run]
        return []

    def _undoubled(self, control: History) -> dict[str, History]:
        """For each key that a reducer doubles before some call, the run in which it does not."""
        last_call = max((moment.position for moment in control.each(Call) if control.deliveries), default=0)
        names = dict.fromkeys(
            moment.event.name for moment in control.each(Doubled) if moment.position < last_call
        )
        runs = {name: self._aside(self._declared, inspects=True, undoubles=name) for name in names}
        return {name: run for name, run in runs.items() if run and not run.end.raised}

    def _unpaused(self, control: History) -> History | None:
        answers = {given.answer.kind for given in control.deliveries}
        questions = {given.question.kind for given in control.deliveries}
        if (
            answers - {"value", "continue"}
            or "raised" in questions
            or ("breakpoint" in questions and control.end.waits)
        ):
            self._note("No run without a pause was possible with these answers, so none was compared.")
            return None
        if not answers:
            return None
        if self._trial.has_a_caller and not hears_what_is_sent(control, self._trial.baseline.rules):
            self._note("The graph hears other answers than are sent, so no run without a pause was compared.")
            return None
        history = self._saved(self._trial.plan([Send(turn) for turn in range(control.turns)]), control)
        # Once the control has raised, there is no answer for the questions that it never reached.
        return None if history.unrealistic or history.end.raised else history

    def _unedited(self, control: History) -> History | None:
        """The run with no edit, if merely calling `update_state` loses some of its steps."""
        if not any(given.answer.kind == "edit" for given in control.deliveries):
            return None
        conversation = self._trial.conversation
        answers = [CONTINUE if answer.kind == "edit" else answer for answer in conversation.answers]
        plain = dataclasses.replace(conversation, answers=answers)
        unedited, touched = (
            self._saved(self._trial.plan([Send(), Respond(touch=touch)], conversation=plain))
            for touch in (False, True)
        )
        return unedited if lost_step(touched, unedited) and not touched.end.raised else None

    def _as_first_turn(self, turn: int) -> History:
        alone = dataclasses.replace(self._trial.conversation, inputs=[self._trial.conversation.inputs[turn]])
        return self._player.uncounted(self._trial.plan(whole_turns(1), conversation=alone))

    def _saved(self, plan: Plan, on_the_spot: History | None = None) -> History:
        history = self._player.finished(plan, self._player.driver(plan, on_the_spot).play(plan.moves))
        self._player.save(plan, history)
        return history

    def _aside(self, moves: list[Move], **changes: Any) -> History | None:
        """An uncounted run that may fail."""
        try:
            return self._player.uncounted(self._trial.plan(moves, **changes))
        except ProcessFailure:
            self._player.forgive()
            return None

    def _refuse_what_cannot_work(self, control: History) -> None:
        raised, deliveries, problem = control.end.raised, control.deliveries, None
        if raised and raised.origin in ("edit", "reviewer"):
            problem = (
                f"--answer {'edit' if raised.origin == 'edit' else 'call'}: raised {raised.type}: "
                f"{raised.text}."
            )
        elif crashed := [unmet for unmet in control.unmet if unmet.crashed]:
            unmet = crashed[0]
            problem = f"--expect {unmet.function} ({unmet.line}) raised {unmet.message}: {unmet.text}."
        elif self._options.through and not raised and not control.exchanges[0].points:
            problem = "--through: start() did not run the graph that it was given, so nothing can be seen."
        elif self._options.rejections and _only_takes_moves(deliveries):
            problem = (
                f"--reject: the graph waits at a breakpoint ({deliveries[0].question.node}), which takes "
                "no value.\nReject with leave, edit:JSON or call:module.function."
            )
        if problem:
            self._player.result.bad_options = problem
            raise InputError("the options cannot work")

    def _require_an_end(self, control: History) -> None:
        stop, answered = control.end, control.of_turn(control.turns - 1).deliveries
        if stop.raised:
            doing = f"resumed at {answered[-1].question.node}" if answered else "started"
            where = f" ({stop.raised.line})" if stop.raised.line else ""
            if self._trial.guesses.shape_the_run:
                where += ". That may be due to what was guessed: give --input, --answer or --replies."
            raise CannotJudge(f"When {doing}, with no restart, the app raised {stop.raised}{where}")
        if not stop.waits or (answered and answered[-1].answer.kind == "leave"):
            return
        if any(question.kind == "raised" for question in stop.questions) and self._options.pauses is None:
            raise CannotJudge(
                f"The graph raises NodeInterrupt at {', '.join(stop.nodes)} until its state changes. "
                "Give --answer edit:JSON."
            )
        if self._options.pauses is None or (
            "pauses" in self._trial.guesses.options and _only_asks_again(control)
        ):
            raise CannotJudge(
                f"The graph still waits at {', '.join(stop.nodes)} after {len(answered)} answers. "
                "Check that it accepts the --answer; if it never ends by design, give --pauses N."
            )


def _skipped_later(approved: History) -> list[Delivery]:
    """Those of the first turn whose question a later turn that makes calls does not ask."""
    later = map(approved.of_turn, range(1, approved.turns))
    asked = [{given.question.site for given in turn.deliveries} for turn in later if turn.events(Call)]
    return [
        given
        for given in approved.of_turn(0).deliveries
        if any(given.question.site not in sites for sites in asked)
    ]


def _only_takes_moves(deliveries: list[Delivery]) -> bool:
    return bool(deliveries) and all(
        given.question.kind != "interrupt" and not given.can_reject for given in deliveries
    )


def _only_asks_again(history: History) -> bool:
    """True if the last answer led to nothing but its own node's next question, as an invalid one does."""
    last = History(history.exchanges[-1:])
    waiting = [f"{question.node}/" for question in history.end.questions if question.kind == "interrupt"]
    is_alone = all(any(place.startswith(f"{node}/") for place in waiting) for node in last.nodes)
    return bool(waiting) and is_alone and not last.events(Call) and not last.events(Made)


def _between(one: History, other: History, turn: int, rules: Rules) -> list[Departure]:
    one, other = one.up_to(turn), other.up_to(turn)
    return departures(one, other, deeds_of(other, rules.generated), rules, each_stop=True)


def _paths(found: Sequence[Departure]) -> list[str]:
    return [
        glob.escape(departure.change.exact.partition(f".{LARGE}")[0])
        for departure in found
        if departure.change
    ]


def _values(history: History) -> Sequence[object]:
    states, shown = [stop.state for stop in history.stops], [ask.value for ask in history.events(Ask)]
    return [states, shown, [call.arguments for call in history.events(Call)]]
