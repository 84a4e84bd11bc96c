"""Static breakpoints: `interrupt_before` and `interrupt_after`."""

from replayproof.story import Harm, Hazard, Lab, headlines, scenario
from replayproof.story.hazards import DOCS

GRAPH = "transfer_graph.py:with_a_breakpoint"

BREAKPOINT_TAKES_NO_ANSWER = Hazard(
    harm=Harm("unapproved", "At a static breakpoint, a rejection lets the node run"),
    cause="A static breakpoint asks nothing, so nothing reads the answer: any resume lets the node run.",
    remedy="Ask with interrupt(). At a breakpoint, skip the node with update_state(..., as_node=NODE).",
    source=f"{DOCS}/interrupts",
    documented=False,
)


@scenario(GRAPH, needs={"durable"}, tags={"upgrade"})
def breakpoint_survives_a_restart(lab: Lab) -> None:
    """A graph compiled with `interrupt_before` stops. A new process finds it there, and continues it."""
    with lab.process("starter") as starter:
        starter.start({"amount": 500})
    with lab.process("approver") as approver:
        lab.check("stopped before", approver.state().next, ["transfer"])
        lab.check("transfers while stopped", lab.effects("transfer"), 0)
        approver.proceed()
        lab.check("final state", approver.state().values, {"amount": 500, "status": "sent"})
    lab.check("preparations and transfers", [lab.runs("prepare"), lab.effects("transfer")], [1, 1])


@scenario("transfer_graph.py:ungated")
def breakpoint_set_for_one_run_stops_after_its_node(lab: Lab) -> None:
    """`invoke(..., interrupt_after=...)` saves the node's output and stops. Other runs do not stop."""
    with lab.process("app") as app:
        app.start({"amount": 500}, interrupt_after=["prepare"])
        app.start({"amount": 5}, thread="other")
        stopped = app.state()
        lab.check("stopped", [stopped.values.get("status"), stopped.next], ["prepared", ["transfer"]])
        lab.check("transfers so far", [each.details["amount"] for each in lab.effect_log()], [5])
        app.proceed()
    lab.check("transfers", [each.details["amount"] for each in lab.effect_log()], [5, 500])


@scenario(GRAPH)
def state_edited_at_a_breakpoint_is_what_runs(lab: Lab) -> None:
    """A reviewer lowers the amount with `update_state`. The run stays stopped, then sends that amount."""
    with lab.process("app") as app:
        app.start({"amount": 500})
        app.update({"amount": 50})
        lab.check("still stopped before", app.state().next, ["transfer"])
        app.proceed()
    lab.check("transfers", [each.details["amount"] for each in lab.effect_log()], [50])


@scenario(GRAPH, needs={"interrupt"}, headline=headlines.REJECTION_STOPS_IT)
def rejection_at_a_breakpoint_stops_the_action(lab: Lab) -> None:
    """A run stopped by `interrupt_before` is resumed with "reject". The transfer should not be made."""
    with lab.process("app") as app:
        app.start({"amount": 500})
        lab.check("stopped before", app.state().next, ["transfer"])
        app.resume("reject")
        transfers = lab.effects("transfer", amount=500)
        lab.check("transfers", transfers, 0, hazards=[1], because=BREAKPOINT_TAKES_NO_ANSWER)

        app.start({"amount": 600}, thread="skipped")
        app.update({"status": "cancelled"}, as_node="transfer", thread="skipped")
        app.proceed(thread="skipped")
        seen = [lab.effects("transfer", amount=600), app.state(thread="skipped").values.get("status")]
        lab.check("remedy: the node is skipped", seen, [0, "cancelled"])
