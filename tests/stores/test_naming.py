import pytest
from click.testing import CliRunner

from replayproof.cli import main
from replayproof.errors import InputError
from replayproof.stores import SERVERS, parse_stores


@pytest.mark.parametrize(
    ("url", "hidden"),
    [
        ("postgresql://ana:hunter%402@db.internal:5432/app", ["hunter%402", "hunter@2", "host=db.internal"]),
        ("postgres://ana:with:colon@db/app", ["with:colon", '"db"']),
        ("postgresql://db.internal/app?password=hunter2&sslmode=require", ["hunter2", '"db.internal"']),
        ("postgresql://ana@/app?host=/run/db", ["host=/run/db"]),
    ],
)
def test_a_url_is_named_postgresql_and_its_parts_are_secret(url, hidden):
    (store,) = parse_stores([url])
    assert store.name == "postgresql"
    assert "restartable" not in store.capabilities
    assert {url, *hidden} <= set(store.secrets)
    assert "://" not in repr(store)


@pytest.mark.parametrize(
    ("texts", "says"),
    [
        (["postgress"], 'Did you mean "postgres"?'),
        (["saver.py"], "saver.py:factory"),
        (["missing.py:saver"], "there is no file missing.py"),
        (["postgresql+psycopg://ana:hunter2@db/app"], "starts with postgresql://"),
        (["host=db password=hunter2"], "starts with postgresql://"),
        (["postgresql://ana:hunter2@one/app", "postgresql://ana:hunter2@two/app"], "one postgresql:// URL"),
    ],
)
def test_a_bad_store_is_explained_without_its_password(texts, says):
    with pytest.raises(InputError) as refusal:
        parse_stores(texts)
    assert says in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("command", ["run", "compare", "bisect", "check", "explore"])
def test_the_help_names_the_servers_where_store_takes_them(command):
    shown = "".join(CliRunner().invoke(main, [command, "--help"]).stdout.split())
    assert (",".join(SERVERS) in shown) == (command in ("run", "compare", "bisect"))
