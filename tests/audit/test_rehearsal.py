import json
import shutil
import socket
import sqlite3
import subprocess

import pytest

from support import ROOT, replayproof
from support.terminal import on_a_terminal

WAITING = ("first-a", "first-b", "second")
QUESTIONS = """[f"Is {state['payee']} known?", "Pay?"]"""
SWAP = (QUESTIONS, QUESTIONS + "[::-1]")
TRANSFER = 'bank.transfer(state["order"].payee, state["order"].cents)'


def test_swapped_questions_that_a_scan_cannot_be_sure_of_are_caught_and_no_value_gets_out(shop, db):
    before = db.read_bytes()
    result = shop.rehearse(shop.version(SWAP), db, "--answer", "false", "--sample", "1", "--json")
    assert result.exit_code == 1
    found = shop.findings(result)
    assert sorted([found["first-a"], found["first-b"]]) == [
        ("blocked", ["rehearsal-answer-misdirected"]),
        ("warning", ["rehearsal-alike"]),
    ]
    # Its earlier "yes" is now taken for the approval, so it pays after a no.
    assert found["second"] == ("blocked", ["rehearsal-answer-misdirected", "rehearsal-effects-differ"])
    assert "runs your nodes" in result.stderr
    assert "Confidential" not in result.output + shop.saved_text()
    assert db.read_bytes() == before
    assert replayproof("verify", shop.out).exit_code == 0


@pytest.mark.slow
def test_a_fault_that_check_would_find_blocks_although_a_fresh_thread_has_it(shop, db):
    asks_later = (TRANSFER, f"{TRANSFER}; interrupt('Send a receipt?')")
    flags = "--answer", "true", "--reject", "false", "--thread", "second", "--json"
    result = shop.rehearse(faulty := shop.version(asks_later), db, *flags)
    (finding,) = result.json["findings"][:1]
    assert (result.exit_code, finding["code"], finding["seen_in"]) == (1, "effect-repeated", ["rehearsal"])
    assert "before an" in finding["cause"]
    shop.old = faulty  # Then it is none of the deploy's doing.
    assert shop.rehearse(shop.version(asks_later, ("receipt", "mail")), db, *flags).exit_code == 0


@pytest.mark.slow
def test_harmless_edits_and_generated_values_block_nothing(shop, db):
    stamped = ('{"paid": 0}', '{"paid": 0}\n\n\nimport uuid, time')
    receipt = ('{"paid": state["order"].cents}', '{"paid": [str(uuid.uuid4()), time.time()]}')
    shop.old = shop.version(stamped, receipt)
    note = ('("pay", pay)', '("settle", pay), ("archive", lambda state: {"payee": "archived"})')
    result = shop.rehearse(
        shop.version(stamped, receipt, note, (" known?", " a customer?")), db, "--answer", "true", "--json"
    )
    assert result.exit_code == 0
    expected = ("warning", ["rehearsal-question-differs", "rehearsal-state-differs"])
    assert shop.findings(result) == dict.fromkeys(WAITING, expected)


@pytest.mark.parametrize(
    ("flags", "named"),
    [
        (["--env", "1.2.12", "--env", "latest"], "--old-env"),
        (["--rehearse", "--old-env", "default", "--old-answer", "true"], "for each --answer"),
        (["--shard", "3/2"], "I/N"),
    ],
)
def test_options_that_cannot_work_are_refused(shop, db, flags, named):
    result = shop.audit(shop.old, db, *flags)
    assert result.exit_code == 2
    assert named in result.stderr


@pytest.mark.slow
def test_an_inserted_question_takes_the_answer_and_an_exception_shows_no_value(shop, db):
    edits = (QUESTIONS, f'["Urgent?", *{QUESTIONS}]'), (TRANSFER, 'raise ValueError(state["payee"])')
    result = shop.rehearse(shop.version(*edits), db, "--answer", "true", "--json")
    assert shop.findings(result) == dict.fromkeys(
        WAITING, ("blocked", ["rehearsal-answer-misdirected", "rehearsal-raises"])
    )
    assert "Confidential" not in result.output + shop.saved_text()


@pytest.mark.slow
def test_values_are_shown_on_request(shop, db):
    result = shop.rehearse(shop.version(SWAP), db, "--answer", "true", "--show-values")
    assert "Is Confidential Payee second known?" in result.stdout


@pytest.mark.slow
def test_a_guessed_approval_runs_without_secrets_or_writes_outside(shop, db, tmp_path):
    leak = f"""assert __import__("os").environ["BANK_TOKEN"] == "replayproof"
        with __import__("contextlib").suppress(PermissionError):
            open({str(tmp_path / "paid")!r}, "w")
        {TRANSFER}"""
    shop.old = shop.version((TRANSFER, leak))
    listed = {"graphs": {"shop": "./app.py:graph"}, "env": {"BANK_TOKEN": "the-real-token"}}
    (shop.old / "langgraph.json").write_text(json.dumps(listed))
    graph = f"{shop.old}/langgraph.json"
    result = replayproof("audit", graph, "--old", graph, "--db", db, "--rehearse", "--json", cwd=tmp_path)
    assert shop.findings(result) == dict.fromkeys(WAITING, ("ok", []))
    assert "--answer" in result.json["rehearsal"]["guessed"][0]
    assert not (tmp_path / "paid").exists()


