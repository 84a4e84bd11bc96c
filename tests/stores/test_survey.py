"""The survey of published savers, on the one that needs no server."""

import json
import shutil
import subprocess
import sys

import pytest

from support import ROOT


@pytest.mark.slow
def test_the_survey_tables_what_ran_and_leaves_the_page_until_it_is_whole(tmp_path):
    page = shutil.copy(ROOT / "docs/choosing-a-store.md", tmp_path / "page.md")
    parts = [f"--part={each}" for each in ("confirm", "explore", "catalogue")]
    survey = [
        sys.executable,
        ROOT / "examples/savers/survey",
        "--saver=lmdb",
        "--results",
        tmp_path,
        "--page",
        page,
    ]
    done = subprocess.run([*survey, *parts], capture_output=True, text=True, check=True)
    assert "| not run | 3 findings |" in done.stdout and "filters are ignored" in done.stdout
    assert page.read_bytes() == (ROOT / "docs/choosing-a-store.md").read_bytes()

    # Stand-ins for the sweeps make it whole, so that a fault which nothing caught must be refused.
    for part in ("inside", "cuts", "edges"):
        shutil.copytree(tmp_path / "lmdb/catalogue", tmp_path / "lmdb" / part)
    assert subprocess.run([*survey, "--table-only"], capture_output=True).returncode == 0
    (tmp_path / "lmdb/confirm/confirmed.json").write_text(json.dumps({"forks_share_values": True}))
    doubted = subprocess.run([*survey, "--table-only"], capture_output=True, text=True)
    assert (doubted.returncode, "forks_share_values was not caught" in doubted.stderr) == (1, True)
