"""Map-reduce with `Send`. Invoices of 100 or more need approval."""

from replayproof.story import Harm, Hazard, Lab, headlines, scenario
from replayproof.story.hazards import CODE

GRAPH = "send_graph.py:graph"

EDIT_SENDS_AGAIN = Hazard(
    harm=Harm("repeated", "An edit after a fan-out with Send runs the whole fan-out again"),
    cause="update_state takes an edit for the output of the node that ran last. It overlooks tasks that "
    "were started by Send, and so picks the node that sent them.",
    remedy="Name the node: update_state(config, values, as_node=...).",
    source=f"{CODE}/langgraph/langgraph/pregel/main.py",
    documented=False,
)


@scenario(GRAPH, needs={"durable", "interrupt"}, tags={"upgrade"})
def waiting_send_survives_a_restart(lab: Lab) -> None:
    """Of three invoices sent out in parallel, one waits for approval. A new process pays that one only."""
    with lab.process("starter") as starter:
        starter.start({"invoices": [10, 500, 20]})
    with lab.process("approver") as approver:
        lab.check("waiting", approver.state().questions, ["Pay 500?"])
        approver.resume(True)
        lab.check("paid, in the order sent", approver.state().values.get("paid"), [10, 500, 20])
    lab.check("payments", [lab.effects("pay", amount=amount) for amount in (10, 500, 20)], [1, 1, 1])


@scenario(GRAPH, needs={"durable", "interrupt-ids"}, tags={"upgrade"})
def each_send_gets_its_own_answer(lab: Lab) -> None:
    """Three tasks of one node wait at once. Answers given by id, in any order, reach the right invoice."""
    with lab.process("starter") as starter:
        starter.start({"invoices": [100, 200, 300]})
    with lab.process("approver") as approver:
        ids = {each.value: each.id for each in approver.state().interrupts}
        lab.check("waiting", list(ids), ["Pay 100?", "Pay 200?", "Pay 300?"])
        approver.resume({ids["Pay 300?"]: True, ids["Pay 200?"]: False, ids["Pay 100?"]: True})
        lab.check("paid", approver.state().values.get("paid"), [100, 300])
    lab.check("payments", [lab.effects("pay", amount=amount) for amount in (100, 200, 300)], [1, 0, 1])


@scenario("send_graph.py:then_a_report", needs={"interrupt"}, headline=headlines.ACTS_ONCE, control=True)
def edit_after_a_fan_out_does_not_send_again(lab: Lab) -> None:
    """Invoices are paid through `Send`, and the next node asks. An edit there should pay nothing again."""
    with lab.process("app") as app:
        for amount, as_node in ((10, None), (20, "settle")):
            app.start({"invoices": [amount]}, thread=str(amount))
            app.update({"paid": []}, as_node=as_node, thread=str(amount))
            app.proceed(thread=str(amount))
    lab.check("payments", lab.effects("pay", amount=10), 1, hazards=[2], because=EDIT_SENDS_AGAIN)
    lab.check("remedy: payments with as_node", lab.effects("pay", amount=20), 1)
