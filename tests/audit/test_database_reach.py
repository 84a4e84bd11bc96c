import pytest

from replayproof.apps.database import locate_database
from replayproof.apps.database_reach import refuse_allowed_server, withheld_variables
from replayproof.apps.options import AppOptions
from replayproof.apps.settings import AppSettings, parse_address
from replayproof.errors import InputError
from replayproof.wire.audits import Server

DATABASE = locate_database("postgresql://me:hunter2@127.0.0.1:6543/shop")


@pytest.mark.parametrize("host", ["127.0.0.1", "/run/postgresql"])
@pytest.mark.parametrize(
    ("allowed", "is_refused"),
    [
        ("127.0.0.1:6543", True),
        ("localhost", True),
        ("[::1]:6543", True),
        ("0.0.0.0:6543", True),
        ("/elsewhere/.s.PGSQL.6543", True),
        ("localhost:8080", False),
        ("/elsewhere/.s.PGSQL.5432", False),
    ],
)
def test_no_name_of_the_audited_server_can_be_allowed(host, allowed, is_refused):
    try:
        refuse_allowed_server(DATABASE, [Server(host, 6543)], [parse_address(allowed)])
    except InputError as refusal:
        assert (is_refused, "{postgres}" in str(refusal)) == (True, True)
    else:
        assert not is_refused


def test_only_variables_that_may_lead_to_the_database_are_withheld(tmp_path):
    (tmp_path / ".env").write_text(f"IN_THE_FILE={DATABASE.address}\nTHROWAWAY={DATABASE.address}\n")
    variables = {
        "ALIAS": "postgresql+psycopg://me@localhost:6543/shop",
        "KEYWORDS": "host=localhost port=6543 dbname=shop",
        "PASSWORD": "hunter2",
        "THROWAWAY": "{postgres}",
        "USER": "postgres",
        "ALLOWED": "postgresql://me@localhost:7000/staging",
    }
    settings = AppSettings(AppOptions(), variables=variables, allowed=(("localhost", 7000),))
    withheld = withheld_variables(settings, tmp_path, [DATABASE])
    assert sorted(withheld) == ["ALIAS", "IN_THE_FILE", "KEYWORDS", "PASSWORD"]
    assert withheld["ALIAS"].startswith("postgresql+psycopg:")
    assert not any("6543" in text or "hunter2" in text for text in withheld.values())
