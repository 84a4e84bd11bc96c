"""What must be true of the built-in scenarios without running them."""

import re
import runpy

from replayproof.catalogue import built_in
from replayproof.stores import STORE_CAPABILITIES
from replayproof.story import Hazard
from replayproof.worker.features import FEATURES
from support import ROOT

CAPABILITIES = {*FEATURES, *STORE_CAPABILITIES}


def test_the_catalogue_page_is_current():
    written = runpy.run_path(str(ROOT / "docs/write_catalogue.py"))["page"]()
    current = (ROOT / "docs/catalogue.md").read_text(encoding="utf-8") == written
    assert current, "Write it again with: python docs/write_catalogue.py"


def test_every_scenario_tells_its_story():
    assert [scenario.name for scenario in built_in() if not scenario.description] == []


def test_every_hazard_has_a_cause_a_remedy_and_a_source():
    hazards = {
        (scenario.file.name, name): value
        for scenario in built_in()
        for name, value in scenario.story.__globals__.items()
        if isinstance(value, Hazard)
    }
    assert hazards
    whole = [name for name, each in hazards.items() if each.cause and each.remedy and "://" in each.source]
    assert set(hazards) - set(whole) == set()


def test_no_scenario_needs_a_capability_that_nothing_has():
    assert {need for scenario in built_in() for need in scenario.needs} - CAPABILITIES == set()


def test_the_default_run_needs_no_package_beyond_the_lock():
    assert [scenario.name for scenario in built_in() if scenario.packages and not scenario.optional] == []


def test_the_manual_names_every_capability():
    manual = (ROOT / "docs/writing-a-scenario.md").read_text(encoding="utf-8")
    named = set(re.findall(r"`([^`\n]+)`", manual.partition("## Capabilities")[2]))
    assert {each for each in CAPABILITIES if not each.startswith("store:")} - named == set()


def test_every_hazard_states_its_harm_and_a_title_means_one_harm():
    declared = [value for scenario in built_in() for value in scenario.story.__globals__.values()]
    declared += [each for value in declared if isinstance(value, dict) for each in value.values()]
    hazards = [value for value in declared if isinstance(value, Hazard)]
    assert [hazard.cause for hazard in hazards if not hazard.harm] == []
    harms = {hazard.harm for hazard in hazards}
    assert len({harm.title for harm in harms}) == len(harms)
