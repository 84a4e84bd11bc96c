"""`@entrypoint` and `@task`: a workflow runs again from its first line, and its tasks' results are reused."""

from replayproof.story import Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import DOCS

WORKFLOW_RESTARTS = Hazard(
    harm=harms.REPEATED_ON_RESUME,
    cause="On resume the entrypoint runs again from its first line. Only what its tasks returned is reused.",
    remedy="Put every effect in a @task.",
    source=f"{DOCS}/functional-api",
    documented=True,
)


@scenario("workflows_graph.py:checkout", needs={"durable", "functional-api"}, tags={"upgrade"})
def finished_tasks_are_reused_after_a_restart(lab: Lab) -> None:
    """Three parallel tasks charge, and the workflow asks. A new process reuses each result."""
    with lab.process("starter") as starter:
        starter.start([30, 10, 20])
    with lab.process("approver") as approver:
        lab.check("waiting", approver.state().questions, ["Ship?"])
        result = approver.resume("yes").value
    lab.check("result", result, {"receipts": ["receipt 30", "receipt 10", "receipt 20"], "answer": "yes"})
    lab.check("charges", [lab.effects("charge", amount=amount) for amount in (30, 10, 20)], [1, 1, 1])


@scenario("workflows_graph.py:notifying", needs={"functional-api"}, headline=headlines.ACTS_ONCE)
def effect_in_a_workflow_body_fires_once(lab: Lab) -> None:
    """A workflow notifies from its own body, then asks. The answer should not notify again."""
    with lab.process("app") as app:
        app.start(7)
        lab.check("result", app.resume("yes").value, "yes")
    lab.check("notifications", lab.effects("notify from the body"), 1, hazards=[2], because=WORKFLOW_RESTARTS)
    lab.check("remedy: notifications from a task", lab.effects("notify from a task"), 1)


@scenario("workflows_graph.py:shipping", needs={"functional-api"}, headline=headlines.GOES_ON)
def failed_workflow_continues_after_its_finished_task(lab: Lab) -> None:
    """A workflow charges, and then its shipping task raises. Continuing ships without charging again."""
    with lab.process("app") as app:
        failed = app.start(30, config={"configurable": {"outage": True}}, may_raise=True)
        lab.check("raises", failed.raised, "ConnectionError")
        lab.check("result", app.proceed().value, ["receipt 30", "shipped"])
    lab.check("charges", lab.effects("charge"), 1)


@scenario("workflows_graph.py:running_total", needs={"durable", "functional-api"}, tags={"upgrade"})
def workflow_gets_its_previous_value_after_a_restart(lab: Lab) -> None:
    """What `entrypoint.final` saves comes back as `previous` in a new process, for that thread only."""
    with lab.process("first") as first:
        lab.check("first run", first.start(30).value, "total 30")
    with lab.process("second") as second:
        lab.check("second run", second.start(12).value, "total 42")
        lab.check("another thread", second.start(5, thread="other").value, "total 5")
