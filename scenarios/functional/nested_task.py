"""A `@task` inside a subgraph."""

from replayproof.story import Lab, scenario
from replayproof.story.hazards import SUBGRAPH_FORGETS_FINISHED_WORK


@scenario("nested_task_graph.py:graph", needs={"durable", "functional-api"}, tags={"releases"}, control=True)
def finished_task_in_a_subgraph_is_reused(lab: Lab) -> None:
    """A subgraph's node charges in a `@task` and then asks. The answer should not charge again."""
    with lab.step("starter") as starter:
        starter.start({"order": 7, "charge_first": False})
        starter.start({"order": 8, "charge_first": True}, thread="own step")
    with lab.step("approver") as approver:
        lab.check("waiting", approver.state().questions, ["Ship?"])
        approver.resume("yes")
        approver.resume("yes", thread="own step")
        want = {"order": 7, "charge_first": False, "receipt": "receipt 7", "answer": "yes"}
        lab.check("final state", approver.state().values, want)
    charges = lab.effects("charge", order=7)
    lab.check("charges", charges, 1, hazards=[2], because=SUBGRAPH_FORGETS_FINISHED_WORK)
    lab.check("remedy: charges made in a step of their own", lab.effects("charge", order=8), 1)
