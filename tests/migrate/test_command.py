"""Whole migrations of the claims app, whose server is serve.py."""

import itertools
import json
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

import support
from migrate.moving import all_rows
from receipts.made_up import replayproof as in_process
from replayproof import api
from support.schemas import validator

pytestmark = pytest.mark.slow
PACKAGES = ("langgraph-checkpoint-postgres", "psycopg[binary]")
HELD = """
import socket

def payee(old, convert=payee):
    if old.name.endswith(("raced", "stopped")):
        with socket.create_connection({address}) as connection:
            connection.recv(1)
    return convert(old)
"""


class Claims:
    def __init__(self, folder, python, db):
        self.folder = shutil.copytree(Path(__file__).with_name("claims"), folder / "claims")
        self.python, self.db, self._numbers = python, str(db), itertools.count()
        self.options = ["new/app.py:graph", "--old", "old/app.py:graph", "--db", self.db, "--jobs", "1"]
        self.options += ["--answer", "true", "--reject", "false", "--effect", "call:bank.transfer"]

    def serve(self, version, *requests):
        """The transfers that were made, and each thread's open question."""
        command = [self.python, "-B", "../serve.py", self.db, json.dumps(requests)]
        seen = json.loads(subprocess.check_output(command, cwd=self.folder / version))
        return [call[1:] for call in seen["calls"] if call[0] == "transfer"], seen["asked"]

    def run(self, command, *flags):
        self.out = self.folder / f"run{next(self._numbers)}"
        return support.replayproof(command, *self.options, "--out", self.out, *flags, cwd=self.folder)

    def migrate(self, *flags):
        self.last = self.run("migrate", "--json", *flags)
        assert self.last.stdout, self.last.stderr
        threads = self.last.json["threads"]
        self.questions = {thread["thread_id"]: thread["questions"] for thread in threads}
        return self.last.exit_code, {thread["thread_id"]: thread["outcome"] for thread in threads}

    def edit(self, file, before, after):
        text = (self.folder / file).read_text()
        assert before in text
        (self.folder / file).write_text(text.replace(before, after))


def transfer(thread):
    return [f"Confidential {thread}", 4200, "EUR", ["prepared", "prepared", "reserved"]]


def started(*threads):
    return [[thread, None] for thread in threads]


def test_from_a_blocked_audit_to_moved_threads_and_back(tmp_path, python_of):
    claims = Claims(tmp_path, python_of(None, *PACKAGES), tmp_path / "db.sqlite")
    _, asked = claims.serve("old", *started("first", "odd", "second"), ["second", True])
    stored = all_rows(claims.db)

    audited = claims.run("audit", "--no-rehearse", "--write-mapping", "suggested.toml")
    (command,) = [line for line in audited.stdout.splitlines() if line.startswith("  replayproof migrate")]
    assert shlex.split(command) == ["replayproof", "migrate", *claims.options, "--mapping", "suggested.toml"]
    assert '"desk/review" = "sign_off"' in (claims.folder / "suggested.toml").read_text()

    claims.edit("convert.py", "* 100", "* 10")
    refused = dict.fromkeys(["first", "odd", "second"], "refused")
    assert claims.migrate("--mapping", "mapping.toml", "--apply") == (1, refused)
    assert "arguments.cents" in claims.last.stderr
    assert all_rows(claims.db) == stored

    claims.edit("convert.py", "* 10", "* 100")
    outcomes = {"first": "moved", "odd": "refused", "second": "moved"}
    assert claims.migrate("--mapping", "mapping.toml", "--apply") == (1, outcomes)
    run, questions, added = claims.out, claims.questions, all_rows(claims.db) - stored
    assert stored < all_rows(claims.db) and not any("'odd'" in row for row in added)
    assert [json.loads(line) for line in (run / "questions.jsonl").read_text().splitlines()] == [
        {"thread_id": thread, "old": asked[thread], "new": questions[thread][asked[thread]]}
        for thread in ("first", "second")
    ]
    validator("migration").validate(claims.last.json)
    saved = "".join(file.read_text() for file in run.rglob("*") if file.is_file())
    assert [text for text in ("Confidential", "EUR", str(tmp_path)) if text in saved] == []
    assert [in_process(command, run).exit_code for command in ("report", "verify", "archive")] == [0, 0, 0]

    answer = {questions["second"][asked["second"]]: True}
    assert claims.serve("new", ["second", answer], *started("young"))[0] == [transfer("second")]
    audited = claims.run("audit", "--thread", "[!o]*", "--json")
    assert (audited.exit_code, audited.json["counts"]["ok"], audited.json["rehearsal"]["threads"]) == (
        0,
        2,
        2,
    )

    assert claims.migrate("--undo", run, "--apply") == (0, {"first": "moved", "second": "unchanged"})
    assert "has gone on since it was moved" in claims.last.stderr
    (back,) = set(claims.questions["first"].values())
    assert claims.questions["first"].keys() == {asked["first"], *questions["first"].values()}
    assert claims.serve("old", ["first", {back: True}], ["first", True])[0] == [transfer("first")]


