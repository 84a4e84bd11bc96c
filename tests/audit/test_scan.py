import contextlib
import json
import re
import socket
import sqlite3
import subprocess

import pytest

from replayproof.apps.database import locate_database
from replayproof.cli.audit_summary import command_again
from replayproof.errors import InputError
from support import replayproof
from support.schemas import validator

RENAME = (
    'add_node("review", review).add_edge(START, "review")',
    'add_node("ask", review).add_edge(START, "ask")',
)
WAITING = ("first-a", "first-b", "second")
OWN_SAVER = """.add_edge(START, "prep")
import sqlite3
from langgraph.checkpoint.sqlite import SqliteSaver
connection = sqlite3.connect({path!r}, check_same_thread=False)
connection.execute("CREATE TABLE IF NOT EXISTS ledger (entry)")
compiled = graph.compile(checkpointer=SqliteSaver(connection, serde=globals().get("serde")))
"""


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


def change(db, statement):
    with contextlib.closing(sqlite3.connect(db)) as connection, connection:
        connection.execute(statement)


def test_a_rename_inside_a_subgraph_blocks_the_waiting_threads(shop, db):
    before = contents(db.parent)
    own_saver = ('.add_edge(START, "prep")', OWN_SAVER.format(path=str(db)))
    result = shop.scan(shop.version(RENAME, own_saver), db, "--json", graph="compiled")

    assert result.exit_code == 1
    assert shop.findings(result) == dict.fromkeys(WAITING, ("blocked", ["node-missing"]))
    assert (result.json["counts"], result.json["finished"]) == (
        {"ok": 0, "warning": 0, "unproven": 0, "blocked": 3},
        1,
    )
    (cause,) = result.json["causes"]
    assert (cause["count"], cause["sample_ids"]) == (3, list(WAITING))
    assert 'inside "gate"' in cause["detail"]
    assert cause["at"] == ["gate", "gate/review"]
    assert "imports your app" in result.stderr
    assert any("A scan runs no node" in each for each in result.json["not_seen"])
    assert re.match("1 finished thread left out.*--finished", result.json["not_seen"][0])
    assert (shop.out / cause["file"]).read_text().split() == list(WAITING)
    assert (result.json["need_old_code"], result.json["unproven"]) == (3, 0)

    assert contents(db.parent) == before
    assert sorted(before) == [file.name for file in db.parent.iterdir()]
    for private in ("Confidential", str(shop.folder), "def review"):
        assert private not in shop.saved_text() + result.stdout
    assert replayproof("verify", shop.out).exit_code == 0
    schema = validator("audit")
    schema.validate(result.json)
    schema.validate(json.loads((shop.out / "audit.json").read_text()))
    assert not schema.is_valid(result.json | {"threads": [result.json["threads"][0] | {"status": "fine"}]})
    assert "would harm 3 of 3 unfinished threads" in (shop.out / "report.html").read_text()


@pytest.mark.slow
def test_it_sees_what_a_running_app_has_only_in_the_wal(shop, tmp_path):
    db = tmp_path / "live" / "shop.sqlite"
    db.parent.mkdir()
    with subprocess.Popen(
        shop.seed_command(db, "--stay"), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as app:
        assert b"seeded\n" in app.stdout
        before = contents(db.parent)
        assert b"first-a" not in before["shop.sqlite"]
        result = shop.scan(shop.old, db, "--json")
        assert contents(db.parent) == before
    assert result.exit_code == 3
    assert shop.findings(result) == dict.fromkeys(WAITING, ("unproven", []))


@pytest.mark.slow
def test_a_corrupt_row_blocks_its_thread_only_and_a_warning_does_not_block(shop, db):
    change(
        db, "UPDATE checkpoints SET checkpoint = x'c1ff00' WHERE thread_id = 'first-a' AND checkpoint_ns = ''"
    )
    change(db, "UPDATE writes SET value = x'c1' WHERE thread_id = 'second' AND checkpoint_ns > ''")
    upstream = shop.version(('("gate", gate)', '("screen", lambda state: None), ("gate", gate)'))
    result = shop.scan(upstream, db, "--json")
    assert result.exit_code == 1
    assert shop.findings(result) == {
        "first-a": ("blocked", ["unreadable"]),
        "first-b": ("warning", ["node-never-ran"]),
        "second": ("blocked", ["unreadable"]),
    }
    only_the_sound_one = shop.audit(upstream, db, "--thread", "*-b")
    assert only_the_sound_one.exit_code == 0
    assert "warnings for 1 of 1 unfinished thread" in only_the_sound_one.stdout


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no file"), (b"", "is empty"), (b"name,age\n" * 9, "not a SQLite database")]
)
def test_a_file_that_is_no_database_is_bad_input(shop, tmp_path, content, cause):
    db = tmp_path / "wrong.sqlite"
    if content is not None:
        db.write_bytes(content)
    result = shop.scan(shop.old, db)
    assert (result.exit_code, result.stdout) == (2, "")
    assert cause in result.stderr
    assert db.exists() == (content is not None)


