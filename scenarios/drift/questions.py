"""The `interrupt()` calls of a node change while a thread waits in it."""

from replayproof.story import Harm, Hazard, Lab, headlines, scenario
from replayproof.story.hazards import DOCS

GRAPHS = "questions_graph.py"
BY_POSITION = Hazard(
    harm=Harm("unapproved", "After a node's questions are reordered, stored answers go to the wrong ones"),
    cause="A node's stored answers are handed to its interrupt() calls by position, whatever they ask.",
    remedy="Keep the order of the calls, and ask anything new after them.",
    source=f"{DOCS}/interrupts",
    documented=True,
)
NEVER_READ = Hazard(
    harm=Harm("unapproved", "After a question is removed, a rejection is never read"),
    cause="An answer is only ever read by an interrupt() call. The node runs again from its top, and if it "
    "no longer makes that call, nothing looks at the answer.",
    remedy="Record in the state that the thread needs approval, and keep asking those threads.",
    source=f"{DOCS}/interrupts",
    documented=False,
)


@scenario(
    f"{GRAPHS}:plain",
    needs={"durable"},
    parameters={"edit": ["swapped", "inserted"]},
    headline=headlines.RIGHT_QUESTION,
)
def answers_reach_their_questions_after_an_edit(lab: Lab, edit: str) -> None:
    """The payee is answered and the amount is open when the questions are swapped, or one is put first."""
    with lab.process("old") as old:
        for thread in ("plain", "repaired"):
            old.start({"answers": {}}, thread=thread)
            old.resume("Ann", thread=thread)

    def answers_under(graph: str, thread: str) -> list[object]:
        with lab.process(graph, f"{GRAPHS}:{graph}", thread=thread) as new:
            if new.resume(40).questions:
                new.resume("rent")
            answers = new.state().values.get("answers", {})
        return [answers.get("payee"), answers.get("amount")]

    known_bad = [40, "Ann" if edit == "swapped" else "rent"]
    observed = answers_under(edit, "plain")
    lab.check("payee and amount", observed, ["Ann", 40], hazards=[known_bad], because=BY_POSITION)
    lab.check("remedy: payee and amount", answers_under("appended", "repaired"), ["Ann", 40])


@scenario(
    f"{GRAPHS}:with_a_gate",
    needs={"durable"},
    parameters={"edit": ["without_the_call", "off_the_list"]},
    headline=headlines.REJECTION_STOPS_IT,
)
def a_rejection_counts_after_the_gate_is_dropped(lab: Lab, edit: str) -> None:
    """A waiting refund loses its interrupt(), or its place on the approval list. The reviewer says no."""
    with lab.process("old") as old:
        for thread in ("plain", "repaired"):
            old.start({"tool": "refund"}, thread=thread)
    with lab.process("repaired", f"{GRAPHS}:going_by_the_thread") as repaired:
        repaired.resume(False, thread="repaired")
    lab.check("remedy: refunds after a no", lab.effects("refund"), 0)
    with lab.process("new", f"{GRAPHS}:{edit}") as new:
        new.resume(False, thread="plain")
    lab.check("refunds after a no", lab.effects("refund"), 0, hazards=[1], because=NEVER_READ)
