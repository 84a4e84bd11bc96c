"""Rules on an open question of the approval middleware. Only a rehearsal can tell what other nodes ask."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from replayproof.judging.faults import Fault
from replayproof.worker.compat.channels import INTERRUPT
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.reasons import blocked, warning


def judge_question(
    new: Outline, name: str, writes: list[tuple[str, Any]], calls: list[dict[str, Any]]
) -> Iterator[Fault]:
    """`calls` are the model's open tool calls, which the approval middleware asks about."""
    node, stored = new.nodes[name], dict(writes)[INTERRUPT]
    match getattr(stored[0] if isinstance(stored, (list, tuple)) else stored, "value", ""):
        case {"action_requests": [*requests]} if node.gate and node.gate.tools is not None:
            asked = {request["name"] for request in requests}
            if ungated := asked if node.gate.per_call else asked - node.gate.tools:
                yield blocked("question-removed", "approval-list", node=name, tools=ungated)
            elif more := {call["name"] for call in calls} & node.gate.always - asked:
                yield blocked("question-moved", "approval-list", node=name, tools=more)
        case {"type": "tool_approval", "tool_call_id": _, "name": tool} if not node.code.asks:
            gates = (other.gate for other in new.nodes.values() if other.gate and other.gate.per_call)
            if not any(gate.tools is None or tool in gate.tools for gate in gates):
                yield blocked("question-removed", "approval-list", node=name, tools={tool}, is_guess=True)
        case _ if node.is_graph:
            yield warning("question-moved", "subgraph", node=name)
