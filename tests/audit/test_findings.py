"""From faults to findings, on faults that no process made."""

import ast
import dataclasses
import re

import pytest

from replayproof.commands.audit.findings import MOST_CAUSES, AuditTally, GraphPlace
from replayproof.findings.words import deploys
from replayproof.judging.checkers.deploys.scanned import Scanned
from replayproof.judging.faults import OF_THE_NEW_CODE, Fault
from replayproof.plays.events import CodeLine
from support import ROOT
from support.rewording import MARK, reword

GRAPHS = {name: GraphPlace(f"app.py:{name}", "app.py:1") for name in ("refund", "leave")}
GONE = Fault("node-missing", "violated", node="review")
LOST = Fault("question-lost", "violated", how="deploy")
MOVED = Fault(
    "answer-misrouted", "violated", "", "review", CodeLine("app.py", 7, "mark"), "deploy", {"number": 1}
)
UNPLAYED = Fault("inconclusive", "unknown", how="deploy/unplayed")


@pytest.fixture
def tallied(tmp_path):
    def tally(*threads, accept=(), graph="refund"):
        """Each thread is given as its faults."""
        tally = AuditTally(tmp_path, GRAPHS, dict.fromkeys(accept, "We know."), str)
        for number, faults in enumerate(threads):
            scanned = Scanned(f"t{number}", "waiting", ["review"], [], graph=graph)
            tally.add(scanned, faults, rehearsed=True, is_unproven=False)
        return tally

    return tally


def ids(tally):
    return [finding.id for finding in tally.conclusions()[1]]


def test_a_finding_has_the_code_that_a_check_gives_and_its_cause_the_one_in_the_manual(tallied):
    (cause,), (finding,) = tallied([MOVED], [MOVED]).conclusions()
    assert (finding.code, finding.where, finding.seen_in) == ("answer-misrouted", "app.py:7", ["rehearsal"])
    assert (cause.code, cause.count, cause.finding) == ("rehearsal-answer-misdirected", 2, finding.id)


def test_an_id_survives_other_values_and_a_moved_line_but_not_another_fault(tallied):
    same = dataclasses.replace(MOVED, line=CodeLine("app.py", 70, "mark")).with_facts(
        exact=["question.3"], values=["x"]
    )
    assert ids(tallied([same])) == ids(tallied([MOVED]))
    others = [
        MOVED.with_facts(number=2),
        dataclasses.replace(MOVED, verdict="hazard"),
        MOVED.with_facts(ways=[(True, 0)]),
    ]
    found = [*(ids(tallied([fault]))[0] for fault in (MOVED, *others)), *ids(tallied([MOVED], graph="leave"))]
    assert len(set(found)) == len(found)


def test_rewording_changes_no_id_and_no_receipt(tallied, monkeypatch):
    before = tallied([GONE, LOST], [MOVED], [UNPLAYED])
    found, judgements = ids(before), before.judgements("scan") + before.judgements("rehearsal")
    reword(monkeypatch)
    after = tallied([GONE, LOST], [MOVED], [UNPLAYED])
    assert (ids(after), after.judgements("scan") + after.judgements("rehearsal")) == (found, judgements)
    assert [MARK in finding.summary for finding in after.conclusions()[1]] == [True] * 3


def test_accepting_a_cause_takes_its_symptoms_along_and_no_other_finding(tallied):
    threads = [GONE, LOST], [GONE, LOST], [LOST]
    plain = tallied(*threads)
    tally = tallied(*threads, accept=[ids(plain)[0], "0badc0de"])
    gone, lost = tally.conclusions()[1]
    assert (gone.accepted, gone.reason, lost.accepted) == (True, "We know.", False)
    assert (tally.counts["ok"], tally.counts["blocked"], tally.matched) == (2, 1, {gone.id})
    assert tally.judgements("scan") == plain.judgements("scan")


def test_what_could_not_be_judged_cannot_be_accepted(tallied):
    tally = tallied([UNPLAYED], accept=ids(tallied([UNPLAYED])))
    assert (tally.counts["unproven"], tally.matched, tally.conclusions()[1][0].accepted) == (1, set(), False)


def test_causes_past_the_limit_are_pooled_and_still_block(tallied):
    threads = [[dataclasses.replace(GONE, node=f"node{number}")] for number in range(MOST_CAUSES + 30)]
    tally = tallied(*threads)
    causes, findings = tally.conclusions()
    assert (len(causes), causes[0].count, tally.counts["blocked"]) == (MOST_CAUSES + 1, 30, len(threads))
    assert findings[0].summary == deploys.FURTHER_CAUSES


def test_no_repair_advises_a_write_to_a_thread():
    remedies = (advice.remedy for entry in deploys.CODES.values() for advice in entry.values())
    assert [remedy for remedy in remedies if re.search("update_state|update=", str(remedy))] == []


def test_the_manual_has_each_code():
    manual = "".join(
        (ROOT / f"docs/{page}.md").read_text(encoding="utf-8") for page in ("auditing", "migrating")
    )
    shown = {advice.code or code for code, entry in deploys.CODES.items() for advice in entry.values()}
    assert [
        code
        for code in sorted({*shown, *deploys.CODES})
        if f"`{code}`" not in manual and f"`rehearsal-{code}`" not in manual
    ] == []


def test_the_table_has_words_for_the_codes_and_causes_that_the_rules_spell_and_no_others():
    folders = "worker/scan", "worker/copies", "judging/checkers/deploys", "commands/audit", "judging"
    folders += "worker/moves", "commands/migrate"
    files = (file for folder in folders for file in (ROOT / "harness/replayproof" / folder).glob("*.py"))
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    spelled = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    hows = {how for entry in deploys.CODES.values() for how in entry}
    # A misread answer's `how` is put together from its last part.
    assert {how for how in hows - spelled if how.rpartition("/")[2] not in spelled} == set()
    assert deploys.CODES.keys() - spelled == set()
    prefixes = {text for text in spelled - hows - {OF_THE_NEW_CODE} if text.startswith("deploy/")}
    assert [text for text in prefixes if not any(how.startswith(text) for how in hows)] == []
