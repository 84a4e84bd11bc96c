"""Kills and cut connections inside a saver's call, writes that come early, and who is blamed."""

import pytest

from replayproof.commands.check.saver_calls import lost_early_writes
from replayproof.judging.references import JudgedPlay, References, Rules
from replayproof.plays.conversation import Conversation
from replayproof.plays.history import Exchange, History, Stop
from replayproof.plays.plan import Plan, Send
from replayproof.receipts import open_run
from support.sql_server import SAVERS, remote_savers  # noqa: F401

PAYS = {"effects": ["call:bank.pay"], "tries": ["kills"], "rejections": []}
TORN = f"{SAVERS}/torn_saves.py:Autocommits"
EARLY = "writes_arrive_before_their_checkpoint"
slow = pytest.mark.slow


@slow
def test_a_saver_factory_gets_the_variables_of_the_app(check, tmp_path):
    source = (SAVERS / "plain_saver.py").read_text()
    needy = "import os\n@contextlib.contextmanager\ndef needy(at):\n"
    needy += "    yield PlainSaver(at + os.environ['SUFFIX'])"
    (tmp_path / "needy.py").write_text(f"{source}\n{needy}")
    checked = check("sound.py:plain", store=f"{tmp_path}/needy.py:needy", variables={"SUFFIX": "/."})
    assert (checked.exit_code, checked.errors) == (0, "")
    assert EARLY in checked.cases("holds")


@slow
def test_a_saver_that_refuses_early_writes_is_blamed_and_the_app_is_not(check):
    checked = check("sound.py:plain", store=f"{SAVERS}/planted_faults.py:RefusesEarlyWrites", rejections=[])
    (finding,) = (finding for finding in checked.run.findings if EARLY in finding.seen_in)
    assert (finding.code, finding.verdict, finding.node, checked.exit_code) == (
        "writes-differ",
        "violated",
        "",
        1,
    )
    assert (checked.cases("violated"), checked.errors) == ({EARLY}, "")


@pytest.mark.parametrize(("in_order", "codes"), [("paid", ["writes-differ"]), ("unpaid", [])])
def test_what_late_saves_change_in_any_order_is_not_put_down_to_the_saver(in_order, codes):
    def ending(status):
        return History([Exchange("input", 0, 0, stop=Stop([], 1, {"status": status}))])

    plan = Plan([Send()], Conversation([{}], []), "writes-first")
    early = JudgedPlay(ending("unpaid"), References(None, [ending("paid")]), Rules())
    faults = lost_early_writes(plan, early, lambda control: {"lag": ending(in_order)}[control.order])
    assert [fault.code for fault in faults] == codes


def checks_of(checked):
    return [each for case in open_run(checked.run.path).receipts() for each in case.findings]


def of_the_saver(checked):
    return [each for each in checked.run.findings if "saver" in each.cause]


@slow
def test_half_a_put_writes_loses_the_payment_and_the_saver_is_blamed(check):
    checked = check("sound.py:plain", store=TORN, **PAYS)
    lost = {each.node: each for each in of_the_saver(checked) if each.code == "work-lost"}
    assert (set(lost), checked.codes("violated"), checked.errors) == ({"review", "settle"}, set(), "")
    assert "recovery-differs" not in checked.codes("hazard")
    assert "killed at commit 2 of the call to save the result of review" in lost["settle"].steps[-2]
    assert lost["settle"].steps[-1].endswith("It ends.")


@slow
def test_a_saver_of_two_requests_is_not_blamed_for_what_the_app_forgets(check, remote_savers):  # noqa: F811
    checked = check("forgetful.py:graph", store=f"{remote_savers}:ConfirmsWrites", **PAYS)
    differs = {each.point for each in checks_of(checked) if each.code == "recovery-differs"}
    assert "inside:put_writes:quote@reply1" in differs
    assert of_the_saver(checked) == []
    assert "Make each node safe to run twice" in checked.only("recovery-differs").remedy


@slow
def test_a_sound_saver_that_is_cut_off_adds_no_finding(check, remote_savers):  # noqa: F811
    checked = check("sound.py:plain", store=f"{remote_savers}:async_sound", **PAYS)
    assert (checked.errors, checked.codes("violated")) == ("", set())
    assert checked.codes("hazard") == {"effect-repeated", "answer-lost"}
    assert "a kill or a lost connection to the database" in checked.only("effect-repeated").cause


@slow
def test_a_saver_that_hides_a_cut_is_blamed(check, remote_savers):  # noqa: F811
    checked = check("sound.py:plain", store=f"{remote_savers}:HidesErrors", **PAYS)
    assert {name for each in of_the_saver(checked) for name in each.seen_in} == {
        "the_saver_loses_its_connection"
    }
