"""A pass says that something was tested, and a finding is true. Sound twins stand beside the faults."""

import pytest

PAY = ["call:bank.pay"]
DECLARED = {"effects": PAY, "rejections": [False]}
THEN = {"then": [{"order": 8}]}
SESSION = {"answers": ["always"], "rejections": ["never"], **THEN}
slow = pytest.mark.slow


@pytest.fixture
def earned(check):
    return lambda graph, **given: check(f"earned.py:{graph}", **given)


@slow
@pytest.mark.parametrize(
    ("graph", "question", "obstacle"),
    [
        ("hidden_by_a_router", "review", "from greet to open"),
        ("hidden_breakpoint", "pay", "from greet to open"),
        ("hidden_in_a_subgraph", "open/review", "from greet to open"),
        ("hidden_in_a_tool", "open", "from greet to open"),
        ("hidden_in_a_method", "desk", "desk ran"),
        ("hidden_in_a_task", "hidden_in_a_task", "ran, and did not come to it"),
    ],
)
def test_a_question_that_no_run_reaches_is_no_pass(earned, graph, question, obstacle):
    checked = earned(graph, answers=[])
    assert checked.exit_code == 3
    assert checked.errors.startswith(f"Give an --input that reaches the question at {question} (")
    assert obstacle in checked.errors


@slow
def test_a_graph_with_no_question_passes_although_its_file_has_some(earned):
    checked = earned("has_no_question", answers=[], effects=PAY)
    assert (checked.exit_code, checked.run.summary.tested.unreached) == (0, [])


def test_a_question_beside_one_that_was_reached_is_counted(earned):
    checked = earned("one_of_two_hidden", **DECLARED)
    tested = checked.run.summary.tested
    assert (checked.exit_code, tested.approved, tested.rejected, tested.effects) == (0, 1, 1, PAY)
    assert [name.partition(" ")[0] for name in tested.unreached] == ["desk"]
    assert "The kills were skipped." in checked.run.summary.not_covered.limits


@slow
@pytest.mark.parametrize(
    ("graph", "given", "error"),
    [
        ("exits_on_a_no", {"answers": []}, "The rejection at review could not be completed"),
        ("raises_on_any_no", {"answers": ["yes"]}, "After the rejection at review, the app raised KeyError"),
        ("dies_on_a_no", {}, "died unasked"),
        ("takes_no_usual_answer", {"answers": []}, "still waits at insist"),
    ],
)
def test_a_guessed_answer_that_cannot_be_played_to_its_end_is_an_error(earned, graph, given, error):
    checked = earned(graph, **given)
    assert (checked.exit_code, error in checked.errors, checked.cases("not-applicable")) == (3, True, set())


@slow
@pytest.mark.parametrize(
    ("graph", "given", "code", "verdict", "words"),
    [
        ("gives_in_late", {}, "answer-ignored", "violated", "after 6 rejections"),
        ("edge_beside_goto", {}, "answer-ignored", "violated", "decide -> pay. They are followed whatever"),
        ("subgraph_doubles_the_total", {}, "question-changed", "violated", "stock doubles state.total"),
        ("node_extends_the_list", {}, "question-changed", "violated", "stock doubles state.items"),
        ("stores_none_on_a_no", THEN, "state-invalid", "violated", "review stores a value in state.remarks"),
        ("trips_on_its_result", {"tries": ["turns"]}, "thread-jams", "hazard", "came to its end"),
        ("always_means_always", SESSION, "turn-skips-question", "hazard", "the app asks again"),
        ("in_memory", {}, "store-not-durable", "hazard", "is in memory"),
        ("once_means_always", SESSION, "turn-skips-question", "violated", "stands in for a new"),
        ("at_a_relative_path", {}, "store-not-durable", "hazard", "has a relative path"),
        ("in_sqlite_memory", {}, "store-not-durable", "hazard", "is in memory"),
        ("gives_in", {}, "answer-ignored", "violated", "after 3 rejections"),
        ("node_returns_its_state", {}, "question-changed", "violated", "the value that it was given"),
        ("node_adds_to_the_total", {}, "question-changed", "violated", "at least as much"),
        ("stores_none_midway", {}, "state-invalid", "violated", "note stores a value"),
        (
            "ticks_in_set_order",
            {"answers": [[True, *[False] * 5]], "rejections": []},
            "pause-changes-result",
            "violated",
            "hash seed",
        ),
    ],
)
def test_a_fault_is_one_finding_with_the_cause_that_was_seen(earned, graph, given, code, verdict, words):
    checked = earned(graph, **DECLARED | given)
    (finding,) = checked.run.findings
    assert (checked.errors, finding.code, finding.verdict, finding.scope) == ("", code, verdict, "app")
    assert words in f"{finding.summary} {finding.cause}"


SOUND = [
    "two_equal_sends",
    "doubles_what_no_call_gets",
    "takes_its_saver",
    "two_equal_rounds",
    "shows_the_doubled_total",
    "adds_postage",
    "gives_up",
    "at_an_absolute_path",
]


@slow
@pytest.mark.parametrize("graph", SOUND)
def test_a_look_alike_is_left_alone(earned, graph):
    checked = earned(graph, **DECLARED)
    assert (checked.errors, checked.run.findings, checked.exit_code) == ("", [], 0)


@slow
def test_runs_that_differ_by_hash_seed_are_a_finding(earned, check):
    asked = earned("asks_in_set_order")
    assert (asked.errors, asked.codes("violated")) == ("", {"answer-misrouted"})
    stored = check("faulty.py:in_set_order")
    assert (stored.exit_code, "hash seed" in stored.only("pause-changes-result").summary) == (0, True)


@slow
def test_a_call_that_only_a_rejection_makes_meets_kills_too(earned):
    checked = earned(
        "declines_by_mail", effects=[*PAY, "call:bank.notify"], rejections=[False], tries=["kills"]
    )
    (mail,) = (finding for finding in checked.run.findings if "notify" in finding.summary)
    assert (mail.code, mail.seen_in) == ("effect-repeated", ["killed_during_a_rejection"])


@slow
@pytest.mark.parametrize(
    ("graph", "answers"),
    [
        ("true_is_only_heard", '["yes"]'),
        ("three_forms", '["approve", true, {"action": "approve"}]'),
    ],
)
def test_each_question_gets_the_answer_that_reaches_more_than_its_opposite(earned, graph, answers):
    checked = earned(graph, effects=PAY, answers=[])
    assert (checked.errors, f"the answers: {answers}" in checked.run.summary.guessed) == ("", True)
