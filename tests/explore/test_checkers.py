"""Each checker of the runtime, on a faulty history and on its sound neighbour. No process runs."""

import itertools

import pytest

from replayproof.explore.search import symptom_of
from replayproof.findings.words import summary_and_sighting
from replayproof.judging.checkers.runtime import faults_in
from replayproof.judging.checkers.runtime.generated_play import GeneratedPlay, GraphRules
from replayproof.plays.conversation import Answer
from replayproof.plays.events import Ask, Call, Execution, Invoked, Started
from replayproof.plays.history import AppError, Delivery, Exchange, History, Question, Stop
from replayproof.plays.plan import Mishap
from replayproof.wire.points import Point

IDS = map(str, itertools.count())
LOG = ["a", "b"]
QUESTION = Question("interrupt", "q", "q", 0, "q", "id")
OPEN = {"unanswered": ["q"], "returned": ["q"], "listed": ["q"], "next": ["b"]}


def work(name):
    by = Execution(name, name, next(IDS))
    return [Started(by, 0, ""), Call(by, name, None)]


def ask(answer=None):
    by = Execution("q", "q", next(IDS))
    return [Started(by, 0, ""), Ask(by, 0, "q", answer is not None, answer)]


def waits(*events, kind="input", shown=(QUESTION,), fields=None, **told):
    stop = Stop(list(shown), 0, {}, checkpoint="paused")
    return Exchange(kind, 0, 0, events=[*events, *ask(), Invoked(**OPEN | told)], stop=stop, **fields or {})


def ends(*events, kind="answer", stored=LOG, returned=LOG, raised=None, fields=None, **told):
    stop = Stop([], 1, {"stored": stored, "returned": returned}, raised=raised)
    given = [Delivery(QUESTION, 0, Answer("value", "yes"))] if kind == "answer" else []
    return Exchange(kind, 0, 0, given, [*events, Invoked(**told)], stop=stop, **fields or {})


def killed(*events):
    mishap = Mishap("kill", Point("node"))
    return Exchange("input", 0, 0, events=[*events, Invoked()], mishap=mishap, troubles=["kill"])


def judged(*exchanges, **rules):
    unpaused = History([ends(*work("a"), *ask("yes to q"), *work("b"), kind="input")])
    return faults_in(GeneratedPlay.of(History(list(exchanges)), unpaused, GraphRules(**rules)))


PAUSE, REST = waits(*work("a")), [*ask("yes to q"), *work("b")]
END = ends(*REST)
ANSWERS = {"deliveries": END.deliveries}
EDITED, KILLED = {"troubles": ["edit"]}, {"troubles": ["kill"]}
FORKED = {"troubles": ["fork"], "branch": 1, "checkpoint": "paused"}
AFTER_A_KILL = [
    killed(*work("a")),
    waits(*work("a"), kind="recover", fields=KILLED),
    ends(*REST, fields=KILLED),
]
EDIT = waits(kind="answer", edits=True, fields=EDITED)
# By symptom: the history, and the words for what it shows.
FAULTY = {
    ("answer-misrouted", ""): ([PAUSE, ends(*ask("yes to p"), *work("b"))], 'q gets the answer "yes to p"'),
    ("answer-dropped", ""): ([PAUSE, waits(kind="answer", fields=ANSWERS), END], "q stays open"),
    ("question-repeated", ""): (
        [PAUSE, waits(*ask("yes to q"), kind="answer", fields=ANSWERS), END],
        "q took its answer and is asked again",
    ),
    ("question-swallowed", ""): (
        [waits(*work("a"), shown=(), listed=[])],
        "q is asked, and `get_state` does not list it",
    ),
    ("effect-repeated", ""): (AFTER_A_KILL, "a had finished, and runs again"),
    ("work-lost", ""): ([PAUSE, ends(*ask("yes to q"))], "the run ends normally, and b never ran"),
    ("edit-lost", ""): ([PAUSE, EDIT, ends(*REST, fields=EDITED)], "the edit is not in the final state"),
    ("fork-differs", ""): (
        [PAUSE, END, ends(*REST, kind="fork", fields=FORKED)],
        "a fork from before a question does not ask it again",
    ),
    ("pause-changes-result", "stored"): (
        [PAUSE, ends(*REST, stored=["b"])],
        "the stored log is ['b'], not ['a', 'b']",
    ),
    ("pause-changes-result", "returned"): (
        [PAUSE, ends(*REST, returned=["b"])],
        "the returned log is ['b'], not ['a', 'b']",
    ),
    ("run-raises", "KeyError"): (
        [PAUSE, ends(raised=AppError("KeyError", "'log'"), raised_in="invoke")],
        "invoke raises KeyError: 'log'",
    ),
    ("run-stalls", ""): ([PAUSE], "the run never gets to its end"),
    ("run-hangs", ""): ([waits(next=[]), ends(hangs=True)], "`invoke` does not return"),
    ("state-misreports", "get_state lists an answered question"): (
        [PAUSE, ends(*REST, listed=["q"])],
        "get_state lists ['q'], while [] are open",
    ),
    ("state-misreports", "invoke omits a question"): (
        [waits(*work("a"), returned=[]), END],
        "invoke lists [], while ['q'] are open",
    ),
    ("state-misreports", "the thread looks finished"): (
        [waits(*work("a"), next=[]), END],
        "`get_state` names no next node, while q is open",
    ),
}


@pytest.mark.parametrize("symptom", FAULTY, ids=" ".join)
def test_a_faulty_history_shows_its_one_fault(symptom):
    exchanges, words = FAULTY[symptom]
    (fault,) = judged(*exchanges)
    assert (symptom_of(fault), summary_and_sighting(fault)[1]) == (symptom, words)
    assert fault in {fault}


def test_sound_histories_show_nothing():
    assert judged(PAUSE, END) == []
    assert judged(PAUSE, EDIT, ends(*REST, stored=["b", "a"], fields=EDITED, holds_the_edit=True)) == []
    assert judged(PAUSE, END, waits(kind="fork", fields=FORKED), ends(*REST, fields=FORKED)) == []
    assert judged(PAUSE, ends(raised=AppError("InvalidUpdateError", "", origin="edit"))) == []


def test_work_that_was_never_promised_to_be_saved_may_run_again():
    assert judged(*AFTER_A_KILL, saves_only_at_exit=True) == []
    assert judged(*AFTER_A_KILL, with_failing_router={"a"}) == []


def test_a_node_behind_a_breakpoint_must_have_been_shown_as_due():
    assert [fault.code for fault in judged(PAUSE, END, gated={"b"})] == ["breakpoint-skipped"]
    assert judged(waits(*work("a"), due=["b"]), END, gated={"b"}) == []
    assert judged(PAUSE, END, gated={"b"}, gated_out_of_sight={"b"}) == []


def test_what_follows_from_a_fault_is_not_told_but_what_came_before_is():
    found = judged(waits(*work("a"), next=[]), ends(*ask("yes to p"), *work("a"), stored=[]))
    assert [fault.code for fault in found] == ["state-misreports", "answer-misrouted"]
