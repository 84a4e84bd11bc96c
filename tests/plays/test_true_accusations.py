"""Which guess lowers a verdict, which cause is named, and what is held against the question."""

import dataclasses

import pytest

from plays.made_up import (
    APPROVED,
    KILL,
    REFUND,
    REJECTED,
    approving,
    asking,
    call,
    execution,
    faults,
    found,
    history,
    no,
    question,
    rejecting,
    request,
    started,
    yes,
)
from replayproof.findings.words import words_for
from replayproof.findings.words.apps import CODES
from replayproof.judging.checkers.apps import faults_in
from replayproof.judging.checkers.apps.approvals import failing_rejections, ignored_rejections
from replayproof.judging.checkers.apps.doubled import doubled_values
from replayproof.judging.checkers.apps.outcomes import changed_by_a_mishap
from replayproof.judging.checkers.apps.seeds import changed_by_the_seed
from replayproof.judging.checkers.apps.turns import jammed_threads
from replayproof.judging.faults import Fault
from replayproof.judging.offers import offered_beside
from replayproof.judging.references import Rules
from replayproof.judging.wiring import Wiring
from replayproof.plays.conversation import Answer
from replayproof.plays.events import Doubled, Invalid, Made, Routed
from replayproof.plays.history import AppError

PAYS_ANYWAY = history(asking(), rejecting(started("pay"), call()))
ONLY_TALKS = history(request("input", started("agent")))


def said(prompt):
    return Made(execution("agent"), "model", ["Done."], prompt)


@pytest.mark.parametrize(
    ("guessed", "without_tool_calls", "verdict"),
    [
        ([], None, "violated"),
        (["model"], APPROVED, "violated"),
        (["model"], ONLY_TALKS, "hazard"),
        *(([guess], None, "hazard") for guess in ("input", "answers", "rejections", "effects")),
    ],
)
def test_a_guess_excuses_an_ignored_rejection_only_if_that_needs_it(guessed, without_tool_calls, verdict):
    rules = Rules(guessed=frozenset(guessed))
    (fault,) = faults(
        faults_in, PAYS_ANYWAY, rules, approved=[APPROVED], without_tool_calls=without_tool_calls
    )
    assert (fault.code, fault.verdict) == ("answer-ignored", verdict)


@pytest.mark.parametrize(("prompt", "verdict"), [(1, "violated"), (2, "hazard")])
def test_a_made_up_model_that_was_told_of_the_rejection_may_have_decided(prompt, verdict):
    approved = history(asking(), approving(said(1), started("pay"), call()))
    played = history(asking(), rejecting(said(prompt), started("pay"), call()))
    rules = Rules(guessed=frozenset({"model"}))
    (fault,) = faults(faults_in, played, rules, approved=[approved], without_tool_calls=approved)
    assert fault.verdict == verdict


def test_a_guessed_answer_does_not_excuse_what_shows_before_any_answer():
    swallowed = history(dataclasses.replace(asking(), stop=request("input").stop))
    assert found(faults_in, swallowed, Rules(guessed=frozenset({"answers"}))) == [
        ("question-swallowed", "violated", "")
    ]


@pytest.mark.parametrize(
    ("rejection", "events", "state", "how"),
    [
        (False, [], {}, "fixed edge"),
        ("no", [], {}, "truthy"),
        ("no", [], {"status": "refused"}, "fixed edge"),
        ("no", [Routed(execution("review", 2), ["__end__"])], {}, "edge beside route"),
    ],
)
def test_why_a_rejection_is_ignored(rejection, events, state, how):
    answer = request("answer", *events, started("pay"), call(), gives=[no(value=rejection)], state=state)
    rules = Rules(wiring=Wiring(frozenset({("review", "pay")})))
    (fault,) = faults(ignored_rejections, history(asking(), answer), rules, approved=[APPROVED])
    assert fault.how == how


@pytest.mark.parametrize(("node", "step", "how"), [("pay", 2, "stored"), ("review", 1, "rejection")])
def test_a_rejection_is_called_stored_only_if_a_step_was_saved(node, step, how):
    last = rejecting(raised=AppError("KeyError", "", node))
    last = dataclasses.replace(last, stop=dataclasses.replace(last.stop, step=step))
    assert found(failing_rejections, history(asking(), last)) == [("run-raises", "violated", how)]


@pytest.mark.parametrize(("events", "want"), [([], []), ([call()], [("recovery-differs", "hazard", "kill")])])
def test_a_kill_during_a_rejection_is_held_against_that_rejection(events, want):
    killed = rejecting(mishap=KILL, troubles=["kill"])
    played = history(asking(), killed, request("recover", *events, troubles=["kill"], process=1))
    assert found(changed_by_a_mishap, played, approved=[APPROVED], rejected={(0, 0): REJECTED}) == want


def charging(cents, *events, shown=30):
    asked = question(value={"total": shown, "items": ["lamp"]})
    return history(asking(asked=asked), approving(*events, call(cents=cents), asked=asked))


def doubled(after, *, is_echo, before=30):
    return Doubled(execution("stock"), "total", before, after, is_echo)


