"""Which of LangGraph's features a user's graph uses."""

from __future__ import annotations

from dataclasses import dataclass

from replayproof.wire.records import Operation

INTERRUPT = "interrupt()"
SUBGRAPHS = "subgraphs"
FUNCTIONAL_API = "the functional API"
DEFERRED_NODES = "deferred nodes"
DELTA_CHANNEL = "DeltaChannel"
UNTRACKED_VALUE = "UntrackedValue"
SEND = "Send"
TOOL_NODE = "ToolNode"


@dataclass(frozen=True)
class ListUsedFeatures(Operation[list[str]]):
    """Of the names above. No node runs."""

    served_by = "usage"
