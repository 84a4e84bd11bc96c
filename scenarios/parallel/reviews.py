"""Branches that wait side by side."""

from replayproof.story import Harm, Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import CODE, DOCS

TWO_QUESTIONS = "reviews_graph.py:two_questions"

FIRST_TO_ASK_TAKES_IT = Hazard(
    harm=harms.ANSWER_GOES_ASTRAY,
    cause="A bare answer is not checked against the number of open questions. Whichever branch asks first "
    "takes it.",
    remedy="Answer by id: Command(resume={id: answer}).",
    source=f"{DOCS}/interrupts",
    documented=False,
)
UPDATE_FORGETS_THE_STEP = Hazard(
    harm=Harm("repeated", "An edit during a parallel step runs its finished branches again"),
    cause="update_state writes a new checkpoint. What the step's finished tasks wrote stays with the old "
    "one, so they run again.",
    remedy="Send the edit with the answer: Command(resume=..., update=...).",
    source=f"{CODE}/langgraph/langgraph/pregel/main.py",
    documented=False,
)
UPDATE_ENDS_THE_STEP = Hazard(
    harm=Harm("lost", "An edit during a parallel step ends the run before its join"),
    cause="update_state ends the step while only some of its tasks are done. One branch never reaches the "
    "join, so the run ends without the node behind it.",
    remedy=UPDATE_FORGETS_THE_STEP.remedy,
    source=UPDATE_FORGETS_THE_STEP.source,
    documented=False,
)


def payments(lab: Lab) -> list[dict[str, object]]:
    """The state that each payment saw."""
    return [each.details for each in lab.effect_log("pay")]


@scenario(TWO_QUESTIONS, needs={"durable", "interrupt-ids"}, tags={"upgrade"})
def parallel_questions_are_answered_one_at_a_time(lab: Lab) -> None:
    """Legal and finance wait at once and answer by id, from two processes. The payment waits for both."""
    with lab.process("legal") as legal:
        legal.start({"order": 7})
        ids = {each.value: each.id for each in legal.state().interrupts}
        lab.check("waiting", sorted(ids), ["Finance?", "Legal?"])
        legal.resume({ids["Legal?"]: "lawful"})
    with lab.process("finance") as finance:
        lab.check("left to run", finance.state().next, ["ask_finance"])
        lab.check("payments after one answer", payments(lab), [])
        finance.resume({ids["Finance?"]: "funded"})
    lab.check("payments", payments(lab), [{"order": 7, "legal": "lawful", "finance": "funded"}])


@scenario(TWO_QUESTIONS, needs={"interrupt-ids"}, control=True, headline=headlines.RIGHT_QUESTION)
def bare_answer_to_two_questions_is_refused(lab: Lab) -> None:
    """Legal and finance both wait. An answer that names neither should be an error."""
    with lab.process("app") as app:
        app.start({"order": 7})
        lab.check("waiting", sorted(app.state().questions), ["Finance?", "Legal?"])
        raised = app.resume("yes", may_raise=True).raised
        lab.check(
            "a bare answer raises", raised, "RuntimeError", hazards=[None], because=FIRST_TO_ASK_TAKES_IT
        )

        app.start({"order": 8}, thread="by id")
        app.resume({each.id: each.value for each in app.state(thread="by id").interrupts}, thread="by id")
    lab.check(
        "remedy: paid by id only", payments(lab), [{"order": 8, "legal": "Legal?", "finance": "Finance?"}]
    )


@scenario("reviews_graph.py:work_beside_a_question", needs={"interrupt"}, control=True)
def edit_while_a_branch_waits_keeps_its_finished_sibling(lab: Lab) -> None:
    """One branch has reserved stock and its sibling waits. `update_state` should not repeat that."""
    with lab.process("app") as app:
        app.start({"order": 7})
        app.update({"note": "urgent"})
        app.resume("funded")
        app.start({"order": 8}, thread="with the answer")
        app.call("answer_with_changes", "with the answer", "funded", {"note": "urgent"})

    def outcome(order: int) -> dict[str, int]:
        paid = lab.effects("pay", order=order, note="urgent", reserved=True, finance="funded")
        return {"reservations": lab.effects("reserve", order=order), "payments": paid}

    want = {"reservations": 1, "payments": 1}
    known = [
        UPDATE_FORGETS_THE_STEP.when({"reservations": 2, "payments": 1}),
        UPDATE_ENDS_THE_STEP.when({"reservations": 1, "payments": 0}),
    ]
    lab.check("edited with update_state", outcome(7), want, hazards=known)
    lab.check("remedy: edited with the answer", outcome(8), want)


def pays_once_after_the_last_answer(lab: Lab) -> None:
    with lab.process("legal") as legal:
        legal.start({"order": 7})
        legal.resume("lawful")
    with lab.process("finance") as finance:
        lab.check("waiting", finance.state().questions, ["Finance?"])
        lab.check("payments before the last answer", payments(lab), [])
        finance.resume("funded")
    lab.check(
        "payments", payments(lab), [{"order": 7, "reserved": True, "legal": "lawful", "finance": "funded"}]
    )
    lab.check("reservations", lab.effects("reserve"), 1)


@scenario("reviews_graph.py:joined", needs={"durable", "interrupt"}, tags={"upgrade"})
def join_remembers_the_branch_that_has_arrived(lab: Lab) -> None:
    """One branch reaches a join before a restart, and the other after it. The join fires once."""
    pays_once_after_the_last_answer(lab)


@scenario("reviews_graph.py:deferred", needs={"durable", "interrupt", "deferred-nodes"}, tags={"upgrade"})
def deferred_node_waits_out_a_restart(lab: Lab) -> None:
    """A node with `defer=True` is due before a restart. It runs once, after the other branch is answered."""
    pays_once_after_the_last_answer(lab)
