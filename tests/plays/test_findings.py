"""From faults to findings: facts, words, ids and acceptance, and what a refusal or a host rules out."""

import dataclasses
import json
import re

import pytest

from plays.made_up import (
    APPROVED,
    REFUND,
    approving,
    asking,
    call,
    found,
    history,
    line,
    no,
    question,
    request,
    started,
    yes,
)
from replayproof.apps import saved_history
from replayproof.commands.check.reach import Reach
from replayproof.confinement.refusals import Refusal
from replayproof.findings.grouping import (
    FaultSighting,
    finding_of,
    gravest_first,
    grouped,
    unmatched_acceptances,
)
from replayproof.findings.words import CODES, cause_of, words_for
from replayproof.findings.words import apps as app_words
from replayproof.findings.words.entries import Advice, IfFact, entry, parts_of
from replayproof.judging.checkers.apps import without_the_refused
from replayproof.judging.checkers.apps.types import changed_types
from replayproof.judging.departures import Departure
from replayproof.judging.differences import Generated, differences
from replayproof.judging.faults import TWO_REQUESTS, Fault
from replayproof.judging.matching import nearest, unmatched
from replayproof.model.finding import Finding, any_fails
from replayproof.plays.conversation import Answer, Conversation, ModelScript
from replayproof.plays.driver import play
from replayproof.plays.history import AppError, Stop
from replayproof.plays.host import Host, Response
from replayproof.plays.plan import Fork, Plan, Recover, Respond, Restart, Send
from replayproof.wire.messages import pack, unpack
from replayproof.wire.values import encode

BANK, TELEMETRY = Refusal("connection", "bank:443"), Refusal("connection", "telemetry:443")


def test_a_fault_is_the_same_after_the_wire_and_can_be_a_key():
    departure = Departure("place", waits_at=("review",))
    fault = Fault(
        "work-lost", "unknown", line=line(3), facts={"nodes": [["a"], "b"], "departures": [departure]}
    )
    sent = unpack(pack({"fault": fault}))["fault"]
    assert {fault: "found"}[sent] == "found"
    assert fault.with_facts(count=2) != fault == fault.with_facts(count=2).without_facts("count")


def test_what_a_receipt_holds_of_a_fault_has_no_value_no_line_and_no_text_of_an_error():
    generated = Generated(spelled=frozenset({"cards"}))
    (difference,) = differences({"cards": {"ann": "4111"}}, {"cards": {"ann": "4222"}}, generated)
    raised = AppError("KeyError", "", "pay", line(9), text="card 4111")
    fault = Fault.of_error("run-raises", "hazard", raised, change=difference.as_fact())
    assert fault.observed == ["KeyError", "pay", "KeyError pay graph", "state.cards.* value is_hidden"]
    assert "4222" in fault.with_facts(change=difference.as_fact(values=True)).observed[-1]


def test_words_fall_back_from_a_special_cause_and_leave_out_what_has_no_fact(monkeypatch):
    advice = {
        "a": Advice(("{node}", IfFact("others", " and {others}")), "Mend.", code="shown"),
        "": Advice("", ""),
    }
    monkeypatch.setitem(CODES, "made-up", entry("{subject}", advice, details="others"))
    fault = Fault("made-up", "hazard", "{users_text}", "pay", how="a/b")
    assert words_for(fault) == ("shown", "{users_text}", [], "pay", "Mend.")
    assert words_for(fault, others=("x", "y")).cause == "pay and x and y"
    assert words_for(fault, others=tuple("abcdefghij")).details == [*"abcdefgh", "and 2 more"]
    assert words_for(dataclasses.replace(fault, how="c")).code == "made-up"


def findings(*seen, accept=None):
    sightings = (
        FaultSighting(Fault.of_call(code, verdict, call(), how), case) for code, verdict, how, case in seen
    )
    return gravest_first(
        finding_of(Finding, identity, alike, where="app.py:20", accept=accept or {})
        for identity, alike in grouped(sightings, lambda sighting: sighting.fault.identity).items()
    )


def spelled(text):
    return "".join(part.text if isinstance(part, IfFact) else part for part in parts_of(text))


def test_the_words_have_their_code_in_backticks():
    advices = [advice for by_how in CODES.values() for advice in by_how.values()]
    texts = {spelled(text) for own in advices for text in (own.summary, own.cause, own.remedy, own.seen)}
    texts |= {*app_words.MISHAPS.values()}
    looks_like_code = re.compile(r"\w[(=_]|[@`]|replayproof [a-z]")
    assert [text for text in texts if looks_like_code.search(re.sub("`[^`]+`|{[^{}]*}", " ", text))] == []


def test_each_remedy_for_the_caller_names_the_door():
    faults = [
        Fault(code, "hazard", how=how)
        for code, by_how in app_words.CODES.items()
        for how in {*by_how, *(TWO_REQUESTS if "" in by_how else ())}
    ]
    advices = [CODES[fault.code][cause_of(fault)] for fault in faults if fault.scope == "caller"]
    assert advices
    assert [own for own in advices if "`replayproof init . --door" not in spelled(own.remedy)] == []


