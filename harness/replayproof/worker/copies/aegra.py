"""What an Aegra server adds to its threads: a module's name in their classes, and a status in a table."""

from __future__ import annotations

import re
import sys

from replayproof.wire.audits import NameAsAegra
from replayproof.worker.copies.databases import OpenDatabase, among
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session


@serves(NameAsAegra)
def name_as_aegra(session: Session, request: NameAsAegra) -> None:
    for graph_id in request.graph_ids:
        sys.modules.setdefault(f"aegra_graphs.{re.sub('[./-]', '_', graph_id)}", session.module)


def refusing_statuses(database: OpenDatabase, thread_ids: list[str]) -> dict[str, str] | None:
    """Aegra takes an answer only while the status is `interrupted`. `None` if the role may not read that."""
    if not (database.is_postgres and {"status", "metadata_json"} <= set(database.columns_of("thread"))):
        return {}
    tables = ["thread", *(["runs"] if "lease_expires_at" in database.columns_of("runs") else [])]
    if not all(
        database.column("SELECT has_table_privilege(?::text, 'SELECT')", (table,))[0] for table in tables
    ):
        return None
    query = f"SELECT thread_id, status FROM thread WHERE {among(thread_ids)} AND status <> 'interrupted'"
    if "runs" in tables:  # With Redis, a worker renews its lease on a run for as long as it lives.
        leased = "SELECT thread_id FROM runs WHERE status = 'running' AND lease_expires_at > now()"
        query += f" AND thread_id NOT IN ({leased})"
    return dict(database.rows(query, tuple(thread_ids)))