@pytest.mark.parametrize(
    ("statement", "exit_code", "cause"),
    [
        ("ALTER TABLE checkpoints RENAME TO customers", 2, 'no table "checkpoints"'),
        pytest.param(
            "ALTER TABLE checkpoints RENAME checkpoint_ns TO x",
            2,
            "lacks checkpoint_ns",
            marks=pytest.mark.slow,
        ),
        pytest.param("DELETE FROM checkpoints", 3, "no thread", marks=pytest.mark.slow),
    ],
)
def test_a_database_without_langgraphs_threads_is_never_all_well(shop, db, statement, exit_code, cause):
    change(db, statement)
    result = shop.scan(shop.old, db)
    assert (result.exit_code, result.stdout) == (exit_code, "")
    assert cause in result.stderr
    assert list(shop.out.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize("has_shm", [True, False])
def test_the_wal_of_a_crashed_app_is_read_and_left_alone(shop, tmp_path, has_shm):
    (tmp_path / "crashed").mkdir()
    db = shop.seed(tmp_path / "crashed" / "shop.sqlite", "--crash")
    if not has_shm:
        (db.parent / "shop.sqlite-shm").unlink()
    before = contents(db.parent)
    assert shop.scan(shop.old, db, "--json").json["counts"]["unproven"] == 3
    assert contents(db.parent) == before


@pytest.mark.slow
def test_more_threads_than_a_page_are_each_listed_once_and_no_id_starts_a_line_of_its_own(shop, db):
    ids = ["a\nAll is well.\u2028Really.", *(f"clone-{number:04}" for number in range(995))]
    for table in ("checkpoints", "writes"):
        with contextlib.closing(sqlite3.connect(db)) as connection, connection:
            rows = connection.execute(f"SELECT * FROM {table} WHERE thread_id = 'second'").fetchall()
            clones = [(clone, *row[1:]) for clone in ids for row in rows]
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", clones)
    result = shop.scan(shop.version(RENAME), db, "--json")
    assert [thread["thread_id"] for thread in result.json["threads"]] == [*ids, *WAITING]
    assert len((shop.out / result.json["causes"][0]["file"]).read_text().splitlines()) == 999
    digest = json.loads((shop.out / "manifest.json").read_text())["digest"]
    assert "Threads: a\\nAll is well.\\u2028Really., clone-0000" in shop.scan(shop.version(RENAME), db).stdout
    assert json.loads((shop.out / "manifest.json").read_text())["digest"] == digest


@pytest.mark.slow
def test_an_encrypted_database_is_read_with_its_key_and_blocked_without(shop, tmp_path, python_of):
    shop.python, key = python_of(None, "pycryptodome"), "sixteen-byte-key"
    encrypting = (
        "class Order",
        "from langgraph.checkpoint.serde.encrypted import EncryptedSerializer\n"
        "serde = EncryptedSerializer.from_pycryptodome_aes()\n\n\nclass Order",
    )
    db = shop.seed(
        tmp_path / "secret.sqlite", version=shop.version(encrypting), env={"LANGGRAPH_AES_KEY": key}
    )
    assert {each[1][0] for each in shop.findings(shop.scan(shop.old, db, "--json")).values()} == {
        "unreadable"
    }

    with_key = ["--json", "--with", "pycryptodome", "--var", f"LANGGRAPH_AES_KEY={key}"]
    moved = shop.scan(shop.version(("Order", "Purchase")), db, *with_key)
    assert shop.findings(moved) == dict.fromkeys(WAITING, ("blocked", ["class-missing"]))
    assert key not in moved.output + shop.saved_text()
    rehearsed = shop.rehearse(shop.old, db, "--answer", "true", *with_key)
    assert shop.findings(rehearsed) == dict.fromkeys(WAITING, ("ok", []))


@pytest.mark.slow
def test_rows_that_only_the_old_code_reads_are_told_from_damaged_ones(shop, seeded, tmp_path):
    pickling = (
        "class Order",
        "import pickle\nfrom langgraph.checkpoint.memory import InMemorySaver\n"
        "from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer\n"
        "serde = JsonPlusSerializer(pickle_fallback=True)\n"
        "serde.dumps_typed = lambda value: ('pickle', pickle.dumps(value))\n\n\nclass Order",
    )
    db = shop.seed(tmp_path / "pickled.sqlite", version=shop.version(pickling))
    change(db, "UPDATE checkpoints SET checkpoint = x'c1ff00' WHERE thread_id = 'second'")
    # Its subgraph's clock was behind, so this thread of the same batch has to be handed over again, whole.
    with (
        contextlib.closing(sqlite3.connect(db)) as target,
        contextlib.closing(sqlite3.connect(seeded)) as sound,
    ):
        for table in ("checkpoints", "writes"):
            for _, namespace, at, *rest in sound.execute(
                f"SELECT * FROM {table} WHERE thread_id = 'first-a'"
            ):
                row = "whole", namespace, f"0{at}" if namespace else at, *rest
                target.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
        target.commit()
    old = shop.version(pickling, ('(START, "prep")', '(START, "prep").compile(InMemorySaver(serde=serde))'))
    result = shop.scan(shop.old, db, "--old", f"{old}/app.py:graph", "--json")
    *threads, whole = result.json["threads"]
    assert (whole["state"], whole["reasons"]) == ("waiting", [])
    assert {thread["thread_id"]: thread["reasons"][0].get("topic") for thread in threads} == {
        "first-a": "upgrade",
        "first-b": "upgrade",
        "second": None,
    }
    assert (result.json["counts"]["blocked"], result.json["finished"]) == (3, 1)


@pytest.mark.slow
def test_a_thread_that_is_older_than_the_old_code_is_not_excused_by_it(shop, db):
    both = shop.version(
        ("    paid: int", "    paid: int\n    rate: int"),
        ("def pay(state):", 'def pay(state):\n    state["rate"]'),
    )
    result = shop.audit(both, db, "--old", f"{both}/app.py:graph", "--answer", "true", "--json")
    assert shop.findings(result) == dict.fromkeys(
        WAITING, ("blocked", ["key-missing", "rehearsal-inconclusive"])
    )


@pytest.mark.slow
def test_a_class_that_dials_as_it_is_loaded_is_refused(shop, db):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        dials = f"""    cents: int

    def model_post_init(self, context):
        __import__("socket").create_connection({listener.getsockname()})
"""
        result = shop.scan(shop.version(("    cents: int\n", dials)), db, "--json")
        with pytest.raises(BlockingIOError):
            listener.accept()
        assert f"--allow 127.0.0.1:{listener.getsockname()[1]}" in result.json["causes"][0]["detail"]
    assert (result.exit_code, shop.findings(result)) == (3, dict.fromkeys(WAITING, ("unproven", ["refused"])))


@pytest.mark.slow
@pytest.mark.parametrize("stall", ["threading').Event().wait()", "os')._exit(1)"])
def test_a_thread_that_hangs_or_crashes_as_it_loads_is_reported_and_the_rest_are_judged(shop, db, stall):
    stalls = f"""    cents: int

    def model_post_init(self, context):
        if self.payee.endswith("first-b"):
            __import__('{stall}
"""
    result = shop.scan(shop.version(("    cents: int\n", stalls)), db, "--json", "--timeout", "15")
    assert shop.findings(result) == {
        "first-a": ("unproven", []),
        "first-b": ("blocked", ["unreadable"]),
        "second": ("unproven", []),
    }
    assert "--timeout" in result.json["causes"][0]["repair"]


@pytest.mark.parametrize(
    "url",
    [
        *(
            f"postgresql://me:{password}@/db"
            for password in ("sec/ret", "12/sec", "s@sec", "sec/r?t", "1/sec?t")
        ),
        "postgresql://me:sec/db",
        "postgres:/me:sec@/db",
        "me:sec@x://db",
        "user=me password = sec",
    ],
)
def test_an_address_that_cannot_be_parsed_is_refused_without_quoting_it(url):
    with pytest.raises(InputError) as refusal:
        locate_database(url)
    assert "sec" not in str(refusal.value)


@pytest.mark.parametrize(
    "rest",
    [
        "me:s%2Fec@[::1]:5432,localhost/db?user=a@b",
        "me:s%2Fec@/db",
        "/db?password=s%2Fec",
        "me:s%2Fec@localhost",
    ],
)
def test_the_password_of_a_sound_url_is_a_secret(rest):
    assert "s/ec" in locate_database(f"postgresql+psycopg://{rest}").secrets


@pytest.mark.slow
def test_a_thread_is_not_planned_like_an_earlier_one_that_only_holds_the_same_keys(shop, db):
    stall = f"""from langgraph.checkpoint.sqlite import SqliteSaver
with SqliteSaver.from_conn_string({str(db)!r}) as saver:
    seen, stale = (saver.get_tuple(dict(configurable=dict(thread_id=id))) for id in ("first-b", "second"))
    seen.checkpoint['versions_seen']['gate'] = dict(seen.checkpoint['channel_versions'])
    stale.checkpoint['updated_channels'] = ['order']
    for saved in (seen, stale):
        saver.put(saved.parent_config, saved.checkpoint, saved.metadata, {{}})"""
    subprocess.run([shop.python, "-B", "-c", stall], cwd=shop.old, check=True)
    found = shop.findings(shop.scan(shop.old, db, "--json"))
    assert found == dict.fromkeys(WAITING, ("blocked", ["task-lost"])) | {"first-a": ("unproven", [])}


def test_a_command_for_the_terminal_holds_the_value_of_no_variable():
    typed = [
        "audit",
        "app.py:graph",
        "--var=PIN=4711",
        "--no-rehearse",
        "--answer=7",
        "--var=KEY=long-secret",
    ]
    assert command_again(typed, without=["--no-rehearse"]) == (
        'replayproof audit app.py:graph --answer 7 --var PIN="${APP_VAR:?}" --var KEY'
    )
    assert command_again([*typed, "--show-values"]).endswith("--var PIN=4711 --var KEY")