def test_the_gravest_sightings_of_a_fault_make_its_finding():
    ungated, repeated, retried = findings(
        ("retry-repeats", "hazard", "", "failures"),
        ("effect-repeated", "hazard", "kill", "kills"),
        ("effect-ungated", "hazard", "before", "gates"),
        ("effect-repeated", "hazard", "drop", "streams"),
        ("effect-ungated", "violated", "after", "rejections"),
    )
    assert (ungated.verdict, ungated.seen_in, retried.code) == ("violated", ["rejections"], "retry-repeats")
    assert (repeated.seen_in, "a kill or a dropped stream" in repeated.cause) == (["kills", "streams"], True)


def test_an_accepted_finding_fails_nothing():
    seen = ("retry-repeats", "hazard", "", "failures")
    (finding,) = findings(seen)
    assert (any_fails([finding]), any_fails([finding], "hazard")) == (False, True)
    accept = {finding.id: "the bank drops it", "0000aaaa": ""}
    (accepted,) = findings(seen, accept=accept)
    assert (accepted.reason, any_fails([accepted], "hazard")) == ("the bank drops it", False)
    assert unmatched_acceptances(accept, [accepted]) == ["0000aaaa"]


@pytest.mark.parametrize(
    ("code", "verdict", "met", "stands"),
    [
        ("answer-ignored", "violated", [], True),
        ("answer-ignored", "violated", [TELEMETRY], False),
        ("recovery-differs", "hazard", [TELEMETRY], True),
        ("recovery-differs", "hazard", [BANK, TELEMETRY], False),
        ("retry-repeats", "hazard", [TELEMETRY], False),
        ("effect-repeated", "violated", [BANK], True),
    ],
)
def test_a_fault_stands_only_if_no_refusal_can_have_caused_it(code, verdict, met, stands):
    fault, control = Fault(code, verdict), history(asking(TELEMETRY))
    want = fault if stands else Fault("refused", "unknown", facts={"refusal": met[0]})
    assert without_the_refused([fault], history(asking(*met)), control) == [want]


def test_the_path_of_a_refused_change_is_in_no_fault():
    played = history(asking(Refusal("change", "/archive/card-4111")))
    (refused,) = without_the_refused([Fault("answer-ignored", "violated")], played, APPROVED)
    assert (refused.verdict, "4111" in repr(refused)) == ("unknown", False)


@pytest.mark.parametrize("ignore", [(), ("arguments.note",)])
def test_calls_of_two_codes_pair_up_one_to_one_whatever_their_lines(ignore):
    generated, seven, eight = Generated(ignore=ignore), call(order=7), call(order=8)
    moved = dataclasses.replace(seven, line=line(99))
    assert unmatched([seven, eight, call(order=7)], [eight, moved], generated) == [seven]
    assert [change.path for change in nearest([call(order=1, to="b"), eight], seven, generated)] == [
        "arguments.order"
    ]
    assert nearest([call("notify")], seven, generated) is None


def test_a_rejection_beside_an_approval_does_not_make_a_tuple_a_violation():
    audit, tuples = question("audit"), {"returned": encode({"span": (1, 2)}), "state": {"span": [1, 2]}}
    played = history(
        request("input", waits=[REFUND, audit], **tuples), request("answer", gives=[yes(), no(audit, 1)])
    )
    assert found(changed_types, played, unpaused=APPROVED) == []


class Forker(Host):
    abilities = frozenset({"fork"})

    def send(self, request, order):
        return Response([], Stop([], 0, {}))


def test_a_host_is_asked_only_for_the_moves_that_it_can_make():
    assert Forker().lacks([Send(), Respond(), Fork(0), Recover(restarts=False)]) == []
    assert Forker().lacks([Respond(touch=True), Restart(days_later=3)]) == ["delay", "edit", "restart"]
    with pytest.raises(ValueError, match="Forker cannot make this move: restart"):
        play(Plan([Send(), Restart()], Conversation([{}])), Forker())


def test_a_saved_plan_holds_none_of_its_values():
    conversation = Conversation([{"card": "4111"}], [Answer("value", "4111")])
    plan = Plan([Send()], conversation, replies=ModelScript(("4111",)))
    saved = saved_history.encoded("id", plan, APPROVED, [], show_values=False)
    assert (b"4111" in saved, json.loads(saved)["plan"]["moves"][0]["is"]) == (False, "Send")


def test_each_play_keeps_what_it_reached_until_they_are_pooled():
    waiting = Reach.of(history(asking()), [("app.py", 10)], [])
    paid = Reach.of(
        history(asking(), approving(dataclasses.replace(started("pay"), step=2), call())), [], ["wire"]
    )
    pooled = Reach.pooled([waiting, paid])
    assert (waiting.nodes, waiting.edges, waiting.calls) == ({"review"}, {("__start__", "review")}, set())
    assert pooled.edges == {("__start__", "review"), ("review", "pay"), ("pay", "__end__")}
    assert (pooled.lines, pooled.tools) == ({("app.py", 10)}, {"wire"})