@pytest.mark.parametrize(
    ("played", "undoubled", "is_found"),
    [
        pytest.param(charging(60, doubled(60, is_echo=True)), charging(30), True, id="an echo"),
        pytest.param(charging(65, doubled(65, is_echo=False)), charging(35), True, id="old value plus five"),
        pytest.param(charging(7, doubled(60, is_echo=True)), charging(7), False, id="no call gets it"),
        pytest.param(
            charging(80, doubled(80, is_echo=False), shown=[30, 50]),
            charging(50),
            False,
            id="a price that was shown",
        ),
        pytest.param(
            charging(2, doubled(2, is_echo=False, before=1), shown=1), charging(1), False, id="a counter"
        ),
    ],
)
def test_a_doubled_value_is_a_fault_if_a_call_gets_more_than_was_shown(played, undoubled, is_found):
    codes = [
        (fault.code, fault.verdict)
        for fault in faults(doubled_values, played, undoubled={"total": undoubled})
    ]
    assert codes == ([("question-changed", "violated")] if is_found else [])


def paying(*vendors, process=0):
    return history(asking(), approving(call(to=list(vendors)), process=process))


@pytest.mark.parametrize(("vendors", "verdict"), [("ba", "hazard"), ("aa", "violated")])
def test_the_order_of_a_set_is_a_hazard_until_a_restart_changes_a_call(vendors, verdict):
    references = {"approved": [paying("a", "b")], "reseeded": paying("b", "a")}
    assert found(changed_by_the_seed, paying(*vendors, process=1), **references) == [
        ("pause-changes-result", verdict, "seed")
    ]


def with_a_second_turn(first, error, **more):
    return history(*first.exchanges, request("input", raised=AppError(error, "", "review"), turn=1, **more))


def test_an_invalid_value_is_blamed_on_its_node_and_violated_once_a_declared_turn_raises():
    stored = history(asking(), approving(Invalid(execution("note"), "remarks")))
    for played, verdict in (
        (stored, "hazard"),
        (with_a_second_turn(stored, "ValidationError", troubles=["new turn"]), "hazard"),
        (with_a_second_turn(stored, "ValidationError"), "violated"),
    ):
        (fault,) = faults(faults_in, played)
        assert (fault.code, fault.verdict, fault.node, fault.subject) == (
            "state-invalid",
            verdict,
            "note",
            "state.remarks",
        )


def test_a_declared_turn_jams_only_if_a_new_thread_takes_its_input():
    played = with_a_second_turn(APPROVED, "TypeError")
    assert found(jammed_threads, played, first_turns={1: APPROVED}) == [
        ("thread-jams", "violated", "finished")
    ]
    refused = history(request("input", raised=AppError("TypeError", "")))
    assert found(jammed_threads, played, first_turns={1: refused}) == []


@pytest.mark.parametrize(
    ("shown", "given", "others"),
    [
        ({"choices": ["once", "always"], "services": ["mail"]}, "always", ["once"]),
        ("Restart? [once/always/deny]", "always", ["once", "deny"]),
        (
            [{"id": "once", "label": "Once"}, {"id": "always", "label": "Always"}],
            {"pick": "always"},
            [{"pick": "once"}],
        ),
        ({"may_set": "remember"}, {"ok": True, "remember": True}, [{"ok": True, "remember": False}]),
        ("Restart mail or search?", "always", []),
    ],
)
def test_the_answers_that_a_question_offers(shown, given, others):
    delivery = dataclasses.replace(yes(question(value=shown)), answer=Answer("value", given))
    assert [answer.value for answer in offered_beside(delivery)] == others


def advice(code, how, *, saves_at_once=False):
    facts = {"effects": ["tool:pay"], "skipped": ["review"], "edges": ["review", "pay"], "rounds": 3}
    facts |= {"write": "file", "effect": "node:pay", "saver": "InMemorySaver"}
    facts |= {
        "answer": "no",
        "asked": "review",
        "changes": ["tier=1"],
        "chosen": ["a"],
        "also": ["b"],
        "tool": "t",
    }
    fault = Fault(code, "hazard", "call:bank.pay", "pay", None, how, facts)
    words = words_for(fault, saves_late=not saves_at_once)
    return f"{words.summary} {words.cause} {words.remedy}"


def test_advice_names_only_what_was_seen():
    assert "unequal length" in advice("effect-repeated", "uneven branches")
    assert "unequal length" not in advice("effect-repeated", "second task")
    assert "uuid" not in advice("key-unstable", "new process").lower()
    assert "by interrupt id" in advice("answer-lost", "")
    assert "durability" in advice("answer-lost", "")
    assert "durability" not in advice("answer-lost", "", saves_at_once=True)
    assert "idempotency" not in advice("effect-repeated", "race")
    assert "lock" not in advice("effect-repeated", "kill")


def test_every_text_can_be_filled_in():
    assert not [code for code in CODES for how in CODES[code] if "{" in advice(code, how)]


@pytest.mark.parametrize(
    ("code", "how", "scope"),
    [
        ("effect-repeated", "kill", "app"),
        ("effect-repeated", "race", "caller"),
        ("answer-misrouted", "second delivery", "caller"),
        ("answer-misrouted", "order", "app"),
        ("answer-lost", "", "caller"),
    ],
)
def test_what_a_lock_or_an_id_would_prevent_is_the_callers(code, how, scope):
    assert Fault.of_question(code, "hazard", REFUND, how).scope == scope


@pytest.mark.parametrize(("how", "scope"), [("kill", "app"), ("second delivery", "caller")])
def test_another_ending_is_the_callers_if_it_takes_a_second_request(how, scope):
    fault = Fault("recovery-differs", "hazard", how=how, facts={"departures": []})
    assert (fault.scope, "--door" in words_for(fault).remedy) == (scope, scope == "caller")
