"""Going back to a question that has been answered."""

from replayproof.story import Harm, Hazard, Lab, Process, scenario
from replayproof.story.hazards import CODE
from replayproof.story.observations import Checkpoint

GRAPH = "decision_graph.py:graph"
FORK_FIRST = "Fork the checkpoint with update_state, continue the fork, and answer the question that it asks."

NEW_ANSWER_IS_IGNORED = Harm("lost", "A new answer at a past checkpoint is ignored")
OLD_ANSWER_IS_REUSED = Hazard(
    harm=NEW_ANSWER_IS_IGNORED,
    cause="The first answer is stored with the checkpoint, and the node is handed that one again.",
    remedy=FORK_FIRST,
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)
NEW_ANSWER_IS_DROPPED = Hazard(
    harm=NEW_ANSWER_IS_IGNORED,
    cause="The replay asks again but saves no checkpoint, so the new answer goes to the finished run.",
    remedy=FORK_FIRST,
    source="https://github.com/langchain-ai/langgraph/pull/7498",
    documented=False,
)


def approve(lab: Lab, app: Process, thread: str) -> Checkpoint | None:
    """Returns the checkpoint at which the question was asked."""
    app.start({"order": 7}, thread=thread)
    waiting = app.state(thread=thread)
    app.resume("approve", thread=thread)
    seen = [waiting.questions, app.state(thread=thread).values.get("answer")]
    lab.check(f"{thread}: asked and answered", seen, [["Refund order 7?"], "approve"])
    return waiting.checkpoint


def check_the_remedy(lab: Lab, app: Process) -> None:
    fork = app.update(
        {"order": 7}, as_node="draft", thread="fork", checkpoint=approve(lab, app, "fork")
    ).value
    app.proceed(thread="fork", checkpoint=fork)
    app.resume("reject", thread="fork")
    lab.check("remedy: the answer in a fork", app.state(thread="fork").values.get("answer"), "reject")


@scenario(GRAPH, needs={"interrupt-ids"}, tags={"releases"}, control=True)
def replay_before_a_question_takes_a_new_answer(lab: Lab) -> None:
    """An approved run is replayed from before its question. It should ask again and take a rejection."""
    with lab.process("app") as app:
        replay = app.proceed(thread="replay", checkpoint=approve(lab, app, "replay"))
        app.resume("reject", thread="replay")
        seen = {"asks": replay.questions, "answer": app.state(thread="replay").values.get("answer")}
        known = [
            OLD_ANSWER_IS_REUSED.when({"asks": [], "answer": "approve"}),
            NEW_ANSWER_IS_DROPPED.when({"asks": ["Refund order 7?"], "answer": "approve"}),
        ]
        lab.check("the replay", seen, {"asks": ["Refund order 7?"], "answer": "reject"}, hazards=known)
        check_the_remedy(lab, app)


@scenario(GRAPH, needs={"interrupt"})
def new_answer_to_an_old_checkpoint_is_used(lab: Lab) -> None:
    """A rejection is sent to the checkpoint of a question that was approved. The new run should reject."""
    with lab.process("app") as app:
        app.resume("reject", thread="resend", checkpoint=approve(lab, app, "resend"))
        answer = app.state(thread="resend").values.get("answer")
        lab.check("the answer", answer, "reject", hazards=["approve"], because=OLD_ANSWER_IS_REUSED)
        check_the_remedy(lab, app)
