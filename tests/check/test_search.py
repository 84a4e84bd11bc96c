"""The search finds what takes another input, reply, answer, thread or turn, and leaves sound apps alone."""

import json
import shutil
import tomllib

import pytest

from support import ROOT, replayproof

pytestmark = pytest.mark.slow
SHOP = ROOT / "tests/check/shop"
PAY = ["call:bank.pay:key=key"]
CLAIM = {"input": {"order": "O-1", "cents": 9900}, "rejections": [False], "effects": PAY, "tries": ["search"]}
WORDS = {"answers": [{"action": "send"}], "rejections": [{"action": "cancel"}]}
BREAKPOINT = {"answers": [], "rejections": []}
CHAT = CLAIM | {"input": {"messages": [{"role": "user", "content": "Refund order 7"}]}}


def own(checked):
    assert (checked.errors, checked.run.summary.tested.search_obstacle) == ("", None)
    return {f"{finding.verdict} {finding.code}" for finding in checked.run.findings if finding.scope == "app"}


APPS = [
    ("plain", {"tries": ["search", "turns"]}, []),
    ("fails_open", WORDS, ["answer-misread", "edit-ignored"]),
    ("fails_closed", WORDS, []),
    ("jams", {}, ["thread-jams"]),
    ("checks_late", {}, ["run-raises"]),
    ("checks_early", {}, []),
    ("shares_a_global", {}, ["threads-interfere"]),
    ("shares_harmlessly", {"ignore": ["state.number"]}, []),
    ("shares_a_key", {}, ["key-reused"]),
    ("keeps_the_amount", {"tries": ["search", "turns"]}, ["turn-inherits-result"]),
    ("renews_the_amount", {"tries": ["search", "turns"]}, []),
    ("misreads_the_status", BREAKPOINT, ["answer-ignored"]),
    ("reads_the_status", BREAKPOINT, []),
    ("goes_both_ways", {"tries": []}, ["goto-beside-edge"]),
]


@pytest.mark.parametrize(("graph", "given", "found"), APPS)
def test_what_takes_a_generated_value_is_a_hazard(check, graph, given, found):
    assert own(check(f"searched.py:{graph}", **CLAIM | given)) == {f"hazard {code}" for code in found}


def test_each_way_round_the_gate_is_told_with_its_shortest_input(check):
    checked = check("searched.py:with_ways_round", **CLAIM)
    (table,) = checked.run.summary.gates
    assert table.calls[0].unasked_when == ["cents=5000", 'tier="vip" and region="nordics"']
    pins = [tomllib.loads(finding.pin)["paths"] for finding in checked.run.findings if finding.pin]
    assert {"cents-5000": {"input": {"order": "O-1", "cents": 5000}}} in pins
    assert "O-1" not in checked.saved_text()
    assert (
        check("searched.py:with_ways_round", anew=True, **CLAIM).run.manifest.digest
        == checked.run.manifest.digest
    )
    finding = checked.run.findings[0]
    assert (
        check("searched.py:with_ways_round", plan=finding.plan, **CLAIM).only("effect-ungated").id
        == finding.id
    )


@pytest.mark.parametrize(
    ("graph", "summary"),
    [
        ("asks_about_the_first", "bank.pay needs no approval when look_up() + refund()"),
        ("shows_the_first", "bank.pay runs on the approval of another call, and nobody sees it"),
    ],
)
def test_two_calls_in_one_message_are_both_to_be_asked_about(check, graph, summary):
    checked = check(f"searched_agents.py:{graph}", **CHAT)
    finding = checked.only("effect-ungated")
    assert (finding.summary, finding.verdict) == (summary, "hazard")
    assert "the tool refund" in finding.cause
    assert checked.source_at(finding.where) == "return bank.pay(order, key=order)"


def test_an_agent_that_shows_all_its_calls_is_left_alone(check):
    assert own(check("searched_agents.py:careful", **CHAT)) == set()


