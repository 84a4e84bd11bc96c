"""Nodes and edges change while a thread waits. A second thread, `repaired`, proves the remedy."""

from replayproof.story import Harm, Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import DOCS

GRAPHS = "edges_graph.py"
REWIND = (
    "Before anyone answers, call update_state(config, None, as_node=<the node before the wait>) and "
    "invoke(None, config), which asks again."
)
STRANDED = Hazard(
    harm=harms.NODE_IS_RENAMED,
    cause="A checkpoint names its next node. The new graph has none of that name, so it finds nothing to "
    "do and returns normally. LangGraph's documentation says that the run fails.",
    remedy=f"Keep the old name until no thread waits there. {REWIND}",
    source=f"{DOCS}/backward-compatibility",
    documented=False,
)
KEEP_THE_NAME = "Keep a node under the old name, even with no edge to it, until old threads finish."
AT_A_BREAKPOINT = {
    "stopped_node": Hazard(
        STRANDED.cause, KEEP_THE_NAME, STRANDED.source, documented=False, harm=harms.NODE_IS_RENAMED
    ),
    "earlier_node": Hazard(
        harm=harms.NODE_IS_RENAMED,
        cause="A resume passes interrupt_before by marking the graph's channels as seen. The old node's "
        "channel is in the checkpoint and not in the graph, so it is never marked, and every resume "
        "stops again.",
        remedy=KEEP_THE_NAME,
        source="langgraph.pregel._algo.should_interrupt",
        documented=False,
    ),
}
UNGATED = Hazard(
    harm=Harm(
        "unapproved", "Renaming a subgraph's waiting node lets the action through, whatever the answer"
    ),
    cause="The subgraph finds nothing to do and returns normally, so its parent goes on to the next node.",
    remedy="Keep the old name until no thread waits there, and make the action require a recorded yes. "
    + REWIND,
    source=f"{DOCS}/backward-compatibility",
    documented=False,
)
STARVED = Hazard(
    harm=Harm("lost", "Changing a join's sources ends waiting threads before the join"),
    cause="A join keeps its arrivals in a channel named after its sources in their order. Under another "
    "name it starts empty, and waits for a branch that has run or never will. LangGraph's documentation "
    "calls changes to edges safe.",
    remedy=f"Leave a join as it is while threads are between its fork and its end. {REWIND}",
    source=f"{DOCS}/backward-compatibility",
    documented=False,
)
PASSED_BY = Hazard(
    harm=Harm("lost", "Waiting threads skip a node that was added behind them"),
    cause="A thread goes on from its checkpoint, so it never runs a node that was added behind it.",
    remedy=REWIND,
    source=f"{DOCS}/backward-compatibility",
    documented=False,
)


def pause(lab: Lab, graph: str) -> None:
    with lab.process("old", f"{GRAPHS}:{graph}") as old:
        for thread in ("plain", "repaired"):
            old.start({"order": thread}, thread=thread)


@scenario(
    f"{GRAPHS}:plain",
    needs={"durable"},
    parameters={"edit": ["node", "subgraph"]},
    headline=headlines.RENAMED,
)
def renaming_where_a_thread_waits_keeps_the_wait(lab: Lab, edit: str) -> None:
    """The waiting node, or the subgraph that it is in, gets a new name."""
    before, after = (
        ("plain", "renamed") if edit == "node" else ("with_a_subgraph", "with_the_subgraph_renamed")
    )
    pause(lab, before)
    with lab.process("new", f"{GRAPHS}:{after}") as new:
        lab.check("still asks", new.state(thread="plain").questions, ["Pay?"], hazards=[[]], because=STRANDED)
        new.resume(True, thread="plain")
        lab.check("payments", lab.effects("pay", order="plain"), 1, hazards=[0], because=STRANDED)
        new.update(None, as_node="prep", thread="repaired")
        lab.check("remedy: asks again", new.proceed(thread="repaired").questions, ["Pay?"])
        new.resume(True, thread="repaired")
    lab.check("remedy: payments", lab.effects("pay", order="repaired"), 1)