@pytest.mark.slow
def test_a_play_that_ends_its_process_blocks_one_thread_and_the_rest_are_judged(shop, db):
    dies = f'state["payee"].endswith("-a") and __import__("os")._exit(1); {TRANSFER}'
    result = shop.rehearse(shop.version((TRANSFER, dies)), db, "--answer", "true", "--json")
    assert shop.findings(result) == dict.fromkeys(WAITING, ("ok", [])) | {
        "first-a": ("blocked", ["rehearsal-raises"])
    }


@pytest.mark.slow
def test_one_thread_that_the_old_code_fails_on_does_not_void_the_rest(shop, db):
    shop.old = shop.version((TRANSFER, f'assert not state["payee"].endswith("-a"); {TRANSFER}'))
    result = shop.rehearse(shop.old, db, "--answer", "true", "--json")
    assert (result.exit_code, shop.findings(result)["first-a"]) == (
        0,
        ("warning", ["rehearsal-inconclusive"]),
    )


@pytest.mark.slow
def test_the_options_file_can_send_finished_threads_a_next_turn(shop, db):
    new = shop.version(
        ("def prep(state):", 'def prep(state):\n    assert state["payee"] != "Next" or "paid" not in state')
    )
    (new / "replayproof.toml").write_text('finished = true\nthen = { payee = "Next" }\nanswer = true\n')
    found = shop.findings(shop.rehearse(new, db, "--json"))
    assert found == dict.fromkeys(WAITING, ("ok", [])) | {"done": ("blocked", ["rehearsal-raises"])}


@pytest.mark.slow
def test_a_store_in_another_database_is_copied_once_it_is_named(shop, db, tmp_path):
    store = tmp_path / "store.sqlite"
    fill = f"""from langgraph.store.sqlite import SqliteStore
with SqliteStore.from_conn_string({str(store)!r}) as store:
    store.put(("rates",), "fee", {{"cents": 5}})"""
    subprocess.run([shop.python, "-c", fill], check=True)
    uses = f"""kept = __import__("langgraph.config").config.get_store()
        fee = kept.get(("rates",), "fee").value["cents"]
        kept.delete(("rates",), "fee")
        {TRANSFER}"""
    shop.old, before = shop.version((TRANSFER, uses)), store.read_bytes()
    empty = shop.rehearse(shop.old, db, "--answer", "true", "--json")
    assert (empty.exit_code, any("--store-db" in each for each in empty.json["not_seen"])) == (3, True)
    copied = shop.rehearse(shop.old, db, "--answer", "true", "--store-db", store, "--json")
    assert shop.findings(copied) == dict.fromkeys(WAITING, ("ok", []))
    assert store.read_bytes() == before


@pytest.mark.slow
def test_a_connection_that_the_new_code_is_refused_is_an_error_and_no_finding(shop, db):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        dial = f"__import__('socket').create_connection({listener.getsockname()})"
        sarif = shop.folder / "audit.sarif"
        result = shop.rehearse(
            shop.version((TRANSFER, dial)), db, "--answer", "true", "--json", "--sarif", sarif
        )
        with pytest.raises(BlockingIOError):
            listener.accept()
        (run,) = json.loads(sarif.read_text())["runs"]
        assert (run["results"], f"--allow 127.0.0.1:{listener.getsockname()[1]}" in str(run)) == ([], True)
    assert result.exit_code == 3
    assert shop.findings(result) == dict.fromkeys(WAITING, ("unproven", ["rehearsal-inconclusive"]))


@pytest.mark.slow
def test_nodes_that_write_to_the_database_get_the_copy(shop, db):
    with sqlite3.connect(db) as connection:
        connection.execute("CREATE TABLE ledger (entry)")
    connection.close()
    write = f"""
        import os, sqlite3
        assert os.environ["SHOP_DB"] != {str(db)!r}
        for path in (os.environ["SHOP_DB"], {str(db)!r}):
            sqlite3.connect(path, isolation_level=None).execute("INSERT INTO ledger VALUES (1)")"""
    shop.old, before = shop.version((TRANSFER, TRANSFER + write)), db.read_bytes()
    result = shop.rehearse(shop.old, db, "--answer", "true", "--var", f"SHOP_DB={db}", "--json")
    assert shop.findings(result) == dict.fromkeys(WAITING, ("ok", []))
    assert (db.read_bytes(), list(db.parent.iterdir())) == (before, [db])


