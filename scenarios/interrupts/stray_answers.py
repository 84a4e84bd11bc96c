"""An answer must reach the question that it was given to, and no later one."""

from typing import Any

from replayproof.story import Hazard, Lab, Process, harms, headlines, scenario
from replayproof.story.hazards import ANSWER_BY_ID_IS_FORGOTTEN, DOCS, ISSUES

GRAPH = "questions_graph.py:graph"
TWO = {"questions": ["Pay?", "Notify?"]}
THREE = {"questions": ["Pay?", "Notify?", "Close?"]}

BARE_ANSWER_LINGERS = Hazard(
    harm=harms.OLD_ANSWER_IS_USED_AGAIN,
    cause="A bare answer stays stored with the checkpoint after it is used, and the node's next unanswered "
    "question takes it again.",
    remedy="Ask one question in each step.",
    source=f"{ISSUES}/8837",
    documented=False,
)
ANSWERS_GO_BY_POSITION = Hazard(
    harm=harms.ANSWER_GOES_ASTRAY,
    cause="A bare answer goes to whichever question is open, so a retried request answers the next one.",
    remedy="Ask one question in each step and answer by id: a repeated id then matches nothing.",
    source=f"{DOCS}/interrupts",
    documented=False,
)


def standing(app: Process, thread: str) -> dict[str, Any]:
    state = app.state(thread=thread)
    return {"answers": state.values.get("answers"), "waiting": state.questions}


def answer_by_id(app: Process, answer: str, thread: str) -> dict[str | None, str]:
    request = {each.id: answer for each in app.state(thread=thread).interrupts}
    app.resume(request, thread=thread)
    return request


@scenario(GRAPH, needs={"durable", "interrupt"}, tags={"upgrade"}, headline=headlines.RIGHT_QUESTION)
def questions_of_one_node_are_answered_in_order(lab: Lab) -> None:
    """A node asks three questions. Its first answer is given before a restart, and the others after."""
    with lab.process("first reviewer") as first:
        first.start(THREE)
        first.resume("A")
    with lab.process("second reviewer") as second:
        lab.check("second question", second.state().questions, ["Notify?"])
        second.resume("B")
        lab.check("third question", second.state().questions, ["Close?"])
        second.resume("C")
        lab.check("answers", second.state().values.get("answers"), ["A", "B", "C"])


@scenario(GRAPH, needs={"interrupt-ids"}, headline=headlines.RIGHT_QUESTION, control=True)
def questions_of_one_node_can_be_answered_by_id(lab: Lab) -> None:
    """A node asks two questions, and each is answered by the id that the state shows."""
    want = {"answers": ["A", "B"], "waiting": []}
    forgotten = ANSWER_BY_ID_IS_FORGOTTEN.when({"answers": [], "waiting": ["Notify?"]})
    with lab.process("app") as app:
        for thread, one_per_step in (("one node", False), ("steps", True)):
            app.start({**TWO, "one_per_step": one_per_step}, thread=thread)
            answer_by_id(app, "A", thread)
            answer_by_id(app, "B", thread)
        lab.check("after both answers", standing(app, "one node"), want, hazards=[forgotten])
        lab.check("remedy: one question a step", standing(app, "steps"), want)


@scenario(GRAPH, needs={"interrupt"}, headline=headlines.RIGHT_QUESTION)
def continuing_leaves_the_second_question_open(lab: Lab) -> None:
    """A node's first question is answered. A recovery's `invoke(None)` should not answer its second."""
    want = {"answers": [], "waiting": ["Notify?"]}
    known = [{"answers": ["A", "A"], "waiting": []}]
    with lab.process("app") as app:
        app.start(TWO, thread="bare")
        app.resume("A", thread="bare")
        lab.check("before continuing", standing(app, "bare"), want)
        app.proceed(thread="bare")
        lab.check("after continuing", standing(app, "bare"), want, hazards=known, because=BARE_ANSWER_LINGERS)

        app.start({**TWO, "one_per_step": True}, thread="steps")
        app.resume("A", thread="steps")
        app.proceed(thread="steps")
        lab.check("remedy: one question a step", standing(app, "steps"), {**want, "answers": ["A"]})


@scenario(GRAPH, needs={"interrupt-ids"}, headline=headlines.RIGHT_QUESTION)
def third_question_is_asked_after_mixed_answers(lab: Lab) -> None:
    """A node's first question is answered bare and its second by id. Its third should be asked."""
    want = {"answers": [], "waiting": ["Close?"]}
    known = [{"answers": ["A", "B", "A"], "waiting": []}]
    with lab.process("app") as app:
        app.start(THREE, thread="mixed")
        app.resume("A", thread="mixed")
        answer_by_id(app, "B", "mixed")
        lab.check(
            "after two answers", standing(app, "mixed"), want, hazards=known, because=BARE_ANSWER_LINGERS
        )

        app.start({**THREE, "one_per_step": True}, thread="steps")
        app.resume("A", thread="steps")
        answer_by_id(app, "B", "steps")
        lab.check("remedy: one question a step", standing(app, "steps"), {**want, "answers": ["A", "B"]})


@scenario(GRAPH, needs={"interrupt-ids"}, headline=headlines.RIGHT_QUESTION)
def answer_delivered_twice_leaves_the_next_question_open(lab: Lab) -> None:
    """A double click or a retry delivers the first answer twice. The second question should stay open."""
    want = {"answers": [], "waiting": ["Notify?"]}
    known = [{"answers": ["yes", "yes"], "waiting": []}]
    with lab.process("app") as app:
        app.start(TWO, thread="bare")
        app.resume("yes", thread="bare")
        lab.check("after one delivery", standing(app, "bare"), want)
        app.resume("yes", thread="bare")
        lab.check("after two", standing(app, "bare"), want, hazards=known, because=ANSWERS_GO_BY_POSITION)

        app.start({**TWO, "one_per_step": True}, thread="by id")
        app.resume(answer_by_id(app, "yes", "by id"), thread="by id")
        lab.check("remedy: by id, one question a step", standing(app, "by id"), {**want, "answers": ["yes"]})