@scenario(
    f"{GRAPHS}:with_a_breakpoint",
    needs={"durable"},
    parameters={"renamed": list(AT_A_BREAKPOINT)},
    headline=headlines.RENAMED,
)
def a_thread_at_a_breakpoint_survives_a_rename(lab: Lab, renamed: str) -> None:
    """A thread stands at `interrupt_before` when that node, or one that it has passed, gets a new name."""
    pause(lab, "with_a_breakpoint")
    with lab.process("new", f"{GRAPHS}:{renamed}_renamed") as new:
        for _ in range(2):
            new.proceed(thread="plain")
    lab.check("payments", lab.effects("pay", order="plain"), 1, hazards=[0], because=AT_A_BREAKPOINT[renamed])
    with lab.process("repaired", f"{GRAPHS}:{renamed}_kept") as repaired:
        repaired.proceed(thread="repaired")
    lab.check("remedy: payments", lab.effects("pay", order="repaired"), 1)


@scenario(f"{GRAPHS}:plain", needs={"durable"})
def removing_the_waiting_node_lets_the_thread_go_on(lab: Lab) -> None:
    """Approval is no longer needed, and its node is deleted while a thread waits in it."""
    pause(lab, "plain")
    with lab.process("new", f"{GRAPHS}:removed") as new:
        new.resume(True, thread="plain")
        lab.check("payments", lab.effects("pay", order="plain"), 1, hazards=[0], because=STRANDED)
        new.update(None, as_node="prep", thread="repaired")
        new.proceed(thread="repaired")
    lab.check("remedy: payments", lab.effects("pay", order="repaired"), 1)


@scenario(f"{GRAPHS}:with_a_subgraph", needs={"durable"}, headline=headlines.RENAMED)
def renaming_inside_a_subgraph_keeps_the_gate(lab: Lab) -> None:
    """The waiting node of an approval subgraph gets a new name, and the reviewer then says no."""
    pause(lab, "with_a_subgraph")
    with lab.process("new", f"{GRAPHS}:with_its_node_renamed") as new:
        new.resume(False, thread="plain")
        lab.check("payments after a no", lab.effects("pay", order="plain"), 0, hazards=[1], because=UNGATED)
        new.update(None, as_node="prep", thread="repaired")
        lab.check("remedy: asks again", new.proceed(thread="repaired").questions, ["Pay?"])
        new.resume(False, thread="repaired")
    lab.check("remedy: payments after a no", lab.effects("pay", order="repaired"), 0)


@scenario(f"{GRAPHS}:joined", needs={"durable"}, parameters={"edit": ["reordered", "added"]})
def a_changed_join_still_fires(lab: Lab, edit: str) -> None:
    """A join lists its sources in another order, or a parallel branch and a join are added."""
    pause(lab, "joined" if edit == "reordered" else "plain")
    with lab.process("new", f"{GRAPHS}:joined_in_reverse") as new:
        new.resume(True, thread="plain")
        lab.check("the approval is taken", new.state(thread="plain").values.get("approved"), True)
        lab.check("payments", lab.effects("pay", order="plain"), 1, hazards=[0], because=STARVED)
        new.update(None, as_node="prep", thread="repaired")
        new.proceed(thread="repaired")
        new.resume(True, thread="repaired")
    lab.check("remedy: payments", lab.effects("pay", order="repaired"), 1)


@scenario(f"{GRAPHS}:plain", needs={"durable"})
def a_node_added_before_the_wait_runs(lab: Lab) -> None:
    """A screening step is added ahead of the approval that a thread already waits for."""
    pause(lab, "plain")
    with lab.process("new", f"{GRAPHS}:with_a_node_before") as new:
        new.resume(True, thread="plain")
        lab.check("screenings", lab.effects("screen", order="plain"), 1, hazards=[0], because=PASSED_BY)
        new.update(None, as_node="prep", thread="repaired")
        new.proceed(thread="repaired")
        new.resume(True, thread="repaired")
    lab.check("remedy: screenings", lab.effects("screen", order="repaired"), 1)
    lab.check("payments of both threads", lab.effects("pay"), 2)


@scenario(f"{GRAPHS}:plain", needs={"durable"}, parameters={"edit": ["a_node_after", "neighbours_renamed"]})
def edits_around_the_wait_are_harmless(lab: Lab, edit: str) -> None:
    """A node is added after the wait, or the nodes on both sides of it get new names."""
    with lab.process("old") as old:
        old.start({"order": "plain"})
    with lab.process("new", f"{GRAPHS}:with_{edit}") as new:
        lab.check("still asks", new.state().questions, ["Pay?"])
        new.resume(True)
    lab.check("payments", lab.effects("pay"), 1)
    lab.check("runs of the added node", lab.effects("screen"), int(edit == "a_node_after"))
