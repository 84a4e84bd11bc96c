"""The rehearsal's checkers, on histories that no process made."""

import dataclasses

import pytest

from replayproof.confinement.refusals import Refusal
from replayproof.findings.words import words_for
from replayproof.findings.words.deploys import TOPICS
from replayproof.judging.checkers.deploys import faults_of_answer, faults_of_decision
from replayproof.judging.checkers.deploys.histories import CopyHistory, checksum
from replayproof.judging.checkers.deploys.references import DeployReferences, DeployRules, RehearsedPlay
from replayproof.judging.checkers.deploys.scan_guesses import settled
from replayproof.judging.checkers.deploys.scanned import Scanned
from replayproof.judging.checkers.deploys.served import with_its_status
from replayproof.judging.differences import Generated
from replayproof.judging.faults import Fault
from replayproof.plays.events import Ask, Call, CodeLine, Execution, Made, Started
from replayproof.plays.history import AppError, Exchange, Question, Stop

NODE = Execution("gate", "task", "1")


def asks(value="Send?", task="task", *, index=0, answered=True, node="gate"):
    return Ask(Execution(node, task, task), index, value, answered, True)


def sends(raised=None, **arguments):
    return Call(NODE, "tool:send", arguments, raised=raised)


def course(*events, state=None, raised=None, text="", before=(), shows=None, holds=None, **how):
    events = list(events) if any(isinstance(event, Ask) for event in events) else [asks(), *events]
    look = Exchange(
        "look", 0, 0, stop=Stop([Question("interrupt", "gate", "task", value=shows)], 1, holds or {})
    )
    end = Stop([], 2, state or {}, raised=raised and AppError(raised, "", text=text))
    lead_up = CopyHistory([Exchange("input", 0, 0, events=list(before), stop=look.stop)])
    return CopyHistory([look, Exchange("answer", 0, 0, events=events, stop=end)], before=lead_up, **how)


class GivenPlays(DeployReferences):
    old = fresh = retraced = repeats = None


def rehearsed(old, new, fresh=None, new_again=None, *, retraced=None, spelled=None, **rules):
    references = GivenPlays()
    references.old, references.fresh, references.retraced = old, fresh, retraced or (fresh and old)
    references.repeats = [(old, old), (new, new_again or new)]
    generated = Generated(spelled=spelled).between(old.span, new.span)
    return RehearsedPlay(new, references, DeployRules(generated, **rules))


def as_reported(faults):
    """Each by its status, code and topic in an audit's JSON."""
    statuses = {"violated": "blocked", "hazard": "warning", "unknown": "unproven"}
    codes = (words_for(fault).code.removeprefix("rehearsal-") for fault in faults)
    topics = ([part for part in fault.how.split("/") if part in TOPICS][:1] for fault in faults)
    return [
        f"{statuses[fault.verdict]} {'/'.join([code, *topic])}"
        for fault, code, topic in zip(faults, codes, topics, strict=True)
    ]


def found(*histories, **how):
    return as_reported(faults_of_answer(rehearsed(*histories, **how)))


def test_a_swallowed_question_blocks_unless_the_old_code_swallows_it_too():
    later = Execution("later", "later", "2")
    swallowing = course(asks(), Started(later, 2, ""), Ask(later, 0, "Sure?"))
    assert found(course(), swallowing, swallowing) == ["blocked question-swallowed"]
    assert found(swallowing, swallowing, swallowing) == []


@pytest.mark.parametrize(("gated", "is_blocked"), [({"tool:send"}, True), (set(), False)])
def test_a_new_repeat_blocks_only_if_its_tool_is_named(gated, is_blocked):
    again = dataclasses.replace(sends(size=7), by=Execution("gate", "task", "2"))
    old, new = course(sends(size=7)), course(sends(size=7))
    new.exchanges.append(Exchange("answer", 0, 0, events=[again], stop=new.end))
    assert ("blocked effect-repeated" in found(old, new, new, gated=frozenset(gated))) == is_blocked


def test_an_old_value_under_a_new_label_matches_neither_reference():
    old, fresh = course(sends(size=7)), course(sends(size=700, unit="cm"))
    assert found(old, course(sends(size=7, unit="cm")), fresh) == ["blocked effects-differ"]
    assert found(old, course(sends(size=700, unit="cm")), fresh) == ["warning effects-differ/meant"]


