"""A routing function raises once, and the run is continued with `invoke(None)`."""

from replayproof.story import Lab, Process, headlines, scenario
from replayproof.story.hazards import ROUTER_IS_NOT_RETRIED


def fail_then_continue(lab: Lab, app: Process, order: int, failing: str) -> int:
    """How often the order was paid."""
    outage = {"configurable": {"outage": failing}}
    failed = app.start({"order": order}, thread=failing, config=outage, may_raise=True)
    lab.check(f"the {failing} raises", failed.raised, "ConnectionError")
    app.proceed(thread=failing)
    lab.check(f"order kept after the {failing} raised", app.state(thread=failing).values.get("order"), order)
    return lab.effects("pay", order=order)


@scenario("router_graph.py:graph", headline=headlines.GOES_ON)
def run_goes_on_after_its_router_fails(lab: Lab) -> None:
    """A routing function meets an outage. Continuing afterwards should run the node that it routes to."""
    with lab.process("app") as app:
        payments = fail_then_continue(lab, app, 7, "router")
        lab.check("payments", payments, 1, hazards=[0], because=ROUTER_IS_NOT_RETRIED)
        lab.check("remedy: payments when the node makes the call", fail_then_continue(lab, app, 8, "node"), 1)


@scenario("router_graph.py:nested", tags={"releases"}, headline=headlines.GOES_ON, control=True)
def subgraph_goes_on_after_its_router_fails(lab: Lab) -> None:
    """A subgraph's routing function meets an outage. Continuing should pay, not just close the order."""
    with lab.process("app") as app:
        payments = fail_then_continue(lab, app, 7, "router")
        lab.check("payments", payments, 1, hazards=[0], because=ROUTER_IS_NOT_RETRIED)
        lab.check("the parent closed the order", app.state(thread="router").values.get("closed"), [7])
        lab.check("remedy: payments when the node makes the call", fail_then_continue(lab, app, 8, "node"), 1)
