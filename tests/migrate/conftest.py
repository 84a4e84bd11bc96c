import contextlib
import sqlite3

import psycopg
import pytest
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver

from audit.conftest import python_of  # noqa: F401
from migrate.moving import Threads
from support.postgres import postgres_url  # noqa: F401


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def threads(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        path = str(tmp_path / "threads.sqlite")
        with contextlib.closing(sqlite3.connect(path, check_same_thread=False)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            (saver := SqliteSaver(connection)).setup()
            yield Threads(path, saver)
        return
    url = request.getfixturevalue("postgres_url")
    with psycopg.connect(url) as connection:
        connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    with PostgresSaver.from_conn_string(url) as saver:
        saver.setup()
        yield Threads(url, saver)
