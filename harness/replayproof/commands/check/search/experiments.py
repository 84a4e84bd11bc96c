"""What the search tries on a conversation as it stands: other answers, a second thread, a later turn."""

import dataclasses
from collections.abc import Iterator
from typing import Any

from replayproof.apps.search.answers import other_answers
from replayproof.commands.check.plans import legs_of, whole_turns
from replayproof.commands.check.trial import AppTrial, Experiment
from replayproof.judging.differences import leaves, texts
from replayproof.plays.plan import Correct, Meanwhile, Move, Plan, Respond, Restart, Send

ABOUT = {
    "another_answer_is_given": "A question gets a generated answer. If that raises, the usual one follows.",
    "a_second_thread_is_in_the_process": "A thread with another input runs or waits in the same process.",
    "a_later_turn_has_another_input": "It is held against a fresh thread with that input.",
    "a_generated_value_raises": "The app raises on a generated value. Then the usual input is sent.",
}


def with_other_answers(trial: AppTrial, tried: set[str]) -> Iterator[Experiment]:
    """At each site that is not among those `tried`, which gains it."""
    control, rules = trial.control, trial.baseline.rules
    for leg in legs_of(control):
        turn = leg.exchange.turn
        nodes = [given.question.node for given in control.of_turn(turn).deliveries]
        for given in (given for given in leg.exchange.deliveries if given.question.site not in tried):
            tried.add(given.question.site)
            rejected = trial.baseline.references.rejected.get((turn, given.number))
            rejection = rejected.first_rejection[1].answer if rejected and rejected.first_rejection else None
            for answer in other_answers(
                given, rejection, control, trial.proposals.uses, rules.generated.spelled
            ):
                conversation = dataclasses.replace(trial.conversation, instead={given.question.site: answer})
                moves = [*whole_turns(turn), Send(turn), Respond(only_at=nodes), Correct()]
                yield Experiment(
                    "another_answer_is_given", trial, trial.plan(moves, conversation=conversation), rules
                )


def with_a_second_input(trial: AppTrial, other: Any) -> Iterator[Experiment]:
    own, skip = trial.inputs[0], trial.options.skip
    of_the_other = list(leaves(other))
    shared = [leaf for path, leaf in leaves(own) if (path, leaf) in of_the_other]
    given = trial.baseline.rules.given | set(texts(shared))
    rules = dataclasses.replace(trial.baseline.rules, given=given)
    rules = dataclasses.replace(rules, generated=rules.generated.knowing(other))

    def plan(moves: list[Move], inputs: list[Any], *second: Any) -> Plan:
        return trial.plan(moves, conversation=trial.conversation.with_inputs(inputs, second))

    whole = whole_turns(1)
    orders: list[list[Move]] = [[Meanwhile(whole), *whole]]
    if trial.control.of_turn(0).deliveries:
        orders += [
            [Send(), Meanwhile([Send()]), Respond()],
            [Meanwhile([Send()]), Send(), Meanwhile([Respond()]), Respond()],
        ]
    for moves in orders:
        apart = [step for move in moves for step in (Restart(), move)][1:]
        yield Experiment(
            "a_second_thread_is_in_the_process",
            trial,
            plan(moves, [own], other),
            rules,
            {"alone": plan(whole, [own])},
            {"apart": plan(apart, [own], other), "beside_its_twin": plan(moves, [own], own)},
        )
    if trial.declared_turns == 1 and "turns" not in skip and not trial.control.end.waits:
        ours = dataclasses.replace(
            rules, guessed=rules.guessed | {"input"}, changes=(*rules.changes, "then=*")
        )
        later = plan(whole_turns(2), [own, other])
        yield Experiment("a_later_turn_has_another_input", trial, later, ours, {}, fresh=plan(whole, [other]))


def raising(origin: AppTrial, variant: AppTrial) -> Experiment:
    # A generated reply would be given again in the next turn, and raise again whatever the thread holds.
    is_of_the_input = variant.variant and variant.variant.variations[-1].input
    takes_turns = is_of_the_input and origin.approved.turns > 1 and not origin.approved.end.raised
    inputs = [variant.conversation.inputs[0], *(origin.conversation.inputs[:1] if takes_turns else [])]
    conversation = dataclasses.replace(variant.conversation, inputs=inputs)
    plan = variant.plan([*whole_turns(1), Correct()], conversation=conversation)
    baseline = dataclasses.replace(origin.baseline, rules=variant.baseline.rules)
    trial = dataclasses.replace(variant, baseline=baseline, path=origin.path)
    return Experiment("a_generated_value_raises", trial, plan, baseline.rules, {})
