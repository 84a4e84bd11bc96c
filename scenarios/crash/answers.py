"""What becomes of a human's answer when the process that took it is killed."""

from typing import Any

from replayproof.story import Harm, Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import CODE, DOCS

INPUT = {"log": ["order"]}
QUESTION = ["Pay order 7?"]
PAID = {"log": ["order", "prepare", "approve", "pay"]}

PAYMENT_OUTRUNS_THE_ANSWER = Hazard(
    harm=harms.SAVED_IN_THE_BACKGROUND,
    cause='Under "async" and "exit" the graph goes on before the answer is saved. After a kill it is back '
    "at its question, although it has paid, and a rejection would now be recorded as if it had not.",
    remedy='Resume with durability="sync".',
    source=f"{DOCS}/durable-execution",
    documented=False,
)
ID_ANSWER_IS_SAVED_LATE = Hazard(
    harm=harms.ANSWER_IS_NEVER_SAVED,
    cause="An answer given by interrupt id is saved only when its node ends; a bare one, at once.",
    remedy="Record the answer before resuming, and send it again if the question comes back.",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)
LATER_ANSWER_WINS = Hazard(
    harm=Harm("lost", "After a kill, a later answer overrides one that was acted on"),
    cause="Until its node finishes, the question stays open, and a new answer replaces the saved one.",
    remedy="After a crash, call invoke(None) before taking another answer.",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)


@scenario(
    "payout_graph.py:graph",
    needs={"durable"},
    parameters={"durability": ["sync", "async", "exit"]},
    headline=headlines.KEEPS_THE_ANSWER,
)
def answer_outlives_a_kill_after_the_payment(lab: Lab, durability: Any) -> None:
    """Killed just after paying, with saves as late as the mode allows. Is the reviewer asked again?"""
    victim = lab.process("victim")
    victim.start(INPUT, durability=durability)
    victim.resume("approve", durability=durability, order="lag", hold_at="effect:pay").kill()
    with lab.process("recovery") as process:
        outcome = process.proceed()
        hazards = [] if durability == "sync" else [QUESTION]
        lab.check(
            "asked after paying", outcome.questions, [], hazards=hazards, because=PAYMENT_OUTRUNS_THE_ANSWER
        )
        lab.check("final state", (process.resume("approve") if outcome.questions else outcome).value, PAID)
    lab.check("preparations", lab.effects("prepare"), 1)


@scenario(
    "payout_graph.py:graph",
    needs={"durable"},
    parameters={"answer": ["bare", "by id"]},
    headline=headlines.KEEPS_THE_ANSWER,
)
def answer_outlives_a_kill_inside_its_node(lab: Lab, answer: str) -> None:
    """Killed after the node got the answer and before it finished, with every save landing at once."""
    if answer == "by id":
        lab.require("interrupt-ids")
    victim = lab.process("victim")
    asked = victim.start(INPUT).interrupts[0]
    victim.resume("approve" if answer == "bare" else {asked.id: "approve"}, hold_at="effect:note").kill()
    with lab.process("recovery") as process:
        outcome = process.proceed()
        hazards = [] if answer == "bare" else [QUESTION]
        lab.check("asked again", outcome.questions, [], hazards=hazards, because=ID_ANSWER_IS_SAVED_LATE)
        finished = process.resume("approve") if outcome.questions else outcome
        lab.check("remedy: final state, answering again if asked", finished.value, PAID)
    lab.check("payments", lab.effects("pay"), 1)


@scenario("payout_graph.py:graph", needs={"durable"})
def later_rejection_overrides_a_saved_approval(lab: Lab) -> None:
    """The approval was saved and acted on when its node was killed. Then someone rejects."""
    for thread in ("answered", "continued"):
        victim = lab.process(f"victim, {thread}", thread=thread)
        victim.start(INPUT)
        victim.resume("approve", hold_at="effect:note").kill()
    with lab.process("second reviewer") as process:
        lab.check("prepared", process.state(thread="answered").values, {"log": ["order", "prepare"]})
        decision = process.resume("reject", thread="answered").value["log"][2]
        lab.check("decision", decision, "approve", hazards=["reject"], because=LATER_ANSWER_WINS)
        lab.check("payments match the decision", lab.effects("pay"), int(decision == "approve"))

        process.proceed(thread="continued")
        lab.check("remedy: after invoke(None)", process.resume("reject", thread="continued").value, PAID)
