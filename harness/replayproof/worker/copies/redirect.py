"""Keeps the app's own SQLite connections away from the audited file.

An app often opens its saver as it is imported, and a saver's setup can alter tables. The file is
known by its inode, so a rehearsal is never told where it is.
"""

from __future__ import annotations

import os
import sqlite3
import sqlite3.dbapi2
import urllib.parse
from typing import Any

from replayproof.wire.audits import PRIVATE_DATABASE, RedirectSqlite
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session


@serves(RedirectSqlite)
def install(session: Session, request: RedirectSqlite) -> None:
    identity = [request.device, request.inode]
    connect = sqlite3.connect  # Confinement's, which leads every other file to a private copy.
    private = session.dir / PRIVATE_DATABASE

    def redirected(database: Any, *arguments: Any, **options: Any) -> Any:
        return connect(private if _identity(database) == identity else database, *arguments, **options)

    sqlite3.connect = sqlite3.dbapi2.connect = redirected


def _identity(database: Any) -> list[int] | None:
    name = os.fsdecode(database)
    if name.startswith("file:"):
        name = urllib.parse.unquote(urllib.parse.urlsplit(name).path)
    if not os.path.isfile(name):
        return None
    status = os.stat(name)
    return [status.st_dev, status.st_ino]
