"""The parent's state is edited while its subgraph waits."""

from replayproof.story import Harm, Hazard, Lab, Process, scenario
from replayproof.story.hazards import CODE

GRAPHS = "booking_graph.py"

EDIT_RESTARTS_THE_SUBGRAPH = Hazard(
    harm=Harm("repeated", "An edit of the parent's state starts its waiting subgraph over"),
    cause="A subgraph's checkpoints are kept under its task's id, which is made from the parent's "
    "checkpoint. update_state writes a new one, so the subgraph finds nothing and runs from its start.",
    remedy="Pass update_state the subgraph's own config: get_state(config).tasks[0].state.",
    source=f"{CODE}/langgraph/langgraph/pregel/_algo.py",
    documented=False,
)


def done_for(lab: Lab, trip: str) -> list[str]:
    return [effect.name for effect in lab.effect_log() if effect.details["trip"] == trip]


def approve(app: Process, waits_at: str) -> None:
    if waits_at == "question":
        app.resume(True)
    else:
        app.proceed()


@scenario(f"{GRAPHS}:at_a_question", needs={"interrupt"}, parameters={"waits_at": ["breakpoint", "question"]})
def waiting_subgraph_keeps_its_place_when_its_parent_is_edited(lab: Lab, waits_at: str) -> None:
    """A subgraph reserves a seat and waits. A name is corrected in the parent, and the trip is approved."""
    graph, want = f"{GRAPHS}:at_a_{waits_at}", ["reserve", "confirm"]
    with lab.process("app", graph) as app:
        app.start({"trip": "Oslo", "name": "Anne"})
        app.update({"name": "Ann"})
        approve(app, waits_at)
    # Started over, it stops at its breakpoint again, whereas a question takes the bare answer.
    restarted = ["reserve", *want] if waits_at == "question" else ["reserve", "reserve"]
    lab.check("effects", done_for(lab, "Oslo"), want, hazards=[restarted], because=EDIT_RESTARTS_THE_SUBGRAPH)

    with lab.process("mended", graph, thread="mended") as app:
        app.start({"trip": "Rome", "name": "Anne"})
        app.call("edit_the_subgraph", {"name": "Ann"})
        approve(app, waits_at)
    seen = [done_for(lab, "Rome"), lab.effects("confirm", trip="Rome", traveller="Ann")]
    lab.check("remedy: effects, and confirmations of the name edited in the subgraph", seen, [want, 1])
