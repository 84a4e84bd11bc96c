"""A subgraph that works for a few steps and then asks."""

from replayproof.story import Harm, Hazard, Lab, scenario
from replayproof.story.hazards import ISSUES

GRAPH = "pipeline_graph.py:graph"

SUBGRAPH_STARTS_OVER = Hazard(
    harm=Harm("repeated", "A replay from inside a subgraph runs it from its start"),
    cause="The replay does not find the subgraph's checkpoint that it was given, and runs the subgraph "
    "from its start.",
    remedy="Keep the steps that you replay from in the top-level graph.",
    source=f"{ISSUES}/8458",
    documented=False,
)


@scenario(GRAPH, needs={"durable", "interrupt"}, tags={"upgrade"})
def approval_inside_a_subgraph_survives_a_restart(lab: Lab) -> None:
    """A subgraph drafts a message and waits. A new process answers it, and nothing is drafted twice."""
    with lab.process("starter") as starter:
        starter.start({"flat": False})
    with lab.process("approver") as approver:
        waiting = approver.state(subgraphs=True)
        lab.check("waiting", waiting.questions, ["Refund order 7?"])
        inner = [(task.name, task.state and task.state.next) for task in waiting.tasks]
        lab.check("where it waits", inner, [("write", ["review"])])
        approver.resume(True)
    lab.check("effects", [effect.name for effect in lab.effect_log()], ["fetch", "draft", "send"])


@scenario("pipeline_graph.py:nested_or_flat", needs={"interrupt"}, tags={"releases"}, control=True)
def replay_from_inside_a_subgraph_continues_there(lab: Lab) -> None:
    """A subgraph is replayed from before its second step. Its first step should not run again."""
    with lab.process("app") as app:
        app.start({"flat": False})
        before_draft = app.call("checkpoint_before", "draft").value
        lab.check("the subgraph's history has the checkpoint", before_draft is not None, True)
        app.proceed(checkpoint=before_draft)
        replayed = [effect.name for effect in lab.effect_log()[2:]]
        lab.check("replayed", replayed, ["draft"], hazards=[["fetch", "draft"]], because=SUBGRAPH_STARTS_OVER)

        app.start({"flat": True}, thread="flat")
        found = [state.checkpoint for state in app.history(thread="flat") if state.next == ["draft"]]
        lab.check("the top level's history has the checkpoint", len(found), 1)
        so_far = len(lab.effect_log())
        app.proceed(thread="flat", checkpoint=found[0])
    replayed = [effect.name for effect in lab.effect_log()[so_far:]]
    lab.check("remedy: replayed at the top level", replayed, ["draft"])


@scenario(GRAPH, needs={"interrupt"})
def waiting_subgraph_can_be_edited(lab: Lab) -> None:
    """`update_state` on a waiting subgraph's own config changes its draft. The parent sends that text."""
    with lab.process("app") as app:
        app.start({"flat": False})
        app.call("edit_the_subgraph", {"text": "Refund half?"})
        app.resume(True)
    lab.check("sent", [each.details["text"] for each in lab.effect_log("send")], ["Refund half?"])
    lab.check("drafts", lab.effects("draft"), 1)