def test_a_question_behind_a_route_is_reached_and_answered_in_the_codes_own_words(check):
    checked = check("searched_agents.py:routed", **CHAT | BREAKPOINT | {"effects": ["call:bank.pay"]})
    tested = checked.run.summary.tested
    assert (checked.exit_code, tested.approved, tested.rejected, own(checked)) == (
        0,
        1,
        1,
        {"hazard answer-misread"},
    )
    (path,) = tomllib.loads(checked.only("answer-misread").pin)["paths"].values()
    assert (path["rejections"], path["replies"][0]["structured"]) == (
        [{"choice": "Abort"}],
        {"desk": "billing"},
    )
    skipped = check("searched_agents.py:routed", **CHAT | BREAKPOINT | {"tries": []})
    assert skipped.exit_code == 3


@pytest.mark.parametrize(
    ("graph", "verdict"), [("approval_stands", "hazard"), ("approval_is_stale", "violated")]
)
def test_an_approval_stands_if_some_other_turn_is_asked_about(check, graph, verdict):
    later = {"then": [{"order": "O-2", "cents": 100}], "effects": ["call:bank.pay"], "search_plays": 1}
    assert check(f"searched.py:{graph}", **CLAIM | later).only("turn-skips-question").verdict == verdict


def test_an_edit_that_restarts_a_subgraph_is_a_finding(check):
    edit = {"answers": ['edit:{"cents": 5}'], "rejections": [], "tries": [], "pauses": None}
    checked = check("searched.py:waits_in_a_subgraph", **CLAIM | edit)
    assert (checked.exit_code, checked.errors, checked.only("work-lost").node) == (1, "", "desk")


@pytest.mark.parametrize(
    ("graph", "codes"),
    [("chat_with_a_memory", {"fork-differs", "turn-lost"}), ("chat_without", {"turn-lost"})],
)
def test_a_chat_with_no_question_is_forked_and_gets_two_turns_at_once(check, graph, codes):
    given = {"input": {"order": "O-1"}, "answers": [], "ignore": ["state.number"] * (graph == "chat_without")}
    checked = check(f"searched.py:{graph}", tries=["turns", "forks", "races"], **given)
    assert checked.codes("hazard") == codes
    assert checked.only("turn-lost").scope == "caller"


def test_an_edit_loses_the_question(check):
    finding = check("searched.py:plain", **CLAIM | {"tries": ["edits"]}).only("question-lost")
    assert finding.scope == "caller"
    assert "lists no question" in finding.cause
    assert "by its id is dropped" in finding.cause


def test_the_search_says_what_it_left_out_and_when_it_cannot_run(check):
    checked = check("searched.py:plain", search_plays=3, **CLAIM)
    assert "The search ended after 3 plays and left out" in checked.notes
    tested = check("searched.py:plain", allow=["127.0.0.1:1"], **CLAIM).run.summary.tested
    assert (tested.search_plays, tested.search_obstacle) == (0, "--allow lets calls out")


def test_written_paths_are_added_to_the_users_file_and_then_count_as_policy(tmp_path):
    for file in ("searched.py", "bank.py"):
        shutil.copy(SHOP / file, tmp_path)
    skip = ["kills", "races", "failures", "streams", "turns", "edits", "forks", "delays"]
    written = f'\ufeff# Mine\r\ninput = {{ order = "O-1", cents = 9900 }}\r\nskip = {json.dumps(skip)}\r\n'
    options = tmp_path / "replayproof.toml"
    options.write_bytes(f"{written}answer = true\r\nreject = false\r\neffects = {json.dumps(PAY)}".encode())

    def ungated(*more):
        done = replayproof("check", "searched.py:with_ways_round", "--json", *more, cwd=tmp_path)
        return [
            finding["summary"] for finding in done.json["findings"] if finding["code"] == "effect-ungated"
        ]

    assert len(ungated("--write-options")) == 2
    assert options.read_bytes().startswith(written.encode())
    paths = tomllib.loads(options.read_text("utf-8-sig"))["paths"]
    assert list(paths) == ["usual", "cents-5000", "tier-vip-region-nordics"]
    assert ungated() == []
