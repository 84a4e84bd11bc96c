"""What a workflow that is left waiting hands on to the thread's next input."""

from replayproof.story import Hazard, Lab, harms, scenario
from replayproof.story.hazards import DOCS

OLD_ANSWERS_CARRY_OVER = Hazard(
    harm=harms.OLD_ANSWER_IS_USED_AGAIN,
    cause="A new input on a thread whose workflow still waits starts the workflow again, and its questions "
    "get the answers that the unfinished run was given.",
    remedy="Refuse new input while a question is open, or start it on a new thread.",
    source=f"{DOCS}/functional-api",
    documented=False,
)


@scenario("new_input_graph.py:graph", needs={"interrupt", "functional-api"})
def new_input_over_a_waiting_workflow_is_asked_about(lab: Lab) -> None:
    """One payee is approved and the next still waits. A new list arrives, and should be asked about."""
    with lab.process("app") as app:
        app.start(["ann", "bob"])
        lab.check("the open question", app.resume(True).questions, ["bob"])
        app.start(["eve", "joe"])
        paid = [each.details["payee"] for each in lab.effect_log("pay")]
        lab.check("paid", paid, ["ann"], hazards=[["ann", "eve"]], because=OLD_ANSWERS_CARRY_OVER)
        lab.check("remedy: a new thread asks", app.start(["eve", "joe"], thread="new").questions, ["eve"])
