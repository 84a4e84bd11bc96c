"""Parallel branches inside a subgraph."""

from replayproof.story import Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import ISSUES, SUBGRAPH_FORGETS_FINISHED_WORK

FIRST_TO_ASK_TAKES_IT = Hazard(
    harm=harms.ANSWER_GOES_ASTRAY,
    cause="The parent counts a subgraph's questions as one, so it lets a bare answer through, and whichever "
    "branch asks first takes it.",
    remedy="Answer by id: Command(resume={id: answer}).",
    source=f"{ISSUES}/8579",
    documented=False,
)


@scenario(
    "branches_graph.py:two_questions",
    needs={"interrupt-ids"},
    tags={"releases"},
    control=True,
    headline=headlines.RIGHT_QUESTION,
)
def bare_answer_to_two_subgraph_questions_is_refused(lab: Lab) -> None:
    """Legal and finance both wait inside a subgraph. An answer that names neither should be an error."""
    with lab.process("app") as app:
        app.start({"order": 7})
        lab.check("waiting", sorted(app.state().questions), ["Finance?", "Legal?"])
        raised = app.resume("yes", may_raise=True).raised
        lab.check(
            "a bare answer raises", raised, "RuntimeError", hazards=[None], because=FIRST_TO_ASK_TAKES_IT
        )

        app.start({"order": 8}, thread="by id")
        answers = {each.id: f"{each.value} Yes." for each in app.state(thread="by id").interrupts}
        app.resume(answers, thread="by id")
        want = {"order": 8, "legal": "Legal? Yes.", "finance": "Finance? Yes."}
        lab.check("remedy: answers given by id", app.state(thread="by id").values, want)


@scenario(
    "branches_graph.py:work_beside_a_question",
    needs={"durable", "interrupt"},
    tags={"releases"},
    control=True,
)
def finished_branch_in_a_subgraph_is_reused(lab: Lab) -> None:
    """In a subgraph one branch reserves stock while its sibling asks. The answer should not reserve again."""
    with lab.step("starter") as starter:
        starter.start({"order": 7, "reserve_first": False})
        starter.start({"order": 8, "reserve_first": True}, thread="own step")
    with lab.step("approver") as approver:
        lab.check("waiting", approver.state().questions, ["Finance?"])
        approver.resume("yes")
        approver.resume("yes", thread="own step")
        want = {"order": 7, "reserve_first": False, "reserved": True, "finance": "yes"}
        lab.check("final state", approver.state().values, want)
    reservations = lab.effects("reserve", order=7)
    lab.check("reservations", reservations, 1, hazards=[2], because=SUBGRAPH_FORGETS_FINISHED_WORK)
    lab.check("remedy: reservations made in a step of their own", lab.effects("reserve", order=8), 1)
