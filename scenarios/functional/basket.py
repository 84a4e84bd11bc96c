"""What a resumed workflow gets back from a finished task."""

from replayproof.story import Harm, Hazard, Lab, scenario
from replayproof.story.hazards import DOCS

ITEMS = ["tea", "jam"]

ONLY_THE_RESULT_IS_SAVED = Hazard(
    harm=Harm("corrupted", "What a task did to its arguments is gone after a pause"),
    cause="On resume a finished task does not run: its saved result is handed back. What it did to its "
    "arguments was never saved, and is lost.",
    remedy="Return the value from the task, and change the list in the workflow.",
    source=f"{DOCS}/functional-api",
    documented=False,
)


@scenario("basket_graph.py:graph", needs={"interrupt", "functional-api"})
def argument_changed_by_a_task_survives_the_wait(lab: Lab) -> None:
    """Tasks append to a list that they are handed. The full list is approved, and should be ordered."""
    with lab.process("app") as app:
        for thread, in_place in (("in place", True), ("returned", False)):
            asked = app.start({"items": ITEMS, "in_place": in_place}, thread=thread).questions
            lab.check(f"shown, {thread}", asked, [ITEMS])
            app.resume(True, thread=thread)
    changed, returned, *_ = [*(each.details["items"] for each in lab.effect_log("order")), None, None]
    lab.check("ordered", changed, ITEMS, hazards=[[]], because=ONLY_THE_RESULT_IS_SAVED)
    lab.check("remedy: the task returns its item", returned, ITEMS)
