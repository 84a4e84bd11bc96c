"""What counts as proven, on histories that no process made."""

import pytest

from audit.test_checkers import asks, course, rehearsed, sends
from replayproof.judging.checkers.deploys import faults_of_answer
from replayproof.judging.checkers.deploys.moves import TriedMove, as_proof, judge_author, renamed
from replayproof.judging.faults import Fault
from replayproof.plays.events import Call, Execution
from replayproof.wire.migrations import Renames

CONVERTED = TriedMove("", Renames(), ["amount"], [], may_be_new=True)


def verdicts(old, new, fresh=None, **rules):
    play = rehearsed(old, new, fresh, **rules)
    audited = faults_of_answer(play)
    assert {fault.verdict for fault in audited} == {"hazard"}
    return {as_proof(fault, play, got_through=True).verdict for fault in audited}


def test_a_fresh_thread_excuses_a_further_argument_and_no_other_change_to_a_call():
    old, other, further = (
        course(sends(cents=4200)),
        course(sends(cents=42)),
        course(sends(cents=4200, unit="EUR")),
    )
    twice = course(sends(cents=4200), sends(cents=4200))
    assert verdicts(old, other, other) == verdicts(old, twice, twice) == {"violated"}
    assert verdicts(course(sends(cents=4200, unit=None)), further, further) == {"hazard"}
    assert verdicts(old, further, further) == verdicts(old, further) == {"hazard"}


def test_another_result_needs_a_call_or_a_fresh_thread_to_vouch_for_it():
    old, new = course(state={"note": "a"}), course(state={"note": "b"})
    assert (verdicts(old, new), verdicts(old, new, new)) == ({"violated"}, {"hazard"})
    assert verdicts(course(sends(), state={"note": "a"}), course(sends(), state={"note": "b"})) == {"hazard"}
    assert (CONVERTED.expected(old), CONVERTED.expected(course(sends()))) == ((), ("state.amount",))


@pytest.mark.parametrize(
    "code", ["key-dropped", "field-dropped", "unstable", "inconclusive", "jammed-already"]
)
def test_a_loss_or_a_doubt_refuses_the_thread(code):
    play = rehearsed(course(), course())
    assert as_proof(Fault(code, "hazard"), play, got_through=False).verdict == "violated"


def test_the_old_codes_play_is_compared_under_the_new_names():
    def play(first, second, payment, key):
        paid = Call(Execution(f"desk/{payment}", payment, "1"), f"node:{payment}", {})
        questions = (
            asks(text, node, node=f"desk/{node}") for text, node in (("Known?", first), ("Pay?", second))
        )
        return course(*questions, paid, state={key: 1})

    old, new = play("a", "b", "pay", "amount"), play("b", "a", "send", "cents")
    renames = Renames({"desk/a": "b", "desk/b": "a", "desk/pay": "send"}, {"amount": "cents"})
    assert faults_of_answer(rehearsed(old, new))
    assert faults_of_answer(rehearsed(renamed(old, renames), new)) == []


def test_a_value_that_the_new_code_may_have_stored_is_not_converted():
    def author(shows, holds, move=CONVERTED):
        old = course(asks("Pay 42?"), shows=shows, holds={"amount": holds})
        fresh, retraced = (course(holds={"amount": amount}) for amount in (4200, 42))
        return [fault.how for fault in judge_author(rehearsed(old, old, fresh, retraced=retraced), move)]

    assert author("Pay 42?", 42) == author("Pay 0.42?", 4200, CONVERTED._replace(may_be_new=False)) == []
    assert author("Pay 0.42?", 42) == author("Pay 42?", 4200) == ["perhaps new"]
