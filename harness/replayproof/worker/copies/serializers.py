"""The serializer that the app would read its checkpoints with."""

from __future__ import annotations

import os
from typing import Any

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from replayproof.worker import loading
from replayproof.worker.compat.serializers import serializer_for
from replayproof.worker.endings import Refused
from replayproof.worker.session import Session


def serializer_of(session: Session, named: str | None) -> Any:
    """The one that the user names, or that of the graph's own saver, or LangGraph's default."""
    if named:
        serde, name = loading.object_named(named), named.rpartition(":")[2]
        if isinstance(serde, type) or (callable(serde) and not hasattr(serde, "loads_typed")):
            serde = serde()
        if not hasattr(serde, "loads_typed"):
            raise Refused(f'--serializer: "{name}" is a {type(serde).__name__}, which has no loads_typed.')
    elif hasattr(session.graph.checkpointer, "serde"):
        serde = session.graph.checkpointer.serde
    elif "LANGGRAPH_AES_KEY" in os.environ:
        from langgraph.checkpoint.serde.encrypted import EncryptedSerializer

        serde = EncryptedSerializer.from_pycryptodome_aes()
    else:
        serde = JsonPlusSerializer()
    return serializer_for(session.graph, InMemorySaver(serde=serde))