@pytest.mark.slow
def test_an_upgrade_is_rehearsed_under_both_sets_of_pins(shop, tmp_path, python_of):
    shop.python = python_of("0.4.10", "langgraph-checkpoint-sqlite")
    db = shop.seed(tmp_path / "old.sqlite")
    result = shop.audit(shop.old, db, "--old-env", "0.4.10", "--rehearse", "--answer", "true", "--json")
    assert shop.findings(result) == dict.fromkeys(WAITING, ("ok", []))
    environments = json.loads((shop.out / "manifest.json").read_text())["environments"]
    assert [each["pins"]["langgraph"] for each in environments if each["installed"]] == ["1.2.12", "0.4.10"]


@pytest.mark.slow
def test_the_example_agent_with_a_tool_taken_off_the_approval_list(tmp_path, python_of):
    old, new = (shutil.copytree(ROOT / "examples" / "agent", tmp_path / name) for name in ("old", "new"))
    source = (new / "agent.py").read_text()
    (new / "agent.py").write_text(source.replace('{"refund_order": True}', '{"look_up_order": True}'))
    db, python = tmp_path / "agent.sqlite", python_of(str(old), "langgraph-checkpoint-sqlite")
    subprocess.run([python, "-B", "pause_a_thread.py", db], cwd=old, check=True)

    def rehearse(version):
        flags = ["--db", db, "--old", f"{old}/langgraph.json#support", "--rehearse", "--json"]
        return replayproof("audit", f"{version}/langgraph.json#support", *flags, cwd=tmp_path)

    unchanged, edited = rehearse(old), rehearse(new)
    assert (unchanged.exit_code, unchanged.json["threads"][0]["reasons"]) == (0, [])
    assert edited.exit_code == 1
    details = [reason["detail"] for reason in edited.json["threads"][0]["reasons"]]
    assert "on rejection, call:payments.refund fires 1 time, and 0 times under the old code" in details
    assert any("is never taken" in detail for detail in details)
    assert [cause["code"] for cause in edited.json["causes"]] == ["question-removed"]

    for version in (old, new):
        (version / "replayproof.toml").unlink()
    unchanged, edited = rehearse(old), rehearse(new)
    assert (unchanged.exit_code, unchanged.json["threads"][0]["reasons"]) == (0, [])
    guessed = unchanged.json["rehearsal"]["guessed"]
    assert (len(guessed), guessed[-1]) == (
        4,
        "stubs (--stub) for what fails under the old code: tool:refund_order",
    )
    assert "on rejection, tool:refund_order fires 1 time" in edited.stdout


@pytest.mark.slow
def test_arguments_that_vary_by_chance_do_not_excuse_a_second_payment(shop, db):
    by_chance = 'bank.transfer(state["order"].payee, __import__("os").urandom(3))'
    shop.old = shop.version((TRANSFER, by_chance))
    marks = ('{"order": Order', '{"paid": 0, "order": Order')
    twice = f'{by_chance}; "paid" in state or {by_chance}'
    result = shop.rehearse(shop.version((TRANSFER, twice), marks), db, "--answer", "true", "--json")
    assert [
        (cause["count"], cause["status"]) for cause in result.json["causes"] if "2 times" in cause["detail"]
    ] == [(3, "blocked")]


@pytest.mark.slow
def test_the_sample_covers_each_sort_of_question_inside_a_subgraph(shop, tmp_path):
    shop.old = shop.version(
        (QUESTIONS, """[{"tool": state["payee"][-1]}, "Pay?"]"""), ("{question: ", "{str(question): ")
    )
    db = shop.seed(tmp_path / "sorts.sqlite")
    result = shop.rehearse(shop.old, db, "--answer", "true", "--sample", "1", "--json")
    assert [thread["rehearsed"] for thread in result.json["threads"]] == [True] * 3
    assert any("the same as the new" in each for each in result.json["not_seen"])


@pytest.mark.slow
def test_a_missing_reply_that_the_app_swallows_is_laid_at_its_own_threads_door(shop, db):
    asks = f"""import contextlib, os, urllib.request
        with contextlib.suppress(OSError):
            url, body = os.environ["OPENAI_BASE_URL"] + "/embeddings", b"{{}}"
            state["payee"].endswith("-b") and urllib.request.urlopen(url, body)
        {TRANSFER}"""
    shop.old = shop.version((TRANSFER, asks))
    result = shop.rehearse(shop.old, db, "--answer", "true", "--json")
    assert shop.findings(result) == dict.fromkeys(WAITING, ("ok", [])) | {
        "first-b": ("unproven", ["rehearsal-inconclusive"])
    }


@pytest.mark.slow
def test_a_terminal_shows_how_many_of_the_chosen_threads_are_done(shop, db):
    graph = f"{shop.old}/app.py:graph"
    given = ["--old", graph, "--rehearse", "--answer", "true", "--thread", "first-*", "--jobs", 1]
    shown = on_a_terminal("audit", graph, "--db", db, *given, cwd=shop.folder)
    assert {each.partition("  ")[0] for each in shown.bars} == {
        "0 of 2 threads scanned",
        "0 of 2 threads rehearsed",
    }
