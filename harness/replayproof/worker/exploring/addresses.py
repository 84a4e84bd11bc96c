from __future__ import annotations

import sys

from replayproof.wire.exploring import TellAddresses
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session


@serves(TellAddresses)
def addresses(session: Session, request: TellAddresses) -> dict[str, str]:
    found = {"FIRST_PYTHON": sys.executable}
    if session.store_spec["kind"] == "postgres":
        from replayproof.worker.stores.postgres import conninfo

        found["POSTGRES_URL"] = conninfo(session.store_spec)
    return found
