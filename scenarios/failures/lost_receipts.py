"""A node that has paid, and runs again in the same process because it did not finish."""

from replayproof.story import Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import DOCS

RETRY_RUNS_THE_WHOLE_NODE = Hazard(
    harm=harms.REPEATED_UNRECORDED,
    cause="A retry policy runs the node again from its first line, also when the error came after the "
    "provider had done the work. A key that the node makes up is new each time.",
    remedy="Send an idempotency key that is made from the state, such as the order's number.",
    source=f"{DOCS}/fault-tolerance",
    documented=True,
)
CANCELLED_NODE_IS_STILL_DUE = Hazard(
    harm=harms.REPEATED_UNRECORDED,
    cause="A node that is cancelled has saved no result, so the next request runs it again, whatever it "
    "had done by then. A key that the node makes up is new each time.",
    remedy="Send an idempotency key that is made from the state, such as the order's number.",
    source=f"{DOCS}/durable-execution",
    documented=False,
)
KEYS = ("none", "random", "of the order")


def check_the_refunds(lab: Lab, because: Hazard) -> None:
    unkeyed, random, stable = (lab.effects("refund", order=order) for order in range(len(KEYS)))
    lab.check("refunds with no key", unkeyed, 1, hazards=[2], because=because)
    lab.check("refunds with a random key", random, 1, hazards=[2], because=because)
    lab.check("remedy: a key made from the order", stable, 1)


@scenario("lost_receipt_graph.py:retrying", needs={"interrupt"}, headline=headlines.ACTS_ONCE)
def node_with_a_retry_policy_pays_once(lab: Lab) -> None:
    """The refund goes through and its receipt is lost. The node raises, and its retry policy takes over."""
    with lab.process("app") as app:
        for order, key in enumerate(KEYS):
            app.start({"order": order, "key": key}, thread=key)
            app.resume(True, thread=key)
    check_the_refunds(lab, RETRY_RUNS_THE_WHOLE_NODE)


@scenario("lost_receipt_graph.py:waiting", needs={"interrupt", "async"}, headline=headlines.ACTS_ONCE)
def cancelled_request_pays_once(lab: Lab) -> None:
    """The approving request is cancelled while its node awaits the receipt. The client approves again."""
    with lab.process("app") as app:
        for order, key in enumerate(KEYS):
            app.start({"order": order, "key": key}, thread=key)
            app.call("approve_and_cancel", key)
            app.resume(True, thread=key)
    check_the_refunds(lab, CANCELLED_NODE_IS_STILL_DUE)
