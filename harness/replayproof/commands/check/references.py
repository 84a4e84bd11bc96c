"""The first case of a check: the runs that all others are held against."""

import dataclasses
import glob
from collections.abc import Sequence

from replayproof.apps.models.standin import ModelScript
from replayproof.commands.check.plans import whole_turns
from replayproof.commands.check.player import CannotJudge, Player
from replayproof.commands.check.trial import AppTrial
from replayproof.errors import InputError
from replayproof.findings.words import lines_of
from replayproof.judging.checkers.apps import faults_in
from replayproof.judging.checkers.apps.validity import raises_on_loading
from replayproof.judging.deeds import deeds_of
from replayproof.judging.departures import Departure, departures
from replayproof.judging.offers import offered_beside
from replayproof.judging.references import JudgedPlay, Rules
from replayproof.plays.conversation import CONTINUE
from replayproof.plays.driver import Driver
from replayproof.plays.events import Ask, Call, Doubled, Made, Started
from replayproof.plays.history import Delivery, History
from replayproof.plays.plan import Plan, Respond, Send
from replayproof.processes import ProcessFailure
from replayproof.runner import Case
from replayproof.story import Lab
from replayproof.story.backstage import Backstage
from replayproof.wire.values import LARGE

_ABOUT = """Two runs that approve everything end alike, so that they can be the measure for the rest.
Beside them runs one whose questions are answered on the spot, with no pause."""

_EXPLAIN_THE_END = {
    "pause-changes-result",
    "question-swallowed",
    "answer-misrouted",
    "question-changed",
    "thread-jams",
}
# A coin that the app tosses passes for the hash seed in one of 4 ** this many checks.
_SEED_ROUNDS = 4
_MOST_OTHER_ANSWERS = 6


def case_of(trial: AppTrial) -> Case:
    return trial.case(
        "two_control_runs_agree", _ABOUT, lambda lab, case: _Baseline(trial, lab, case).establish()
    )


