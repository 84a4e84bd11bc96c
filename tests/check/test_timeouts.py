"""A step that never ends."""

from pathlib import Path

import pytest

from support import replayproof

SHOP = Path(__file__).parent / "shop"


@pytest.mark.slow
def test_a_timeout_names_the_node_and_the_size_of_the_state(tmp_path):
    options = ["--input", '{"order": 7}', "--timeout", "4", "--out", tmp_path / "run"]
    result = replayproof("check", f"{SHOP}/habits.py:hangs", *options, cwd=tmp_path)
    assert result.exit_code == 3
    assert 'the node "hang", and the state held about 3 MB' in " ".join(
        (result.stdout + result.stderr).split()
    )
