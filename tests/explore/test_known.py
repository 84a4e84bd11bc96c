"""Which shrunk cases the catalogue excuses, and the findings that shrunk cases become."""

import pytest

from replayproof.catalogue import select
from replayproof.commands.explore.findings import findings_of
from replayproof.commands.explore.known import KNOWN, fitting, shown_hazard
from replayproof.explore.search import THE_STORE
from replayproof.findings import words
from replayproof.model.exploration import ShrunkCase
from replayproof.model.verdicts import Hazard
from replayproof.stores import BUILT_IN

PATTERNS = [(known, pattern) for known, patterns in KNOWN.items() for pattern in patterns]


def shrunk(symptom, *takes, store=None, known=None):
    code, _, how = symptom.partition(": ")
    unused = {"detail": "", "script": "", "line": 1, "number": 0, "cases": 1, "confirmed": True}
    return ShrunkCase(
        code=code,
        how=how,
        takes=sorted({*takes} - {THE_STORE}),
        environments=["default"],
        store="sqlite" if THE_STORE in takes else store,
        known=known,
        **unused,
    )


@pytest.mark.parametrize(("known", "pattern"), PATTERNS, ids=[known.name for known, _ in PATTERNS])
def test_a_hazard_excuses_its_own_case_and_none_that_takes_more_or_less(known, pattern):
    for symptom in pattern.symptoms:
        assert known in fitting(shrunk(symptom, *pattern.needs))
        assert not any(fitting(shrunk(symptom, *pattern.needs, "a restart")))
        assert not any(pattern.fits(shrunk(symptom, *{*pattern.needs} - {need})) for need in pattern.needs)


def test_each_entry_names_a_hazard_of_its_scenario_and_that_hazards_harm():
    scenarios = {scenario.name: scenario for scenario in select([known.scenario for known in KNOWN])}
    for known in KNOWN:
        assert scenarios[known.scenario].story.__globals__[known.name].harm.kind == known.harm


def test_what_only_a_saver_shows_is_not_excused_as_langgraphs_own():
    cases = [shrunk(min(pattern.symptoms), *pattern.needs, store="theirs") for _, pattern in PATTERNS]
    excusing = {known.name for case in cases for known in fitting(case)}
    assert excusing == {"LAST_ANSWER_IS_NOT_STORED", "ID_OF_A_LATER_RELEASE"}


def test_a_hazard_comes_from_its_scenarios_run_and_must_do_the_harm_of_its_entry(bench, monkeypatch):
    case = shrunk("effect-repeated", "an edit", "parallel work")
    scenario, hazard = shown_hazard(case, bench.run_aside, BUILT_IN["sqlite"])
    assert scenario == "edit_while_a_branch_waits_keeps_its_finished_sibling"
    assert "so they run again" in hazard.cause

    (known,) = fitting(case)
    monkeypatch.setattr(
        "replayproof.commands.explore.known.KNOWN", {known._replace(harm="lost"): KNOWN[known]}
    )
    assert shown_hazard(case, bench.run_aside, BUILT_IN["sqlite"]) is None


def test_ids_are_those_that_users_have_accepted_whatever_the_words(monkeypatch):
    scenario = "finished_branch_in_a_subgraph_is_reused"
    cases = [
        shrunk("effect-repeated", "a subgraph", known=scenario),
        shrunk("effect-repeated", "a subgraph", "a kill"),
        shrunk("effect-repeated", "a subgraph", "a kill", "a loop"),
    ]

    def found():
        return findings_of("graphs", cases, ["9b704334"], {scenario: Hazard("Its cause.", "Its remedy.")})

    new, known = found()
    assert (new.id, new.verdict, new.accepted, len(new.shrunk)) == ("92474688", "violated", False, 2)
    assert (known.id, known.verdict, known.accepted, known.cause) == (
        "9b704334",
        "hazard",
        True,
        "Its cause.",
    )

    entry = words.CODES["effect-repeated"]
    monkeypatch.setitem(entry, "runtime", entry["runtime"]._replace(summary="Other words", cause="More"))
    assert [(finding.id, finding.summary) for finding in found()] == [
        (new.id, "Other words"),
        (known.id, "Other words"),
    ]
