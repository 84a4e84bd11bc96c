"""Which boundaries are tried. Nothing runs: a case gets a receipt with the processes it would start."""

import pytest
from msgspec.structs import replace

from receipts.made_up import HOLDS, case
from replayproof.catalogue import select
from replayproof.commands.compare.crossings import cross
from replayproof.model.receipt import ProcessRecord
from replayproof.runner import Case


def boundaries_tried(positions_alone, positions_across):
    tried = []

    def receipt_of(one):
        tried.append((one.environments[0], one.switch_at))
        used = [one.environments[position >= one.switch_at] for position in positions_across]
        made = case(
            "story",
            HOLDS,
            processes=[ProcessRecord("p", 1, name, "fork", 1, "exit 0", 0, 1) for name in used],
        )
        return replace(made, case=one.id, run=replace(made.run, environments=list(one.environments)))

    alone = Case(select(["wait_survives_a_restart"])[0], ("old",), None)
    cross({alone: len(positions_alone)}, "old", "new", lambda cases: [receipt_of(one) for one in cases])
    return tried


@pytest.mark.parametrize(
    ("alone", "across", "boundaries"),
    [
        pytest.param([0, 1, 2, 3], [0, 1, 2, 3], [1, 2, 3], id="whole"),
        pytest.param([0, 1, 2, 3], [0, 1], [1, 2, 3], id="cut short by the first switch"),
        pytest.param([0, 1, 0, 1, 2, 0, 1], [0, 1, 0, 1, 2, 0, 1], [1, 2], id="in rounds"),
    ],
)
def test_each_boundary_is_tried_both_ways(alone, across, boundaries):
    assert boundaries_tried(alone, across) == [(first, at) for first in ("old", "new") for at in boundaries]
