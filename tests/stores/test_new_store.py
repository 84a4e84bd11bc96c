"""A new built-in store is one new file and one registration, tried on a copy of the package."""

import shutil
import subprocess
import sys

import pytest

from support import ROOT, receipts, replayproof, write

MODULE = """
    import os, sqlite3

    def open_storage(session, spec):
        from langgraph.checkpoint.sqlite import SqliteSaver

        session.saver = SqliteSaver(sqlite3.connect(spec["path"], check_same_thread=False))

    def stored_bytes(session):
        return sum(map(os.path.getsize, session.dir.glob("ledger.db*")))
"""
ENTRY = """
        _store("ledger", "ledger", "sync durable", "what the ledger grew by", "langgraph-checkpoint-sqlite",
               file="ledger.db"),"""
COST = """
from replayproof.commands.cost import measure
from replayproof.runner import Options, Workbench, locks_for
from replayproof.stores import parse_stores

with Workbench(Options(), locks_for([], [], [], Options())) as bench:
    (cost,) = measure(bench, "default", parse_stores(["ledger"]), steps=[10])
print(cost.growth[0].stored_bytes > 0, cost.note)
"""


@pytest.mark.slow
def test_a_new_store_is_offered_suggested_run_and_measured(tmp_path):
    package = tmp_path / "harness/replayproof"
    shutil.copytree(ROOT / "harness/replayproof", package)
    for name in ("scenarios", "requirements.lock"):
        (tmp_path / name).symlink_to(ROOT / name)
    write(package, {"worker/stores/ledger.py": MODULE})
    table = package / "stores/built_in.py"
    table.write_text(table.read_text().replace("    for store in (\n", f"    for store in ({ENTRY}\n"))

    def command(*arguments):
        return replayproof(*arguments, cwd=package.parent)

    assert "ledger, memory" in command("run", "--help").stdout
    assert 'Did you mean "ledger"?' in command("run", "--store", "legder").stderr
    assert command("run", "wait_survives_a_restart", "--store", "ledger", "--out", "out").exit_code == 0
    assert [each["verdict"] for each in receipts(package.parent / "out")] == ["holds"]
    measured = subprocess.run(
        [sys.executable, "-c", COST], cwd=package.parent, capture_output=True, text=True
    )
    assert measured.stdout == "True Bytes are what the ledger grew by.\n", measured.stderr
