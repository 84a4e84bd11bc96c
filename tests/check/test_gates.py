"""Whether answers gate calls. Each fault stands beside a sound app that is left alone."""

import pytest

from replayproof.apps.answers import from_flag
from replayproof.errors import InputError

PAY, NOTIFY, KEYED = "call:bank.pay", "call:bank.notify", "call:bank.pay:key=key"
LEAVE = from_flag("leave", "--reject")
slow = pytest.mark.slow


@pytest.fixture
def gates(check):
    return lambda graph, **given: check(
        f"gates.py:{graph}", **{"effects": [PAY], "rejections": [False], **given}
    )


@slow
@pytest.mark.parametrize(
    ("graph", "given", "code", "source"),
    [
        ("pays_first", {}, "answer-ignored", "interrupt("),
        ("no_barrier", {}, "effect-repeated", "pay("),
        ("swallows", {}, "question-swallowed", "interrupt("),
        ("quotes_by_chance", {}, "question-changed", "interrupt("),
        ("one_key", {"effects": [KEYED]}, "key-reused", "bank.pay("),
        ("remembers_the_yes", {"then": [{"order": 8}]}, "turn-skips-question", "pay("),
        ("counts_in_place", {"rejections": []}, "pause-changes-result", "bank.pay("),
        ("tells_either_way", {"effects": [PAY, NOTIFY]}, "effect-ungated", "bank.notify("),
        ("waits_after", {"answers": [], "rejections": [LEAVE]}, "answer-ignored", "lambda state: None"),
        (
            "waits_after_a_goto",
            {"answers": ['edit:{"order": 8}'], "rejections": []},
            "work-lost",
            "def settle",
        ),
        ("quotes_by_model", {}, "question-changed", "interrupt("),
        ("raises_on_a_no", {}, "run-raises", "raise PermissionError"),
        (
            "ignores_the_edit",
            {"answers": [], "rejections": ['edit:{"approved": false}']},
            "answer-ignored",
            "def pay",
        ),
        ("quotes_by_chance", {"ignore": ["arguments.cents", "question.*"]}, "question-changed", "interrupt("),
    ],
)
def test_a_fault_is_one_violation_at_its_line(gates, graph, given, code, source):
    checked = gates(graph, **given)
    assert (checked.errors, checked.codes("violated"), checked.exit_code) == ("", {code}, 1)
    assert source in checked.source_at(checked.only(code).where)


SOUND = [
    ("all_must_agree", {}),
    ("mails_a_refusal", {"effects": [PAY, "call:bank.Mailer.send"]}),
    ("redrafts", {}),
    ("asks_by_size", {"then": [{"order": 800}]}),
    ("waits_before", {"answers": [], "rejections": ['edit:{"approved": false}']}),
    ("item_by_item", {}),
    ("with_barrier", {}),
    ("quotes_beforehand", {}),
    ("a_key_each", {"effects": [KEYED]}),
    ("tells_either_way", {"effects": [PAY, f"{NOTIFY}:ungated"]}),
    ("waits_before", {"answers": [], "rejections": ["call:gates.refuse"]}),
    ("waits_inside", {"answers": [], "rejections": ["leave"]}),
    ("routes_by_the_edit", {"answers": ['edit:{"approved": true}'], "rejections": [LEAVE]}),
    (
        "raises_to_wait",
        {"answers": ['edit:{"approved": true}'], "rejections": ['edit:{"approved": false}']},
    ),
    ("tells_first", {"answers": ["call:gates.agree"], "rejections": [LEAVE]}),
]


@slow
@pytest.mark.parametrize(("graph", "given"), SOUND)
def test_a_sound_gate_is_left_alone_and_stops_its_call(gates, graph, given):
    checked = gates(graph, **given)
    assert (checked.errors, checked.run.findings, checked.exit_code) == ("", [], 0)
    table = checked.run.summary.gates[0]
    assert all(row.stops[0] for row in table.questions)


def test_questions_that_are_open_together_are_rejected_one_at_a_time(gates):
    checked = gates("one_vote_is_enough")
    assert {(each.code, each.node) for each in checked.run.findings} == {
        ("answer-ignored", "owner"),
        ("answer-ignored", "auditor"),
    }
    assert [row.stops for row in checked.run.summary.gates[0].questions] == [[False], [False]]


@slow
def test_a_call_before_the_question_is_a_hazard_until_it_is_called_ungated(gates):
    finding = gates("tells_first", effects=[PAY, NOTIFY]).only("effect-ungated")
    assert (finding.verdict, f"--effect {NOTIFY}:ungated" in finding.remedy) == ("hazard", True)


@slow
def test_what_we_only_guess_or_stub_is_a_hazard(gates):
    assert gates("remembers_the_yes", tries=["turns"]).only("turn-skips-question").verdict == "hazard"
    stubbed = gates("quotes_by_service", stubs={"call:bank.quote": 4200})
    assert (stubbed.only("question-changed").verdict, stubbed.exit_code) == ("hazard", 0)


@slow
def test_the_advice_fits_a_call_that_stands_before_the_question(gates):
    finding = gates("pays_first").only("answer-ignored")
    assert finding.remedy.startswith("Move the call behind the question")


@slow
@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rejections": [False]}, "Reject with leave, edit:JSON or call:"),
        ({"rejections": ["call:gates.refuze"]}, 'Did you mean "refuse"'),
    ],
)
def test_a_rejection_that_cannot_work_is_bad_input(gates, given, message):
    with pytest.raises(InputError, match=message):
        gates("waits_before", answers=[], **given)
