"""One thread's play does not colour another's, and each side has its own variables."""

import json
import os

import pytest

from replayproof.apps.hosts.snapshots import CaseSnapshot
from support import replayproof, write

WAITING = ("first-a", "first-b", "second")
TRANSFER = 'bank.transfer(state["order"].payee, state["order"].cents)'
OPEN_FILES = """
import sqlite3, subprocess
ledger = sqlite3.connect("ledger.sqlite", check_same_thread=False, isolation_level=None)
ledger.executescript("PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS paid (only_once UNIQUE)")
source = open(__file__, "rb", buffering=0)
def once():
    ledger.execute("INSERT INTO paid VALUES (1)")
    assert source.read(3) == b'"' * 3
    assert subprocess.run(["mkdir", "paid"]).returncode == 0
"""
BACKGROUND_THREAD = """
import concurrent.futures
pool, paid = concurrent.futures.ThreadPoolExecutor(1), []
pool.submit(int).result()
def once():
    pool.submit(paid.append, 1).result()
    assert paid == [1]
"""


def listing(folder):
    return {
        path: (
            os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes(),
            path.lstat().st_mode,
        )
        for path in folder.rglob("*")
    }


def test_a_snapshot_puts_all_back_in_place_and_follows_no_link(tmp_path):
    case, copies, mine = (tmp_path / name for name in ("case", "copies", "mine"))
    write(
        tmp_path,
        {"case/open.txt": "a", "case/sub/gone.txt": "b", "case/linked.txt": "c", "mine/gone.txt": "x"},
    )
    (case / "link").symlink_to(mine / "gone.txt")
    copies.mkdir()
    before, users, inodes = (
        listing(case),
        listing(mine),
        [path.stat().st_ino for path in (case, case / "open.txt")],
    )
    snapshot = CaseSnapshot(case, copies)
    assert not snapshot.restore()
    for _ in range(2):
        (case / "open.txt").write_text("z")
        (case / "sub").rename(case / "moved")
        (case / "sub").symlink_to(mine)
        (case / "linked.txt").unlink()
        (case / "linked.txt").hardlink_to(mine / "gone.txt")
        (case / "link").unlink()
        (case / "link").write_text("own")
        (case / "moved").chmod(0)
        assert snapshot.restore()
        assert (listing(case), listing(mine)) == (before, users)
    assert [path.stat().st_ino for path in (case, case / "open.txt")] == inodes


@pytest.mark.parametrize(
    ("at_import", "is_forked"),
    [(OPEN_FILES, True), pytest.param(BACKGROUND_THREAD, False, marks=pytest.mark.slow)],
    ids=["open files", "background thread"],
)
def test_each_play_finds_what_the_import_left(shop, db, at_import, is_forked):
    shop.old = shop.version(("class Order", f"{at_import}\nclass Order"), (TRANSFER, f"once(); {TRANSFER}"))
    result = shop.rehearse(shop.old, db, "--answer", "true", "--jobs", "1", "--json")
    assert shop.findings(result) == dict.fromkeys(WAITING, ("ok", []))
    assert ("each play imports it anew" not in result.stderr) == is_forked


@pytest.mark.slow
def test_a_play_that_runs_out_of_memory_is_no_finding(shop, db):
    new = shop.version((TRANSFER, f'state["payee"].endswith("-a") and bytes(2**62); {TRANSFER}'))
    result = shop.rehearse(new, db, "--answer", "true", "--json")
    assert (result.exit_code, result.json["counts"]["ok"]) == (3, 2)
    assert [(cause["status"], "MemoryError" in cause["detail"]) for cause in result.json["causes"]] == [
        ("unproven", True)
    ]


@pytest.mark.slow
def test_an_approval_that_no_guess_finds_is_no_pass(shop, db):
    routed = '.add_edge(START, "prep").add_node("wire", lambda state: None)'
    routed += (
        '.add_conditional_edges("pay", lambda state: "wire" if state["approved"] == "GO" else "__end__")'
    )
    edits = ('.add_edge(START, "prep")', routed), ('if state["approved"]:', 'if state["approved"] == "GO":')
    result = shop.audit(shop.version(*edits), db, "--thread", "second", "--json")
    assert (result.exit_code, [cause["detail"][-6:] for cause in result.json["causes"]]) == (3, ['"wire"'])


class Versions:
    """One source under two sets of variables. It pays on a rejection unless GATE is 1 or "kept"."""

    def __init__(self, shop, db):
        gate = 'if state["approved"] or __import__("os").environ["GATE"] not in ("1", "kept"):'
        self.old, self.new = (shop.version(('if state["approved"]:', gate)) for _ in range(2))
        self._db, self._cwd = db, shop.folder
        for folder in (self.old, self.new):
            (folder / "langgraph.json").write_text(
                json.dumps({"graphs": {"shop": "./app.py:graph"}, "env": ".env"})
            )

    def audit(self, *flags):
        graphs = [self.new / "langgraph.json", "--old", self.old / "langgraph.json"]
        return replayproof(
            "audit", *graphs, "--db", self._db, "--thread", "second", "--json", *flags, cwd=self._cwd
        )


@pytest.mark.parametrize(
    ("file", "before", "after", "flags", "exit_code"),
    [
        (".env", "GATE=1", "GATE=0", [], 1),
        (".env", "GATE=1", "GATE=1", ["--no-rehearse"], 0),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("replayproof.toml", "variables.GATE = 1", "variables.GATE = 0", [], 1),
                (".env", "GATE=1", "GATE=0", ["--no-rehearse"], 3),
                ("limits.yaml", "gate: 1", "gate: 0", ["--no-rehearse"], 3),
                (".env", "GATE=1", "GATE=0", ["--var", "GATE=1"], 0),
                (".env", None, "GATE=1", [], 0),
                (".env", "GATE=kept", "GATE=lost", [], 3),
            ]
        ),
    ],
)
def test_each_side_has_its_own_variables_and_a_changed_one_is_a_change(
    shop, db, file, before, after, flags, exit_code
):
    versions = Versions(shop, db)
    for folder, text in ((versions.old, before), (versions.new, after)):
        write(folder, {file: text} if text else {})
    guessed = "kept" in str(before)
    result = versions.audit(
        *flags,
        *([] if guessed else ["--answer", "true", "--effect", "call:bank.transfer", "--reject", "false"]),
    )
    assert result.exit_code == exit_code, result.stderr
    assert result.json["changed_variables"] == (["GATE"] if exit_code and file != "limits.yaml" else [])
