"""One JSON object a line, over the socket between the controller and a worker.

The controller sends `{"op": OPERATION, "order": ..., "holds": [...]}`. The worker sends any number
of `points` and `progress` messages, then one of:

    reply    what the operation replies
    raised   LangGraph or the saver raised: an observation
    lacks    the release has no such capability
    failed   the harness or the story is at fault; it has the arguments of an `OperationFailed`
    held     it stands at a hold, and waits for `{"holds": [...]}` or for SIGKILL
"""

from __future__ import annotations

import json
from typing import Any

from replayproof.wire.records import flattened, revived

MAX_MESSAGE_BYTES = 64 * 2**20

STRICT_MSGPACK = "LANGGRAPH_STRICT_MSGPACK"
PRELOAD = "REPLAYPROOF_PRELOAD"
"""Further modules for a fork server to import, with commas between them."""
MALLOC_SETTINGS = "GLIBC_TUNABLES"
# These are read once, at start-up or on import.
IMPORT_TIME_PREFIXES = ("LANGGRAPH_", "LANGCHAIN_", "LANGSMITH_", "PYTHON", PRELOAD, MALLOC_SETTINGS)


def pack(message: dict[str, Any]) -> bytes:
    return json.dumps(message, separators=(",", ":"), default=flattened).encode() + b"\n"


def unpack(line: bytes | bytearray) -> dict[str, Any]:
    message = json.loads(line, object_hook=revived)
    if not isinstance(message, dict):
        raise ValueError("a message must be a JSON object")
    return message