def test_a_checksum_that_changes_is_no_generated_id():
    old, new, other = (course(sends(sum=each * 16)) for each in "abc")
    assert found(old, new, old) == ["blocked effects-differ"]
    play = rehearsed(old, new, other, new_again=other)
    play.references.repeats[0] = old, course(sends(sum="d" * 16))
    assert faults_of_answer(play) == []


def test_a_new_argument_that_varies_by_chance_is_no_harm():
    new, fresh, again = (course(sends(to="a", nonce=each)) for each in (1, 2, 3))
    assert found(course(sends(to="a")), new, fresh, again) == ["warning unstable"]


def test_a_tool_that_now_fails_blocks_although_the_graph_catches_the_error():
    old, new = course(sends(to="a")), course(sends("ValidationError", to="a"))
    assert found(old, new, new) == ["blocked raises"]
    assert found(new, new) == []


def test_a_further_question_in_one_of_two_parallel_tasks_displaces_no_answer():
    old = course(asks("A?", "one"), asks("B?", "two"))
    new = course(asks("A?", "one"), asks("Sure?", "one", index=1, answered=False), asks("B?", "two"))
    assert found(old, new) == []
    assert found(old, course(asks("B?", "two"))) == ["blocked answer-ignored"]


def test_a_question_that_the_old_release_still_lists_after_its_answer_is_not_lost():
    old, new, blind = course(), course(), course()
    old.exchanges[0].stop.questions.append(Question("interrupt", "gate", "answered"))
    blind.exchanges[0].stop.questions.clear()
    assert (found(old, new), found(old, blind)) == ([], ["blocked wait-lost"])


def test_a_question_that_moves_into_a_task_of_its_node_is_still_answered():
    assert found(course(), course(asks(node="gate/inner", task="inner"))) == []


@pytest.mark.parametrize(
    ("how", "is_shared", "expected"),
    [
        ({}, True, "blocked raises"),
        ({"made_up_replies": True}, True, "unproven raises/guessed"),
        ({"made_up_replies": True}, False, "blocked raises"),
        ({"lacks_reply": True}, True, "unproven inconclusive/hindered"),
        ({"lacks_reply": True}, False, "blocked raises"),
    ],
)
def test_raising_is_excused_only_by_a_guess_or_a_missing_reply_that_a_fresh_thread_shares(
    how, is_shared, expected
):
    new = course(raised="KeyError", **how)
    assert found(course(), new, new if is_shared else course()) == [expected]


def test_a_result_blocks_only_where_no_effect_is_named_and_both_references_agree():
    sent, lost = course(state={"status": "sent"}), course(state={"status": "new"})
    assert found(sent, lost, sent, names_effects=False) == ["blocked state-differs"]
    assert found(sent, lost, sent) == ["warning state-differs"]
    assert found(sent, lost, lost, names_effects=False) == ["warning state-differs/meant"]


@pytest.mark.parametrize("key", ["Ann Lee", "ann", "ann.lee@example.com", "4111222233334444"])
def test_a_key_that_the_source_does_not_spell_stays_out_of_the_path(key):
    old, new = (course(state={"owed": {key: [0, cents]}}) for cents in (1, 2))
    (fault,) = faults_of_answer(rehearsed(old, new, spelled=frozenset({"owed"})))
    assert fault.facts["exact"] == ("state.owed.*.1",)
    assert words_for(fault).summary == "the result differs at state.owed.*.*"


@pytest.mark.parametrize(
    ("question", "before", "after", "is_blocked"),
    [
        ({"amount": 11900}, {"cents": 11900}, {"cents": 13090}, True),
        ("Pay 1,190.00 EUR?", {"cents": 119000}, {"cents": 130900}, True),
        ("Pay 1.190,00 EUR?", {"cents": 119000}, {"cents": 130900}, True),
        ({"amount": 119}, {"amount": 119}, {"total": 130}, True),
        ({"from": "ann", "to": "bo"}, {"a": "ann", "b": "bo"}, {"a": "bo", "b": "ann"}, True),
        ({"to": ["ann", "bo"]}, {"to": ["ann", "bo"]}, {"to": ["ann", "bo", "cy"]}, True),
        ({"draft": "Dear Ann"}, {"body": "Dear Ann"}, {"body": "Dear Ann. Buy now!"}, True),
        ({"amount": 119}, {"amount": 119}, {"total": 119}, False),
        ({"amount": 119}, {"amount": 119}, {"amount": "119.0"}, False),
        ({"amount": 119}, {"amount": 119, "memo": "a"}, {"amount": 119, "memo": "b"}, False),
        ({"amount": 30}, {"amount": 30, "timeout": 30}, {"amount": 30, "timeout": 60}, False),
        ("Send the refund?", {"kind": "refund"}, {"kind": "credit"}, False),
    ],
)
def test_a_fresh_thread_does_not_excuse_a_change_to_what_was_shown(question, before, after, is_blocked):
    old, new = (course(sends(**arguments), shows=question) for arguments in (before, after))
    assert found(old, new, new) == [
        "blocked effects-differ/shown" if is_blocked else "warning effects-differ/meant"
    ]