def test_raced_by_a_reviewer_and_killed_it_goes_on_and_no_thread_pays_twice(
    tmp_path, python_of, postgres_url
):
    claims, threads = (
        Claims(tmp_path, python_of(None, *PACKAGES), postgres_url),
        ["first", "raced", "stopped"],
    )
    claims.serve("old", *started(*threads))
    plain = (claims.folder / "convert.py").read_text()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(300)
        (claims.folder / "convert.py").write_text(plain + HELD.format(address=listener.getsockname()))
        flags = ["--mapping", "mapping.toml", "--apply", "--allow", f"127.0.0.1:{listener.getsockname()[1]}"]
        command = [*support.COMMAND, "migrate", *claims.options, *flags, "--out", "killed"]
        with subprocess.Popen(command, cwd=claims.folder) as migrating:
            try:
                with listener.accept()[0]:
                    claims.serve("old", ["raced", True])
                listener.accept()[0].close()  # Its subgraph holds the payee too.
                held = listener.accept()[0]
            finally:
                migrating.kill()
        held.close()
    (claims.folder / "convert.py").write_text(plain)
    outcomes = {"first": "moved-earlier", "raced": "moved", "stopped": "moved"}
    assert claims.migrate("--mapping", "mapping.toml", "--apply") == (0, outcomes)
    assert all(claims.questions.values())
    assert in_process("report", claims.folder / "killed").exit_code == 0

    assert claims.serve("old", ["first", True], ["stopped", True])[0] == []
    outcomes = {"first": "overtaken", "raced": "moved-earlier", "stopped": "overtaken"}
    assert claims.migrate("--mapping", "mapping.toml") == (1, outcomes)
    assert claims.migrate("--undo", "killed", "--apply") == (0, {"first": "moved"})
    paid = claims.serve("old", ["first", True], ["first", True])[0]
    paid += claims.serve("new", ["raced", True], ["stopped", True], ["stopped", True])[0]
    assert paid == list(map(transfer, threads))


def test_a_value_that_keeps_its_key_is_converted_once(tmp_path, python_of, monkeypatch):
    claims = Claims(tmp_path, python_of(None, *PACKAGES), tmp_path / "db.sqlite")
    shutil.copy(claims.folder / "old/app.py", claims.folder / "new")
    claims.edit("new/app.py", '"amount": 42', '"amount": 4200')
    claims.edit("new/app.py", '["amount"] * 100', '["amount"]')
    files = {"units.py": "def cents(euros): return euros * 100", "m.toml": 'values.amount = "units.py:cents"'}
    monkeypatch.chdir(support.write(claims.folder, files))
    given = api.AppOptions(old="old/app.py:graph", db=claims.db, effects=["call:bank.transfer"])

    def migrated(**how):
        done = api.migrate("new/app.py:graph", given, mapping="m.toml", options=api.Options(jobs=1), **how)
        return done.exit_code(), {thread.thread_id: thread.outcome for thread in done.threads()}

    claims.serve("old", *started("first"))
    claims.serve("new", *started("early"))
    assert migrated(apply=True) == (1, {"early": "refused", "first": "moved"})
    claims.serve("new", ["first", True], *started("young"))
    stored = all_rows(claims.db)
    assert migrated(apply=True) == (1, {"early": "refused", "first": "moved-earlier", "young": "refused"})
    assert all_rows(claims.db) == stored
    paid, _ = claims.serve("new", ["first", True], ["young", True], ["young", True])
    assert paid == [transfer("first"), transfer("young")]


def test_without_apply_nothing_is_written_and_a_thread_that_needs_no_move_stays(tmp_path, python_of):
    claims = Claims(tmp_path, python_of(None, *PACKAGES), tmp_path / "db.sqlite")
    shutil.copy(claims.folder / "old/app.py", claims.folder / "new")
    claims.edit("new/app.py", '"review"', '"sign_off"')
    claims.edit(
        "serve.py",
        "        result = graph",
        '        result = graph.copy({"interrupt_before_nodes": ["pay"]})',
    )
    (claims.folder / "m.toml").write_text('[nodes]\n"desk/review" = "sign_off"\n')
    claims.serve("old", *started("past", "waiting"), ["past", True], ["past", True])
    before = Path(claims.db).read_bytes()
    assert claims.migrate("--mapping", "m.toml") == (0, {"past": "unchanged", "waiting": "proven"})
    assert Path(claims.db).read_bytes() == before
    refused = claims.run("migrate", "--undo", claims.out)
    assert (refused.exit_code, "without --apply" in refused.stderr) == (2, True)
