"""Aegra imports a graph's file under a name of its own, and stored classes carry that name."""

from __future__ import annotations

import re
import sys

from replayproof.wire.audits import NameAsAegra
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session


@serves(NameAsAegra)
def name_as_aegra(session: Session, request: NameAsAegra) -> None:
    for graph_id in request.graph_ids:
        sys.modules.setdefault(f"aegra_graphs.{re.sub('[./-]', '_', graph_id)}", session.module)
