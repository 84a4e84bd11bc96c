import subprocess
import urllib.parse

import pytest

from replayproof.stores.cluster import Cluster, find_binaries
from support import ROOT

pytestmark = pytest.mark.slow
WAITING = ("first-a", "first-b", "second")
PASSWORD = "reader-passphrase"
PACKAGES = ("langgraph-checkpoint-postgres", "psycopg[binary]")


def sql(url, statement):
    command = [find_binaries() / "psql", "-X", "-At", "-v", "ON_ERROR_STOP=1", "-c", statement, url]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def as_user(url, user):
    parts = urllib.parse.urlsplit(url)
    query = [pair for pair in urllib.parse.parse_qsl(parts.query) if pair[0] not in ("user", "password")]
    host = parts.netloc.rpartition("@")[2]
    return f"postgresql://{user}:{PASSWORD}@{host}{parts.path}?{urllib.parse.urlencode(query)}"


def rows(url):
    tables = ("checkpoints", "checkpoint_blobs", "checkpoint_writes", "checkpoint_migrations")
    return [sql(url, f"SELECT xmin, xmax, md5(t::text) FROM {table} t ORDER BY 3") for table in tables]


@pytest.fixture
def server():
    with Cluster() as cluster:
        yield cluster.url


@pytest.fixture
def reader(server, shop, python_of):
    """The URL of a role that may only read the shop's threads."""
    shop.python = python_of(None, *PACKAGES)
    shop.seed(server)
    sql(server, f"CREATE ROLE reader LOGIN PASSWORD '{PASSWORD}'")
    sql(server, "GRANT SELECT ON checkpoints, checkpoint_blobs, checkpoint_writes TO reader")
    return as_user(server, "reader")


def test_a_read_only_role_is_enough_and_a_corrupt_row_blocks_one_thread(shop, server, reader):
    sql(
        server, r"UPDATE checkpoint_blobs SET blob = '\xc1' WHERE thread_id = 'first-a' AND channel = 'order'"
    )
    before = rows(server)
    result = shop.scan(shop.version(("Order", "Purchase")), reader, "--json")
    assert result.exit_code == 1
    assert shop.findings(result) == {
        "first-a": ("blocked", ["unreadable"]),
        "first-b": ("blocked", ["class-missing"]),
        "second": ("blocked", ["class-missing"]),
    }
    assert rows(server) == before
    assert PASSWORD not in result.output + shop.saved_text()


def test_the_url_can_name_another_schema(shop, server, reader):
    sql(server, "ALTER SCHEMA public RENAME TO agents")
    assert shop.scan(shop.old, reader).exit_code == 2
    result = shop.scan(shop.old, f"{reader}&options=-csearch_path%3Dagents", "--json")
    assert (result.exit_code, result.json["counts"]["unproven"]) == (3, 3)


def test_a_rehearsal_runs_on_a_copy_and_is_not_told_the_url(shop, server, reader):
    unaware = (
        "def pay(state):",
        f"def pay(state):\n    assert {PASSWORD!r} not in str(__import__('os').environ)",
    )
    shop.old, before = shop.version(unaware), rows(server)
    flags = ["--answer", "true", "--var", f"DATABASE_URL={reader}", "--json"]
    assert shop.findings(shop.rehearse(shop.old, reader, *flags)) == dict.fromkeys(WAITING, ("ok", []))
    doubled = shop.version(unaware, (".cents)", ".cents * 2)"), ("4200", "2100"))
    found = shop.findings(shop.rehearse(doubled, reader, *flags))
    assert found == dict.fromkeys(WAITING, ("blocked", ["rehearsal-effects-differ"]))
    assert rows(server) == before


