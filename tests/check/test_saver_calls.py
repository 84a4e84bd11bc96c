"""Kills and cut connections inside a saver's call, and who is blamed for what they do."""

import pytest

from replayproof.receipts import open_run
from support.sql_server import SAVERS, remote_savers  # noqa: F401

PAYS = {"effects": ["call:bank.pay"], "tries": ["kills"], "rejections": []}
TORN = f"{SAVERS}/torn_saves.py:Autocommits"
slow = pytest.mark.slow


@slow
def test_a_saver_factory_gets_the_variables_of_the_app(check, tmp_path):
    source = (SAVERS / "plain_saver.py").read_text()
    needy = "import os\n@contextlib.contextmanager\ndef needy(at):\n"
    needy += "    yield PlainSaver(at + os.environ['SUFFIX'])"
    (tmp_path / "needy.py").write_text(f"{source}\n{needy}")
    checked = check("sound.py:plain", store=f"{tmp_path}/needy.py:needy", variables={"SUFFIX": "/."})
    assert (checked.exit_code, checked.errors) == (0, "")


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