class _Baseline:
    def __init__(self, trial: AppTrial, lab: Lab, case: Case) -> None:
        self._trial, self._lab, self._player = trial, lab, Player(trial, lab, case)
        self._options = trial.app.settings.options

    def establish(self) -> None:
        trial = self._trial
        first = self._control(inspects=True)
        control = first.up_to(trial.declared_turns - 1)
        self._refuse_what_cannot_work(control)
        if not control.end.raised and not control.end.waits and not any(control.each(Started)):
            raise CannotJudge(
                "No node was seen to start. Either the input reaches none, or this LangGraph hides them."
            )
        refused = list(dict.fromkeys(self._player.host.refused))
        second = self._control(inspects=False)
        varying = self._learn(first, second)
        trial.refer_to(undoubled=self._undoubled(control))
        trial.refer_to(without_tool_calls=self._without_tool_calls(), otherwise=self._otherwise(first))
        trial.refer_to(approved=[first], unpaused=self._unpaused(control), unedited=self._unedited(control))
        trial.refer_to(first_turns={turn: self._fresh(turn) for turn in range(1, trial.declared_turns)})
        faults = faults_in(JudgedPlay(control, trial.references, trial.rules))
        trial.own_faults = {each.identity for each in faults}
        faults = [fault for fault in faults if fault.how != "seed"]
        codes = {each.code for each in faults if each.verdict == "violated"}
        # An app's own fault must not be reported as the user's bad options.
        # What a guess has capped still explains why the control goes wrong.
        codes |= {each.code for each in faults if trial.guesses.shape_the_run}
        if not codes & _EXPLAIN_THE_END and not raises_on_loading(control):
            self._require_an_end(control)
        is_excused = bool(codes) or trial.guesses.shape_the_run
        if varying and not is_excused:
            raise CannotJudge(
                "Two control runs differ, so a difference would prove nothing: "
                f"{'; '.join(lines_of(varying))}. "
                "Fix what varies with --setup or --stub, or name it with --ignore PATH."
            )
        if varying:
            trial.note(f"Two control runs differ, so this was not compared: {'; '.join(lines_of(varying))}.")
        if refused:
            trial.refused = refused
            trial.note(f"The app went on after it was refused {', '.join(dict.fromkeys(map(str, refused)))}.")
        trial.is_measured = self._lab.check("differences between them", [] if is_excused else varying, [])

    def _control(self, *, inspects: bool) -> History:
        """The declared turns and, if that is one, a second of our own where the app takes it."""
        trial, player = self._trial, self._player
        plan = self._trial.plan(whole_turns(trial.declared_turns), inspects=inspects)
        driver = self._seeded_driver(plan, is_second=not inspects)
        history = player.finished(driver.play(plan.moves))
        if history.unrealistic:
            raise CannotJudge(history.unrealistic)
        if trial.declared_turns == 1 and not (
            history.end.raised or history.end.waits or "turns" in self._options.skip
        ):
            try:
                longer = player.finished(driver.play([Send(1), Respond()]))
                why, raised = longer.unrealistic, longer.end.raised
            except ProcessFailure as failure:
                Backstage(self._lab).forgive()
                why, raised = str(failure), None
            if why:
                trial.note(f"A second turn with the same input was left out; --then gives another. {why}")
            elif raised:
                trial.second_turn_raises = True
                trial.note(
                    "A second turn with the same input raises, so none met a mishap. --then gives another."
                )
            else:
                history, plan = (
                    dataclasses.replace(longer, unmet=history.unmet),
                    self._trial.plan(whole_turns(2)),
                )
        player.save(plan, history)
        return history

    def _seeded_driver(self, plan: Plan, *, is_second: bool) -> Driver:
        driver = self._player.driver(plan)
        if is_second:
            # The next process has another hash seed, as any two real ones have.
            self._player.host.process.close()
            self._player.host.start_over()
        return driver

    def _learn(self, first: History, second: History) -> list[Departure]:
        """What varies by itself is ignored from now on. Returns what the user should hear of."""
        trial = self._trial
        generated = trial.rules.generated.learning(_values(first), _values(second))
        rules = dataclasses.replace(trial.rules, generated=generated)
        declared = _between(first, second, trial.declared_turns - 1, rules)
        everywhere = _between(first, second, min(first.turns, second.turns) - 1, rules)
        seeded = self._due_to_the_seed(declared, [first, second], rules)
        if seeded:
            trial.refer_to(reseeded=second)
        generated = dataclasses.replace(generated, ignore=(*generated.ignore, *_paths(everywhere)))
        trial.rules = dataclasses.replace(rules, generated=generated, seeded=tuple(_paths(seeded)))
        for path in dict.fromkeys(
            each.path.partition(f".{LARGE}")[0] for each in declared if each.path and LARGE in each.path
        ):
            trial.note(
                f"{path} is too large to look into and varies from run to run, so it was not compared."
            )
        return [each for each in declared if LARGE not in (each.path or "") and each not in seeded]

    def _due_to_the_seed(
        self, varying: list[Departure], controls: list[History], rules: Rules
    ) -> list[Departure]:
        """Those of the differences that never show between runs with one seed."""
        plan = self._trial.plan(whole_turns(self._trial.declared_turns))
        for control in controls * _SEED_ROUNDS:
            if varying:
                again = self._seeded_driver(plan, is_second=control is controls[1]).play(plan.moves)
                found = _between(control, again, self._trial.declared_turns - 1, rules)
                # Where the two take different ways, nothing is known of what lies behind.
                is_comparable = all(departure.path for departure in found)
                unsteady = {departure.subject for departure in found}
                varying = [
                    departure for departure in varying if is_comparable and departure.subject not in unsteady
                ]
        return varying

    def _without_tool_calls(self) -> History | None:
        """It tells a fault that needs a made-up tool call from one that any text would show."""
        trial = self._trial
        if "model" not in trial.rules.guessed or "input" in trial.rules.guessed:
            return None
        script = ModelScript(trial.app.settings.replies, True, calls_tools=False)
        return self._aside(self._trial.plan(whole_turns(trial.declared_turns)), script=script)

    def _otherwise(self, approved: History) -> list[History]:
        """If a later turn makes calls and skips a question: the turns again, with its other answers."""
        conversation, later = self._trial.conversation, range(1, approved.turns)
        calling = [approved.of_turn(turn) for turn in later if any(approved.of_turn(turn).each(Call))]
        asked = [{given.question.site for given in turn.deliveries} for turn in calling]
        skipped = [
            given
            for given in approved.of_turn(0).deliveries
            if any(given.question.site not in sites for sites in asked)
        ]
        offers = {
            repr(offer): offer
            for given in skipped
            for offer in ({given.question.site: other} for other in offered_beside(given))
        }
        if offers and self._options.allow:
            self._trial.note(
                "No other answer that a question offers was tried, since --allow lets calls out."
            )
            return []
        runs = (
            self._aside(
                Plan(
                    whole_turns(approved.turns),
                    dataclasses.replace(conversation, by_site=conversation.by_site | offer),
                )
            )
            for offer in list(offers.values())[:_MOST_OTHER_ANSWERS]
        )
        return list(filter(None, runs))

    def _undoubled(self, control: History) -> dict[str, History]:
        """Only where some call follows."""
        last_call = max((moment.position for moment in control.each(Call)), default=0)
        names = dict.fromkeys(
            moment.event.name for moment in control.each(Doubled) if moment.position < last_call
        )
        moves = whole_turns(self._trial.declared_turns)
        runs = {
            name: self._aside(self._trial.plan(moves, inspects=True, undoubles=name))
            for name in names
            if control.deliveries
        }
        return {name: run for name, run in runs.items() if run and not run.end.raised}

    def _aside(self, plan: Plan, script: ModelScript | None = None) -> History | None:
        """A run that only helps to judge others, so that it counts as no test, and may fail."""
        driver = self._player.driver(plan)
        try:
            if script and self._player.host.process:  # Starting it sets the usual script.
                self._trial.app.rescript(self._lab, script)
            return driver.play(plan.moves)
        except ProcessFailure:
            Backstage(self._lab).forgive()
            return None

    def _unpaused(self, control: History) -> History | None:
        kinds = {each.answer.kind for each in control.deliveries}
        has_breakpoints = any(each.question.kind != "interrupt" for each in control.deliveries)
        is_stuck = any(each.question.kind == "raised" for each in control.deliveries)
        if kinds - {"value", "continue"} or is_stuck or (has_breakpoints and control.end.waits):
            self._trial.note("No run without a pause was possible with these answers, so none was compared.")
            return None
        if not kinds:
            return None
        plan = self._trial.plan([Send(turn) for turn in range(control.turns)])
        history = self._player.finished(self._player.driver(plan, spot=control).play(plan.moves))
        self._player.save(plan, history)
        # Once the control has raised, there is no answer for the questions that it never reached.
        return None if history.unrealistic or history.end.raised else history

    def _unedited(self, control: History) -> History | None:
        """The run with no edit, if merely calling `update_state` loses some of its steps."""
        conversation = self._trial.conversation
        if not any(each.answer.kind == "edit" for each in control.deliveries):
            return None
        answers = [CONTINUE if each.kind == "edit" else each for each in conversation.answers]
        plain, runs = dataclasses.replace(conversation, answers=answers), []
        for plan in (Plan([Send(), Respond(touch=touch)], plain) for touch in (False, True)):
            runs.append(self._player.finished(self._player.driver(plan).play(plan.moves)))
            self._player.save(plan, runs[-1])
        taken, still_taken = ({each.event.by.node for each in run.each(Started)} for run in runs)
        return runs[0] if taken - still_taken and not runs[1].end.raised else None

    def _fresh(self, turn: int) -> History:
        conversation = self._trial.conversation
        alone = dataclasses.replace(conversation, inputs=[conversation.inputs[turn]])
        plan = Plan(whole_turns(1), alone)
        return self._player.driver(plan).play(plan.moves)

    def _refuse_what_cannot_work(self, control: History) -> None:
        raised, deliveries, problem = control.end.raised, control.deliveries, None
        if raised and raised.origin in ("edit", "reviewer"):
            problem = (
                f"--answer {'edit' if raised.origin == 'edit' else 'call'}: raised {raised.type}: "
                f"{raised.text}."
            )
        elif crashed := [each for each in control.unmet if each.crashed]:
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
            self._trial.refusal = problem
            raise InputError("the options cannot work")  # `problem` quotes the app, so no receipt gets it.

    def _after_guesses(self) -> str:
        guessed = self._trial.guesses.shape_the_run
        return ". That may be due to what was guessed: give --input, --answer or --replies." * guessed

    def _require_an_end(self, control: History) -> None:
        stop, answered = control.end, control.of_turn(control.turns - 1).deliveries
        if stop.raised:
            doing = f"resumed at {answered[-1].question.node}" if answered else "started"
            where = f" ({stop.raised.line})" if stop.raised.line else ""
            raise CannotJudge(
                f"When {doing}, with no restart, the app raised {stop.raised}{where}{self._after_guesses()}"
            )
        if not stop.waits or (answered and answered[-1].answer.kind == "leave"):
            return
        if any(each.kind == "raised" for each in stop.questions) and self._options.pauses is None:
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


def _only_takes_moves(deliveries: list[Delivery]) -> bool:
    return bool(deliveries) and all(
        each.question.kind != "interrupt" and not each.can_reject for each in deliveries
    )


def _only_asks_again(history: History) -> bool:
    """True if the last answer led to nothing but its own node's next question, as an invalid one does."""
    last = History(history.exchanges[-1:])
    nodes = {moment.event.by.node for moment in last.each(Started)}
    waiting = [f"{question.node}/" for question in history.end.questions if question.kind == "interrupt"]
    is_alone = all(any(place.startswith(f"{node}/") for place in waiting) for node in nodes)
    return bool(waiting) and is_alone and not any(last.each(Call)) and not any(last.each(Made))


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
    states = [each.stop.state for each in history.exchanges if each.stop]
    return [
        states,
        [each.event.value for each in history.each(Ask)],
        [each.event.arguments for each in history.each(Call)],
    ]
