"""Searching and blaming are pure, so these need no environment."""

from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from replayproof.commands.bisect.blame import Blame, blame, dependencies_first
from replayproof.commands.bisect.search import by_halves, one_by_one


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.sampled_from("ab"), st.lists(st.sampled_from(["a", "b", "c", None])), st.sampled_from("ab"))
def test_halves_find_only_true_boundaries_and_they_lead_from_end_to_end(first, inner, last):
    shown = {str(place): seen for place, seen in enumerate([first, *inner, last])}
    usable = [version for version in shown if shown[version]]
    true = [(before, after) for before, after in pairwise(usable) if shown[before] != shown[after]]
    assert list(one_by_one(list(shown), shown.get)) == true
    found = list(by_halves(list(shown), shown.get))
    assert set(found) <= set(true)
    assert [first, *(shown[after] for _, after in found)] == [*(shown[before] for before, _ in found), last]


def test_halves_try_few_releases():
    asked = set()
    found = list(
        by_halves([str(n) for n in range(65)], lambda version: asked.add(version) or int(version) >= 41)
    )
    assert (found, len(asked)) == ([("40", "41")], 8)


NEEDS = {"graph": ["store", "core"], "saver": ["store"], "store": ["codec"], "core": [], "codec": []}
OLD, NEW = dict.fromkeys(NEEDS, "1"), dict.fromkeys(NEEDS, "4")


def blamed(shows, may_try=("2", "3")):
    def between(_package):
        return [(version, version in may_try) for version in ("2", "3")]

    return blame(NEW, NEEDS, lambda moved: shows(OLD | moved), between)


def test_the_cause_is_the_first_dependency_that_changes_it_at_its_first_release_that_does():
    assert blamed(lambda pins: str(pins["store"] >= "3" or pins["graph"] == "4")) == Blame("store==3", [])


def test_a_release_that_cannot_be_tried_stays_suspect():
    assert blamed(lambda pins: str(pins["store"] >= "2"), may_try=["3"]) == Blame("store==3", ["store==2"])


def test_packages_that_only_move_together_are_named_together():
    def shows(pins):
        return None if pins["core"] != pins["graph"] else str(pins["core"] == "4")

    assert blamed(shows) == Blame("graph==4", ["graph==2", "graph==3", "core==4"])


def test_a_harmless_pair_does_not_take_the_blame():
    def shows(pins):
        return None if pins["codec"] != pins["store"] else str(pins["saver"] == "4")

    assert blamed(shows) == Blame("saver==4", [])


def test_packages_that_require_each_other_still_get_an_order():
    order = dependencies_first({"a": ["b", "c"], "b": ["a", "c"], "c": []})
    assert (order[0], sorted(order)) == ("c", ["a", "b", "c"])
