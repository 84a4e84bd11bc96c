"""Words never go back into data."""

import pytest

from support.rewording import MARK, reword


@pytest.mark.parametrize(
    ("graph", "given"),
    [
        ("faulty.py:forgets_amount", {"effects": ["call:bank.pay"]}),
        pytest.param("faulty.py:varies", {}, marks=pytest.mark.slow),
        pytest.param(
            "forgetful.py:graph", {"effects": ["call:bank.pay"], "tries": "all"}, marks=pytest.mark.slow
        ),
    ],
)
def test_rewording_every_sentence_changes_no_digest_and_no_id(check, monkeypatch, graph, given):
    before = check(graph, **given)
    reword(monkeypatch)
    after = check(graph, anew=True, **given)
    assert MARK in after.saved_text() and MARK not in before.saved_text()
    assert after.run.manifest.digest == before.run.manifest.digest
    old, new = (
        [(finding.id, finding.plan) for finding in checked.run.findings] for checked in (before, after)
    )
    assert new == old
