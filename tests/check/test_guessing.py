"""What the user leaves out is guessed, and a guess alone never yields `violated`."""

import pytest
from msgspec import UNSET

NOTHING = {"input": UNSET, "answers": []}
PAY = ["call:bank.pay"]
slow = pytest.mark.slow


def stopped_calls(checked):
    table = checked.run.summary.gates[0]
    return [
        call.effect
        for column, call in enumerate(table.calls)
        if any(row.stops[column] for row in table.questions)
    ]


@slow
@pytest.mark.parametrize(
    ("graph", "yes", "no"),
    [
        ("sound.py:plain", "[true]", "[false]"),
        ("unsaid.py:takes_a_word", '["approve"]', '["reject"]'),
        ("unsaid.py:inbox", '[[{"type": "accept"}]]', '[[{"type": "ignore"}]]'),
        ("unsaid.py:takes_a_dict", '[{"approved": true}]', '[{"approved": false}]'),
    ],
)
def test_the_answers_that_an_app_takes_are_found(check, graph, yes, no):
    checked = check(graph, effects=PAY, **NOTHING)
    assert (checked.exit_code, checked.run.findings, stopped_calls(checked)) == (0, [], PAY)
    assert {f"the answers: {yes}", f"the rejections: {no}"} <= set(checked.run.summary.guessed)


@slow
def test_a_fault_that_rests_on_a_guess_is_a_hazard_until_the_user_gives_that_option(check):
    guessed = check("unsaid.py:pays_then_asks", effects=PAY, **NOTHING)
    assert (guessed.exit_code, guessed.only("effect-repeated").verdict) == (0, "hazard")
    given = check("unsaid.py:pays_then_asks", effects=PAY)
    assert (given.exit_code, given.only("effect-repeated").verdict) == (1, "violated")


def test_the_input_and_the_context_come_from_their_schemas(check):
    checked = check("unsaid.py:typed", effects=PAY, **NOTHING)
    assert (checked.errors, stopped_calls(checked)) == ("", PAY)
    assert [each.partition(":")[0] for each in checked.run.summary.guessed[:2]] == [
        "the context",
        "the input",
    ]


@slow
def test_a_state_that_pydantic_cannot_describe_is_guessed_key_by_key(check):
    checked = check("unsaid.py:undescribed", effects=PAY, **NOTHING)
    assert (checked.errors, stopped_calls(checked)) == ("", PAY)


@slow
def test_an_input_that_the_app_refuses_is_put_down_to_the_guess(check):
    checked = check("unsaid.py:picky", **NOTHING)
    assert (checked.exit_code, "may be due to what was guessed" in checked.errors) == (3, True)