@pytest.mark.parametrize(
    ("is_cut_short", "is_before_the_question", "expected"),
    [(True, False, True), (False, True, True), (False, False, False)],
)
def test_a_key_may_change_only_under_a_call_that_cannot_have_been_made(
    is_cut_short, is_before_the_question, expected
):
    def keyed(key):
        events = [Call(NODE, "tool:send", {}, key), Ask(NODE, 0, "Send?", True, True)]
        return course(*events[:: 1 if is_before_the_question else -1], is_cut_short=is_cut_short)

    assert ("blocked key-changed" in found(keyed("a" * 32), keyed("b" * 32), keyed("b" * 32))) == expected
    assert "blocked key-changed" not in found(keyed(None), keyed("new"), keyed("new"))


def test_two_times_may_be_only_as_far_apart_as_their_own_plays():
    def due(at, played):
        return course(sends(due=f"2031-05-06T{at}:00"), span=(played, played + 1))

    assert found(due("10:00", 9000), due("10:30", 9001), due("10:30", 9002)) == [
        "warning effects-differ/meant"
    ]
    assert found(due("10:00", 9000), due("10:30", 9000 + 1800)) == []


REFUSED = {"refused": (Refusal("connection", "bank:443"),)}


@pytest.mark.parametrize(
    ("old", "new", "fresh", "expected"),
    [
        (course(), course(raised="ConnectError", **REFUSED), course(), ["unproven refused"]),
        (course(sends()), course(**REFUSED), course(sends()), ["unproven refused"]),
        (course(**REFUSED), course(sends()), course(), ["unproven refused"]),
        (
            course(sends(n=1)),
            course(sends(n=2)),
            course(raised="OSError", **REFUSED),
            ["unproven refused"],
        ),
        # Both get over it, as over telemetry.
        (course(**REFUSED), course(**REFUSED), None, []),
        (course(**REFUSED), course(raised="KeyError", **REFUSED), course(**REFUSED), ["blocked raises"]),
        (
            course(),
            course(asks(answered=False), raised="OSError", **REFUSED),
            None,
            ["blocked answer-ignored", "unproven refused"],
        ),
    ],
)
def test_what_a_refusal_may_have_caused_is_no_finding(old, new, fresh, expected):
    assert found(old, new, fresh) == expected


def test_the_stored_value_at_fault_is_named_and_shown_only_on_request():
    old, new = (course(*calls, holds={"kind": "voucher"}) for calls in ([sends()], []))
    fresh = course(sends(), holds={"kind": "gift_card"})
    (fault,) = faults_of_answer(rehearsed(old, new, fresh))
    assert words_for(fault).summary.endswith("; the thread holds another state.kind than a fresh one")
    assert "voucher" not in repr(fault)
    (fault,) = faults_of_answer(rehearsed(old, new, fresh, show_values=True))
    assert words_for(fault).details == ["state.kind is 'voucher', and 'gift_card' in a fresh thread"]


@pytest.mark.parametrize(
    ("on_yes", "on_no", "expected"),
    [
        ("", "refund", ["blocked answer-ignored/misread"]),
        ("refund", "refund", ["blocked answer-ignored/misread"]),
        ("", "", ["warning answer-ignored/unseen"]),
        ("pay_back", "", []),
        ("refund money", "money", []),
        ("refund", "money", []),
    ],
)
def test_with_no_effect_named_the_projects_own_functions_show_whether_the_answer_decides(
    on_yes, on_no, expected
):
    old_yes, old_no, new_yes, new_no = (
        course(functions=frozenset(names.split())) for names in ("refund money", "", on_yes, on_no)
    )
    assert as_reported(faults_of_decision(rehearsed(old_yes, new_yes), rehearsed(old_no, new_no))) == expected


