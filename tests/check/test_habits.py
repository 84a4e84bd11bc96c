"""What real users, servers and clocks do to a thread. Each fault stands beside a sound app."""

import http.server
import threading

import pytest

PAY, KEYED = ["call:bank.pay"], ["call:bank.pay:key=key"]
CHAT = {"input": {"messages": [{"role": "user", "content": "Lock it"}]}, "effects": PAY}
slow = pytest.mark.slow


@slow
@pytest.mark.parametrize(
    ("graph", "given", "code", "verdict", "seen_in"),
    [
        (
            "key_of_the_day",
            {"effects": KEYED, "tries": ["delays"]},
            "key-unstable",
            "violated",
            "the_recovery_comes_days_later",
        ),
        (
            "retries",
            {"effects": PAY, "tries": ["failures"]},
            "retry-repeats",
            "hazard",
            "an_effect_is_followed_by_an_exception",
        ),
        (
            "strict_chat",
            {**CHAT, "tries": ["turns", "streams"]},
            "thread-jams",
            "hazard",
            "the_client_drops_the_stream",
        ),
        ("two_tools_ask", CHAT, "answer-misrouted", "violated", "parallel_work_arrives_in_the_other_order"),
        (
            "decides_by_the_store",
            {"effects": PAY, "rejections": [False], "tries": ["forks"]},
            "fork-differs",
            "hazard",
            "the_thread_is_forked",
        ),
        (
            "key_of_the_month",
            {"effects": KEYED, "tries": ["delays"]},
            "key-unstable",
            "violated",
            "the_recovery_comes_days_later",
        ),
        (
            "key_by_chance",
            {"effects": KEYED, "tries": ["kills"]},
            "key-unstable",
            "violated",
            "killed_at_every_point",
        ),
        (
            "strict_chat",
            {**CHAT, "tries": ["turns"]},
            "thread-jams",
            "hazard",
            "a_message_is_typed_over_the_question",
        ),
        (
            "gathers_questions",
            {},
            "answer-misrouted",
            "violated",
            "parallel_work_arrives_in_the_other_order",
        ),
        (
            "pays_in_a_router",
            {"effects": KEYED, "tries": ["failures"]},
            "work-lost",
            "hazard",
            "an_effect_is_followed_by_an_exception",
        ),
        (
            "cancellable",
            {"effects": ["call:bank.pay_later"], "tries": ["streams"]},
            "effect-repeated",
            "hazard",
            "the_request_is_cancelled",
        ),
    ],
)
def test_a_habit_shows_the_fault(check, graph, given, code, verdict, seen_in):
    checked = check(f"habits.py:{graph}", **given)
    assert checked.errors == ""
    assert (verdict, True) in {
        (each.verdict, seen_in in each.seen_in) for each in checked.run.findings if each.code == code
    }
    assert checked.exit_code == (verdict == "violated")


@slow
def test_an_edit_that_changes_nothing_shows_work_that_any_edit_would_lose(check):
    checked = check("gates.py:waits_after_a_goto", answers=[], effects=PAY, tries=["edits"])
    assert (checked.only("work-lost").verdict, checked.exit_code) == ("hazard", 0)


SOUND = [
    ("key_of_the_order", {"effects": KEYED, "rejections": [False]}),
    ("expires", {"effects": KEYED, "rejections": [False]}),
    ("retries_with_a_key", {"effects": KEYED}),
    ("forgiving_chat", {**CHAT, "effects": ["call:bank.pay:key=order"], "rejections": [False]}),
    ("gathers_look_ups", {"effects": ["call:bank.pay:key=order"]}),
    ("keeps_house", {}),
    ("large", {}),
]


@slow
@pytest.mark.parametrize(("graph", "given"), SOUND)
def test_a_sound_app_has_only_the_hazards_that_langgraph_gives_every_app(check, graph, given):
    checked = check(f"habits.py:{graph}", tries="all", **given)
    assert (checked.errors, checked.codes("violated")) == ("", set())
    assert checked.codes("hazard") <= {"answer-lost", "answers-conflict", "question-lost", "turn-lost"}
    assert "not judged" not in checked.notes and "could not be played" not in checked.notes


@pytest.fixture
def bank_port():
    class Bank(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(204)
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Bank) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


@slow
def test_each_kind_of_unnamed_write_is_reported_with_the_effect_that_names_it(check, bank_port):
    given = {"variables": {"BANK_PORT": bank_port}, "allow": [f"127.0.0.1:{bank_port}"]}
    checked = check("habits.py:writes_unnamed", **given)
    found = {each.remedy.partition("--effect ")[2].partition("`")[0]: each for each in checked.run.findings}
    assert {name: (each.code, each.summary.partition(" that")[0]) for name, each in found.items()} == {
        "call:habits.append_a_line": ("effect-unnamed", "a write to a file"),
        "call:habits.insert_a_row": ("effect-unnamed", "a write to a database"),
        "call:habits.run_a_program": ("effect-unnamed", "a subprocess"),
        "call:habits.post": ("effect-unnamed", "a request"),
    }
    assert "orders.csv" in checked.source_at(found["call:habits.append_a_line"].where)
    named = check("habits.py:writes_unnamed", effects=list(found), **given)
    assert [(each.code, each.verdict) for each in named.run.findings] == [
        *[("effect-repeated", "violated")] * 4,
        ("answer-ignored", "hazard"),  # They all come before the question.
    ]


def test_what_no_run_reached_is_listed(check):
    checked = check("habits.py:branching", effects=PAY, rejections=[False])
    gaps = checked.run.summary.not_covered
    assert (gaps.nodes, gaps.tools) == (["escalate"], ["lock_account"])
    assert set(gaps.edges) == {"review -> escalate", "review -> __end__"}
    unreached = {checked.source_at(f"habits.py:{number}") for number in gaps.lines["habits.py"]}
    assert 'bank.notify(state["order"])' in unreached
    assert "parts.py" not in gaps.lines
