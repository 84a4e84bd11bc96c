import re
import signal
import subprocess

import psycopg
import pytest

from support import COMMAND, ROOT, receipts, replayproof, write
from support.postgres import postgres_url, require_postgres  # noqa: F401

CLUSTER_FOLDER = re.compile("replayproof-[0-9a-f]{8}-")

PASSWORD = "correct-horse"
CLAIM = "claim_makes_two_reviewers_pay_once"
RESTART = "wait_survives_a_server_restart"


@pytest.fixture(scope="module")
def server(postgres_url):  # noqa: F811
    """It has a table with the name of the saver's own, as a user's would."""
    with psycopg.connect(postgres_url, autocommit=True) as connection:
        connection.execute("CREATE TABLE checkpoints AS SELECT 'precious' AS content")
        connection.execute("CREATE SCHEMA replayproof_of_another_run_1")
        connection.execute("CREATE ROLE reader LOGIN")
        yield connection


def contents(server):
    listing = """SELECT nspname, relname FROM pg_namespace n LEFT JOIN pg_class ON relnamespace = n.oid
        WHERE nspname !~ '^(pg_|information_schema)' ORDER BY 1, 2"""
    return server.execute(listing).fetchall(), server.execute("TABLE checkpoints").fetchall()


@pytest.mark.slow
def test_a_run_on_a_url_leaves_the_server_as_it_was_and_saves_no_address(server, postgres_url, tmp_path):  # noqa: F811
    before, url = contents(server), postgres_url.replace("@", f":{PASSWORD}@")
    stores = ["--store", url, "--store", "postgres-async"]
    result = replayproof("run", CLAIM, RESTART, *stores, "--out", tmp_path / "run")
    assert result.exit_code == 0, result.output
    assert {
        (r["inputs"]["scenario"], r["inputs"]["store"]): r["verdict"] for r in receipts(tmp_path / "run")
    } == {
        (CLAIM, "postgresql"): "holds",
        (CLAIM, "postgres-async"): "holds",
        (RESTART, "postgresql"): "not-applicable",
        (RESTART, "postgres-async"): "hazard",
    }
    assert contents(server) == before
    saved = result.output + "".join(file.read_text() for file in tmp_path.rglob("*") if file.is_file())
    assert PASSWORD not in saved
    assert not CLUSTER_FOLDER.search(saved)


@pytest.mark.slow
def test_ctrl_c_drops_the_schema_of_a_story_that_is_stuck(server, postgres_url, tmp_path):  # noqa: F811
    story = f"""
        import threading
        from replayproof.story import scenario

        @scenario("{ROOT}/scenarios/race/refund_graph.py:graph")
        def never_ends(lab):
            lab.process("starter").start({{"log": []}})
            print("stuck now", flush=True)
            threading.Event().wait()
    """
    before = contents(server)
    command = [*COMMAND, "run", write(tmp_path, {"stuck.py": story}) / "stuck.py", "--store", postgres_url]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as run:
        assert any("stuck now" in line for line in run.stderr)
        assert contents(server) != before
        run.send_signal(signal.SIGINT)
        run.communicate()
    assert contents(server) == before


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "says"),
    [
        ("/postgres?", "/absent?", "the database or the role does not exist"),
        ("replayproof:", "reader:", "may not create a schema"),
        ("port=5432", "port=5433", "no PostgreSQL server answers"),
        ("port=5432", "nonsense=1", "malformed"),
    ],
)
def test_an_unusable_url_is_explained_without_its_address(server, postgres_url, tmp_path, old, new, says):  # noqa: F811
    url = postgres_url.replace("@", f":{PASSWORD}@").replace(old, new)
    result = replayproof("run", CLAIM, "--store", url, cwd=tmp_path)
    assert result.exit_code == 2
    assert says in result.stderr
    assert PASSWORD not in result.output
    assert not CLUSTER_FOLDER.search(result.output)


@pytest.mark.slow
def test_kills_races_and_savers_have_verdicts_on_the_sync_saver(tmp_path):
    require_postgres()
    selectors = ("crash", "race", "saver", RESTART)
    result = replayproof("run", *selectors, "--store", "postgres", "--json", cwd=tmp_path)
    assert result.exit_code == 0, result.stderr
    assert result.json["counts"]["not-applicable"] == 0