def runs(node, *, is_sent=False):
    return Started(Execution(node, node, node), 1, "", is_sent)


def test_with_no_effect_named_a_step_that_crosses_the_wait_into_a_subgraph_is_blocked():
    ahead, behind = course(runs("book")), course(before=[runs("desk/book")])
    assert found(ahead, course(), behind, names_effects=False) == ["blocked step-skipped"]
    assert found(behind, ahead, ahead, names_effects=False) == ["blocked work-repeated"]
    wrapped = course(runs("desk"), runs("desk/book"))
    assert found(ahead, wrapped, wrapped, names_effects=False) == []
    # A step that is run again for stored threads alone is how they catch up.
    assert found(behind, ahead, behind, names_effects=False) == []


def test_an_accepted_block_hides_no_further_one():
    old, new = course(sends(n=1), state={"status": "sent"}), course(sends(n=2), state={"status": "new"})
    assert found(old, new, old, names_effects=False) == ["blocked effects-differ"]
    assert found(old, new, old, names_effects=False, looks_past_blocks=True) == [
        "blocked effects-differ",
        "blocked state-differs",
    ]


def test_plays_share_a_checksum_only_if_their_whole_histories_agree():
    moved = Call(
        Execution("gate", "task", "another id"), "tool:send", {"n": 1}, line=CodeLine("app.py", 9, "x")
    )
    others = [
        course(sends(n=2)),
        course(sends(n=1), Made(NODE, "stub", 1)),
        course(sends(n=1), shows="Pay?"),
        course(sends(n=1), holds={"n": 1}),
        course(dataclasses.replace(sends(n=1), key="k")),
    ]
    assert checksum(course(moved)) == checksum(course(sends(n=1)))
    assert len({checksum(history) for history in (course(moved), *others)}) == len(others) + 1


RENAMED = Fault("key-renamed", "violated", "total", facts={"is_guess": True})
SKIPPED = Fault("work-skipped", "violated", node="book", facts={"is_guess": True})
MISSING = Fault("key-missing", "hazard", "rate", facts={"is_guess": True})
PAYS = course(sends(n=1))


@pytest.mark.parametrize(
    ("fault", "play", "verdicts"),
    [
        (RENAMED, rehearsed(PAYS, PAYS), []),
        (RENAMED, rehearsed(PAYS, course(sends(n=0))), ["violated"]),
        # These plays could not have shown the default.
        (RENAMED, rehearsed(PAYS, PAYS, names_effects=False), ["violated"]),
        (RENAMED, rehearsed(PAYS, PAYS, PAYS, has_old=False), ["violated"]),
        (RENAMED, rehearsed(course(), course()), ["violated"]),
        (SKIPPED, rehearsed(course(runs("book")), course(runs("book")), names_effects=False), []),
        (SKIPPED, rehearsed(course(runs("book")), course(), names_effects=False), ["violated"]),
        (SKIPPED.without_facts("is_guess"), rehearsed(PAYS, PAYS), ["violated"]),
        (MISSING, rehearsed(PAYS, PAYS), []),
        (MISSING, rehearsed(PAYS, course(raised="KeyError", text="'rate'")), ["violated"]),
        (MISSING, rehearsed(PAYS, course(raised="KeyError", text="'approved'")), []),
    ],
)
def test_a_rehearsal_overrules_or_confirms_a_guess_only_by_what_it_could_see(fault, play, verdicts):
    assert [left.verdict for left in settled([fault], [play], got_through=True)] == verdicts


def test_a_rehearsal_that_does_not_get_through_overrules_nothing():
    assert list(settled([RENAMED, MISSING], [rehearsed(PAYS, PAYS)], got_through=False)) == [RENAMED, MISSING]


@pytest.mark.parametrize(
    ("state", "status", "hows"),
    [
        ("waiting", None, []),
        ("waiting", "idle", [""]),
        ("waiting", "error", [""]),
        ("waiting", "busy", ["busy"]),
        ("stopped", "busy", ["busy"]),
        ("stopped", "idle", []),
        ("failed", "error", []),
        ("left-out", "idle", []),
    ],
)
def test_a_status_is_a_fault_only_where_it_keeps_a_thread_from_going_on(state, status, hows):
    faults = with_its_status(Scanned("1", state, [], []), status).faults
    assert [fault.how for fault in faults] == hows
    assert all(status in words_for(fault).summary for fault in faults)
