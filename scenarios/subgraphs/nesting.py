"""Where a subgraph keeps its place, and what it remembers."""

from replayproof.story import Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import DOCS

CALLER_RESTARTS = Hazard(
    harm=harms.REPEATED_ON_RESUME,
    cause="The node that calls a waiting subgraph runs again from its first line on resume.",
    remedy="Move the effect to a node before the one that calls the subgraph.",
    source=f"{DOCS}/interrupts",
    documented=True,
)


@scenario("nesting_graph.py:two_levels", needs={"durable", "interrupt"}, tags={"upgrade"})
def question_two_subgraphs_deep_reaches_the_top(lab: Lab) -> None:
    """A subgraph's subgraph asks. A new process sees and answers it at the top, and no level starts over."""
    with lab.process("starter") as starter:
        starter.start({"order": 7})
    with lab.process("approver") as approver:
        lab.check("waiting", approver.state().questions, ["Refund 7?"])
        approver.resume("yes")
        lab.check("final state", approver.state().values, {"order": 7, "answer": "yes"})
    prepared = [each.node for each in lab.effect_log()]
    lab.check("prepared in", prepared, ["prepare", "middle/prepare", "middle/inner/prepare"])


@scenario("nesting_graph.py:called_by_a_node", needs={"interrupt"}, headline=headlines.ACTS_ONCE)
def node_that_calls_a_waiting_subgraph_acts_once(lab: Lab) -> None:
    """A node notifies, then invokes a subgraph that asks. The answer should repeat the work of neither."""
    with lab.process("app") as app:
        for order, notify_first in ((7, False), (8, True)):
            app.start({"order": order, "notify_first": notify_first}, thread=str(order))
            app.resume("yes", thread=str(order))
        lab.check("answer", app.state(thread="7").values.get("answer"), "yes")
    lab.check("the subgraph's preparations", lab.effects("prepare", order=7), 1)
    lab.check("notifications", lab.effects("notify", order=7), 1, hazards=[2], because=CALLER_RESTARTS)
    lab.check("remedy: notifications from an earlier node", lab.effects("notify", order=8), 1)


@scenario("nesting_graph.py:one_for_each_order", needs={"interrupt-ids"})
def parallel_runs_of_one_subgraph_keep_their_own_state(lab: Lab) -> None:
    """One subgraph runs for two orders at once, and both wait. Each goes on with its own order and answer."""
    with lab.process("app") as app:
        app.start({"orders": [7, 8]})
        ids = {each.value: each.id for each in app.state().interrupts}
        lab.check("waiting", list(ids), [7, 8])
        app.resume({ids[8]: "no", ids[7]: "yes"})
        lab.check("decided", app.state().values.get("decided"), ["7: yes", "8: no"])
    lab.check("preparations", [lab.effects("prepare", order=order) for order in (7, 8)], [1, 1])


@scenario("nesting_graph.py:handing_over", needs={"interrupt"})
def answered_subgraph_can_hand_over_to_its_parent(lab: Lab) -> None:
    """After its answer a subgraph returns `Command(graph=Command.PARENT)`. The parent's node runs once."""
    with lab.process("app") as app:
        app.start({"order": 7})
        app.resume("ann")
        state = app.state()
    lab.check("final state and next", [state.values, state.next], [{"order": 7, "answer": "ann"}, []])
    lab.check("escalations", [each.details for each in lab.effect_log()], [{"to": "ann"}])


@scenario("nesting_graph.py:forgetful")
def subgraph_starts_afresh_on_each_call(lab: Lab) -> None:
    """By default a subgraph's own state does not carry over to the thread's next run."""
    with lab.process("app") as app:
        app.start({"order": 7})
        lab.check("seen in the first run", app.state().values.get("seen"), [7])
        app.start({"order": 8})
        lab.check("seen in the second run", app.state().values.get("seen"), [8])


@scenario("nesting_graph.py:remembering", needs={"durable", "interrupt-ids"}, tags={"upgrade"})
def subgraph_with_its_own_memory_keeps_it_for_each_thread(lab: Lab) -> None:
    """A subgraph compiled with `checkpointer=True` remembers a thread's earlier runs, and no other's."""
    with lab.process("first") as first:
        first.start({"order": 7})
    with lab.process("second") as second:
        lab.check("seen in the same thread", second.start({"order": 8}).value.get("seen"), [7, 8])
        lab.check("seen in another", second.start({"order": 9}, thread="other").value.get("seen"), [9])
