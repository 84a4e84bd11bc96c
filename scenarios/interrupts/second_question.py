"""A node that asks twice: how its second question is shown, named and answered."""

from replayproof.story import Harm, Hazard, Lab, Process, harms, scenario
from replayproof.story.hazards import CODE, ISSUES

GRAPH = "questions_graph.py:graph"
TWO = {"questions": ["Pay?", "Notify?"]}

LOOKS_FINISHED = Hazard(
    harm=Harm("stuck", "A thread at a node's second question looks finished"),
    cause="The saved first answer is taken for the node's output, so `next` is empty while it waits.",
    remedy="Look for interrupts in the state's `tasks`; an empty `next` does not mean finished.",
    source=f"{ISSUES}/6956",
    documented=False,
)
ONE_ID_PER_TASK = Hazard(
    harm=harms.ANSWER_GOES_ASTRAY,
    cause="An interrupt's id is made from its task alone, so an id cannot tell a node's questions apart.",
    remedy="Ask one question in each step.",
    source=f"{CODE}/langgraph/langgraph/types.py",
    documented=False,
)
ID_OF_A_LATER_RELEASE = Hazard(
    harm=harms.OLD_ANSWER_IS_USED_AGAIN,
    cause="The question was saved by a release that gives each question its own id. An earlier release shows "
    "that id but does not match it, and hands the node the first answer, which is still stored.",
    remedy="After a rollback, answer the questions that were already waiting bare, not by id.",
    source=f"{CODE}/langgraph/langgraph/pregel/_algo.py",
    documented=False,
)


@scenario(GRAPH, needs={"interrupt"}, tags={"releases"}, control=True)
def next_names_the_node_at_its_second_question(lab: Lab) -> None:
    """A node has its first answer and waits for a second. `next` must not say that the run is over."""
    with lab.process("app") as app:
        app.start(TWO)
        lab.check("next at the first question", app.state().next, ["ask"])
        app.resume("A")
        state = app.state()
    lab.check("next at the second question", state.next, ["ask"], hazards=[[]], because=LOOKS_FINISHED)
    lab.check("remedy: the tasks show the question", state.questions, ["Notify?"])


@scenario(GRAPH, needs={"interrupt-ids"}, tags={"releases"})
def two_questions_in_one_node_have_different_ids(lab: Lab) -> None:
    """An id should name one question, or a late answer to the first passes for an answer to the second."""
    with lab.process("app") as app:

        def ids_differ(thread: str, one_per_step: bool) -> bool:
            app.start({**TWO, "one_per_step": one_per_step}, thread=thread)
            first = app.state(thread=thread)
            app.resume("A", thread=thread)
            second = app.state(thread=thread)
            lab.check(f"asked in {thread}", first.questions + second.questions, TWO["questions"])
            return first.interrupts[0].id != second.interrupts[0].id

        lab.check("ids differ", ids_differ("one node", False), True, hazards=[False], because=ONE_ID_PER_TASK)
        lab.check("remedy: ids differ between steps", ids_differ("two steps", True), True)


def gives_each_question_an_id(app: Process) -> bool:
    asked = [app.start(TWO, thread=app.name), app.resume("A", thread=app.name)]
    return len({each.id for outcome in asked for each in outcome.interrupts}) == 2


@scenario(GRAPH, needs={"durable", "interrupt-ids"}, tags={"upgrade"})
def second_answer_by_id_reaches_its_question(lab: Lab) -> None:
    """One process answers a node's first question bare. A later one answers the second by the id it sees."""
    with lab.process("first reviewer") as first:
        for thread in ("by id", "bare"):
            first.start(TWO, thread=thread)
            first.resume("A", thread=thread)
        saved_with_own_ids = gives_each_question_an_id(first)
    with lab.process("second reviewer") as second:
        rolled_back = saved_with_own_ids and not gives_each_question_an_id(second)
        waiting = second.state(thread="by id")
        lab.check("waiting", waiting.questions, ["Notify?"])
        second.resume({waiting.interrupts[0].id: "B"}, thread="by id")
        answers = second.state(thread="by id").values.get("answers")
        known = [["A", "A"]] if rolled_back else []
        lab.check("answers", answers, ["A", "B"], hazards=known, because=ID_OF_A_LATER_RELEASE)
        second.resume("B", thread="bare")
        lab.check("remedy: answers given bare", second.state(thread="bare").values.get("answers"), ["A", "B"])
