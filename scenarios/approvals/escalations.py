"""A hand-over that is meant to keep a run off its usual way."""

from replayproof.story import Harm, Hazard, Lab, scenario
from replayproof.story.hazards import DOCS

GRAPHS = "escalation_graph.py"
CALL = {"name": "escalate", "args": {}, "id": "call-1"}
ORDER = {"messages": [{"role": "assistant", "content": "", "tool_calls": [CALL]}]}

GOTO_ADDS_TO_THE_EDGE = Hazard(
    harm=Harm("unapproved", "Command(goto=...) beside a fixed edge runs both nodes"),
    cause="A goto, from a node or from a tool, adds a destination. The node's fixed edges are still "
    "followed, so the action that the goto was meant to avoid runs beside it.",
    remedy="Give a node that routes with Command no fixed edge, and name every way on in a goto.",
    source=f"{DOCS}/graph-api",
    documented=True,
)


@scenario(f"{GRAPHS}:node_alone", parameters={"sender": ["node", "tool"]})
def goto_takes_the_place_of_a_fixed_edge(lab: Lab, sender: str) -> None:
    """Triage has an edge to the refund, but sends this order to a manager. It should not be refunded."""
    if sender == "tool":
        lab.require("tool-node")
    with lab.process("app", f"{GRAPHS}:{sender}_beside_an_edge") as app:
        app.start(ORDER)
        after_triage = [sorted(state.next) for state in app.history() if state.step == 1]
    both = GOTO_ADDS_TO_THE_EDGE.when([["manager", "pay"]])
    lab.check("next after triage, in the history", after_triage, [["manager"]], hazards=[both])
    refunds = lab.effects("refund")
    lab.check("escalations", lab.effects("escalate"), 1)
    lab.check("refunds", refunds, 0, hazards=[1], because=GOTO_ADDS_TO_THE_EDGE)

    with lab.process("mended", f"{GRAPHS}:{sender}_alone", thread="mended") as app:
        app.start(ORDER)
    added = [lab.effects("escalate") - 1, lab.effects("refund") - refunds]
    lab.check("remedy: escalations and refunds without the edge", added, [1, 0])
