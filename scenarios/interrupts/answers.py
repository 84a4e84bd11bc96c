"""Answers that are easy to mistake for no answer."""

from typing import Any

from replayproof.story import Harm, Hazard, Lab, Process, harms, scenario
from replayproof.story.hazards import ISSUES

GRAPH = "questions_graph.py:graph"
ONE = {"questions": ["Pay?"]}
WRAP_IT = 'Wrap every answer, as in {"value": answer}.'

NOT_AN_ANSWER = Harm("stuck", "None and an empty dict are not taken as answers")
NONE_MEANS_NO_ANSWER = Hazard(
    harm=NOT_AN_ANSWER,
    cause="Command(resume=None) cannot be told from a Command without an answer, which is an error.",
    remedy=WRAP_IT,
    source=f"{ISSUES}/7034",
    documented=False,
)
READ_AS_A_MAP_OF_IDS = Hazard(
    harm=NOT_AN_ANSWER,
    cause="A dict whose keys are all interrupt ids is read as answers by id. An empty dict passes that "
    "test, and answers nothing.",
    remedy=WRAP_IT,
    source=f"{ISSUES}/8693",
    documented=False,
)
UNKNOWN_ID_IS_IGNORED = Hazard(
    harm=harms.NOTHING_WAITS,
    cause="Ids are not checked against the open questions. The answer is dropped without an error.",
    remedy="Before resuming, check that get_state lists the id.",
    source=f"{ISSUES}/8836",
    documented=False,
)


def ask_and_answer(app: Process, answer: Any) -> dict[str, Any]:
    thread = f"answered {answer!r}"
    app.start(ONE, thread=thread)
    raised = app.resume(answer, thread=thread, may_raise=True).raised
    state = app.state(thread=thread)
    return {"raised": raised, "received": state.values.get("answers"), "waiting": state.questions}


def delivered(answer: Any) -> dict[str, Any]:
    return {"raised": None, "received": [answer], "waiting": []}


def still_waiting(raised: str | None) -> dict[str, Any]:
    return {"raised": raised, "received": [], "waiting": ["Pay?"]}


@scenario(GRAPH, needs={"interrupt"})
def falsy_answers_are_delivered(lab: Lab) -> None:
    """`False`, `0`, an empty string and an empty list each reach the node as they were sent."""
    answers: list[Any] = [False, 0, "", []]
    with lab.process("app") as app:
        for answer in answers:
            lab.check(f"answering {answer!r}", ask_and_answer(app, answer), delivered(answer))


@scenario(GRAPH, needs={"interrupt"})
def answer_of_none_is_delivered(lab: Lab) -> None:
    """A form is left blank and its `None` is sent as the answer. The node should receive it."""
    known = [still_waiting("UnboundLocalError"), still_waiting("EmptyInputError")]
    with lab.process("app") as app:
        seen = ask_and_answer(app, None)
        lab.check("answering None", seen, delivered(None), hazards=known, because=NONE_MEANS_NO_ANSWER)
        lab.check("remedy: wrapped", ask_and_answer(app, {"value": None}), delivered({"value": None}))


@scenario(GRAPH, needs={"interrupt"})
def answer_of_an_empty_dict_is_delivered(lab: Lab) -> None:
    """A reviewer edits nothing, so the answer is `{}`. The node should receive it."""
    known = [still_waiting(None)]
    with lab.process("app") as app:
        seen = ask_and_answer(app, {})
        lab.check("answering {}", seen, delivered({}), hazards=known, because=READ_AS_A_MAP_OF_IDS)
        lab.check("remedy: wrapped", ask_and_answer(app, {"value": {}}), delivered({"value": {}}))


@scenario(GRAPH, needs={"interrupt-ids"})
def answer_with_an_unknown_id_is_refused(lab: Lab) -> None:
    """An answer names an id that no question has. Its sender should get an error, not silence."""
    unknown = "0" * 32
    with lab.process("app") as app:
        app.start(ONE)
        refused = app.resume({unknown: "yes"}, may_raise=True).error is not None
        lab.check("refused", refused, True, hazards=[False], because=UNKNOWN_ID_IS_IGNORED)
        waiting = app.state()
        lab.check("still waiting", waiting.questions, ["Pay?"])

        guarded = app.call("answer_if_open", unknown, "yes", may_raise=True)
        lab.check("remedy: a guard refuses it", guarded.raised, "LookupError")
        app.call("answer_if_open", waiting.interrupts[0].id, "no")
        lab.check("remedy: the guard lets the right id through", app.state().values.get("answers"), ["no"])
