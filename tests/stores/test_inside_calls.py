"""Kills and cut connections between the statements or requests of one call of a saver."""

import os

import pytest

from replayproof.catalogue import select
from replayproof.runner import Case, Options, Workbench, locks_for
from replayproof.stores import parse_stores
from support.postgres import require_postgres
from support.sql_server import SAVERS, remote_savers  # noqa: F401

TELLING = "kill_inside_put_writes_loses_no_step"
KILLS = "run_recovers_from_a_kill_inside_every_save"
CUTS = "run_recovers_from_a_cut_connection"
UNPAID = {"log": ["order", "reserve", "verify"]}
slow = pytest.mark.slow


@pytest.fixture
def remote(remote_savers):  # noqa: F811
    return lambda name: f"{os.path.relpath(remote_savers, SAVERS)}:{name}"


@pytest.fixture(scope="module")
def on_postgres():
    require_postgres()
    options = Options()
    with Workbench(options, locks_for([], select([KILLS]), parse_stores(["postgres"]), options)) as bench:

        def play(name, store, **parameters):
            case = Case(select([name])[0], tuple(bench.locks), parse_stores([store])[0], parameters)
            (evidence,) = bench.run([case])
            return evidence.receipt

        yield play


def violated(receipt):
    return {each.check: each.observed for each in receipt.findings if each.verdict == "violated"}


def points_of(receipt, call):
    points = dict.fromkeys(each.point for each in receipt.findings)
    return [each.partition("@")[2] for each in points if each and each.startswith(f"resume/inside:{call}@")]


@pytest.mark.parametrize("saver", ["CommitsEachWrite", "Autocommits"])
def test_the_default_run_catches_a_put_writes_that_commits_twice(play, saver):
    (endings,) = violated(play(TELLING, f"torn_saves.py:{saver}")).values()
    assert endings["inside:put_writes:reserve@commit1"] == UNPAID
    assert not any(point.endswith("@statement1") for point in endings)


@pytest.mark.parametrize("saver", ["SendsEachWrite", "async_torn"])
def test_the_default_run_catches_a_put_writes_of_two_requests(play, remote, saver):
    (endings,) = violated(play(TELLING, remote(saver))).values()
    assert endings == {"inside:put_writes:reserve@reply1": UNPAID}


@pytest.mark.parametrize("store", ["sqlite-async", "plain_saver.py:async_saver"])
def test_a_sound_saver_passes_it(play, store):
    assert play(TELLING, store).verdict == "holds"


def test_what_cannot_be_seen_is_not_passed(play):
    assert play(TELLING, "planted_faults.py:DropsPendingWrites").verdict == "not-applicable"
    assert play(CUTS, "sqlite", durability="sync").verdict == "not-applicable"


@slow
def test_the_sweep_catches_a_torn_put_writes_and_a_torn_put(play):
    found = violated(play(KILLS, "torn_saves.py:Autocommits", durability="sync"))
    assert found["resume/inside:put_writes:reserve@commit1: effects lost"] == ["pay"]
    found = violated(play(KILLS, "torn_saves.py:AddsValuesLater", durability="exit"))
    assert "resume/inside:put:3@commit1: final state" in found


@slow
def test_sqlite_is_atomic_and_gives_one_digest(play):
    first, second = (play(KILLS, "sqlite-async", durability="exit") for _ in range(2))
    assert (first.verdict, points_of(first, "put:3")) == ("hazard", ["statement1", "commit1"])
    assert first.digest == second.digest


@slow
def test_postgres_is_atomic_and_gives_one_digest(on_postgres):
    first, second = (on_postgres(KILLS, "postgres", durability="exit") for _ in range(2))
    assert (first.verdict, points_of(first, "put:3")) == ("hazard", ["statement1", "statement2", "reply1"])
    assert first.digest == second.digest


@slow
def test_a_cut_connection_to_postgres_fails_the_request_and_the_run_recovers(on_postgres):
    receipt = on_postgres(CUTS, "postgres-async", durability="async")
    repeated = {each.point: each.observed for each in receipt.findings if each.check.endswith("repeated")}
    assert receipt.verdict == "hazard"
    # Under the default durability, the run goes on to its end although nothing can be saved any more.
    assert repeated["resume/before:put:1"] == ["pay", "reserve", "verify"]


@slow
@pytest.mark.parametrize(("saver", "verdict"), [("Reconnects", "holds"), ("async_sound", "hazard")])
def test_a_saver_may_try_again_or_raise_when_it_is_cut_off(play, remote, saver, verdict):
    receipt = play(CUTS, remote(saver), durability="sync")
    assert (receipt.verdict, points_of(receipt, "put:3")) == (verdict, ["reply1"])


@slow
def test_a_saver_may_not_hide_that_it_was_cut_off(play, remote):
    found = violated(play(CUTS, remote("HidesErrors"), durability="async"))
    assert found["resume/before:put:3: checkpoints lost although put returned"] == [3]
    assert "resume/before:get_tuple: the request raises, or ends as usual" in found
