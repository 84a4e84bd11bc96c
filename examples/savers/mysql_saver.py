"""langgraph-checkpoint-mysql[pymysql], with a database of its own for each case.

MYSQL_URL is mysql://USER:PASSWORD@HOST:PORT. The databases, named replayproof_*, are left behind.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterator

import pymysql
from langgraph.checkpoint.mysql.pymysql import PyMySQLSaver


@contextlib.contextmanager
def saver(folder: str) -> Iterator[PyMySQLSaver]:
    database = f"replayproof_{hashlib.sha256(folder.encode()).hexdigest()[:16]}"
    url = os.environ["MYSQL_URL"]
    with pymysql.connect(**PyMySQLSaver.parse_conn_string(url)) as admin:
        admin.query(f"CREATE DATABASE IF NOT EXISTS {database}")
    with PyMySQLSaver.from_conn_string(f"{url}/{database}") as opened:
        opened.setup()
        yield opened


saver.server = lambda opened: f"MySQL {opened.conn.get_server_info()}"