def test_a_rehearsal_reads_a_copy_of_the_store(shop, server, reader):
    fill = f"""from langgraph.store.postgres import PostgresStore
with PostgresStore.from_conn_string({server!r}) as store:
    store.setup()
    store.put(("rates", "ch"), "fee", {{"cents": 3}})
    store.put(("rates", "eu"), "fee", {{"cents": 5}})"""
    subprocess.run([shop.python, "-c", fill], check=True)
    reads = (
        'assert __import__("langgraph.config").config.get_store().search(("rates",))[0].value == {"cents": 5}'
    )
    shop.old = shop.version(("def pay(state):", f"def pay(state):\n    {reads}"))
    refused = shop.rehearse(shop.old, reader, "--answer", "true", "--json")
    assert (refused.exit_code, any("permission denied" in each for each in refused.json["not_seen"])) == (
        3,
        True,
    )
    sql(server, "GRANT SELECT ON store TO reader")
    assert shop.findings(shop.rehearse(shop.old, reader, "--answer", "true", "--json")) == dict.fromkeys(
        WAITING, ("ok", [])
    )


def test_a_database_that_cannot_be_audited_is_bad_input(shop, server):
    for url, cause in ((server, 'no table "checkpoints"'), (as_user(server, "nobody"), '"nobody"')):
        result = shop.scan(shop.old, url)
        assert (result.exit_code, result.stdout) == (2, "")
        assert cause in result.stderr
        assert PASSWORD not in result.stderr


def test_tables_of_a_shallow_or_an_older_saver_are_refused_by_name(shop, server, reader):
    sql(server, "ALTER TABLE checkpoint_writes DROP task_path")
    older = shop.scan(shop.old, reader, "--env", ROOT / "locks/latest.lock")
    assert (older.exit_code, "older than the new code's saver" in older.stderr) == (2, True)
    sql(server, "DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    shallow = f"""from langgraph.checkpoint.postgres import ShallowPostgresSaver
with ShallowPostgresSaver.from_conn_string({server!r}) as saver:
    saver.setup()"""
    subprocess.run([shop.python, "-W", "ignore", "-c", shallow], check=True)
    result = shop.scan(shop.old, server)
    assert (result.exit_code, "ShallowPostgresSaver" in result.stderr) == (2, True)


def test_uuid_columns_are_read_and_a_row_of_broken_json_blocks_one_thread(shop, server, reader):
    for table in ("checkpoints", "checkpoint_blobs", "checkpoint_writes"):
        sql(server, f"ALTER TABLE {table} ALTER thread_id TYPE uuid USING md5(thread_id)::uuid")
    for table, column in (
        ("checkpoints", "checkpoint_id"),
        ("checkpoints", "parent_checkpoint_id"),
        ("checkpoint_writes", "checkpoint_id"),
        ("checkpoint_writes", "task_id"),
    ):
        sql(server, f"ALTER TABLE {table} ALTER {column} TYPE uuid USING {column}::uuid")
    broken = "jsonb_set(checkpoint, '{channel_versions}', '7')"
    sql(server, f"UPDATE checkpoints SET checkpoint = {broken} WHERE thread_id = md5('second')::uuid")
    result = shop.scan(shop.old, reader, "--json")
    assert sorted(shop.findings(result).values()) == [
        ("blocked", ["unreadable"]),
        ("unproven", []),
        ("unproven", []),
    ]


def test_an_app_that_migrates_its_database_at_import_is_told_of_a_throwaway_one(shop, server, reader):
    sql(server, "CREATE TABLE orders (note text)")
    migrates = (
        "class Order",
        "import os, psycopg\n"
        "with psycopg.connect(os.environ['DATABASE_URL']) as connection:\n"
        "    connection.execute('DROP TABLE IF EXISTS orders')\n\n\nclass Order",
    )
    result = shop.scan(shop.version(migrates), server, "--var", f"DATABASE_URL={server}")
    assert (result.exit_code, "DATABASE_URL={postgres}" in result.stderr) == (3, True)
    assert sql(server, "SELECT count(*) FROM orders") == "0\n"


def test_the_audited_server_cannot_be_allowed(shop, server):
    result = shop.scan(shop.old, server, "--allow", "localhost")
    assert (result.exit_code, "{postgres}" in result.stderr) == (2, True)
