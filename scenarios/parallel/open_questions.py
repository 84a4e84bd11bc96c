"""What a thread says is open, once one of its questions has been answered."""

from replayproof.story import Harm, Hazard, Lab, Process, scenario
from replayproof.story.hazards import CODE

ANSWERED_QUESTION_LOOKS_OPEN = Harm(
    "stuck",
    "An answered question still looks open",
    "Show the questions in `__interrupt__` of the latest invoke, and always answer by id.",
)
QUESTION_STAYS_STORED = Hazard(
    harm=ANSWERED_QUESTION_LOOKS_OPEN,
    cause="A question is stored as a write of its task, and get_state lists it until the whole step is over.",
    remedy="Show the questions in `__interrupt__` of the latest invoke.",
    source=f"{CODE}/langgraph/langgraph/pregel/debug.py",
    documented=False,
)
SUBGRAPH_COUNTS_AS_WAITING = Hazard(
    harm=ANSWERED_QUESTION_LOOKS_OPEN,
    cause="A subgraph's answer is stored inside it, so its parent still counts the question as pending.",
    remedy="Answer by id: Command(resume={id: answer}).",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)


def answer_legal(app: Process, thread: str) -> list[str]:
    """Starts the thread. Returns the questions that the answering call shows."""
    app.start({"order": 7}, thread=thread)
    asked = app.state(thread=thread).interrupts
    return app.resume(
        {each.id: "lawful" for each in asked if each.value == "Legal?"}, thread=thread
    ).questions


@scenario("reviews_graph.py:two_questions", needs={"interrupt-ids"}, tags={"releases"}, control=True)
def answered_branch_is_no_longer_listed(lab: Lab) -> None:
    """Legal has answered and finance still waits. `get_state` should list only finance's question."""
    with lab.process("app") as app:
        shown = answer_legal(app, "order")
        listed = sorted(app.state(thread="order").questions)
    lab.check("listed", listed, ["Finance?"], hazards=[["Finance?", "Legal?"]], because=QUESTION_STAYS_STORED)
    lab.check("remedy: shown by invoke", shown, ["Finance?"])


@scenario("reviews_graph.py:stops_after_legal", needs={"interrupt-ids"}, control=True)
def answered_subgraph_at_a_breakpoint_lists_no_question(lab: Lab) -> None:
    """A subgraph takes its answer and stops at a breakpoint. `get_state` should list no question."""
    with lab.process("app") as app:
        shown = answer_legal(app, "order")
        state = app.state(thread="order")
    lab.check("it has stopped", state.next, ["legal_review"])
    lab.check("listed", state.questions, [], hazards=[["Legal?"]], because=QUESTION_STAYS_STORED)
    lab.check("remedy: shown by invoke", shown, [])


@scenario("reviews_graph.py:legal_in_a_subgraph", needs={"interrupt-ids"}, tags={"releases"}, control=True)
def last_open_question_takes_a_bare_answer(lab: Lab) -> None:
    """A subgraph has been answered, and only its sibling waits. A bare answer is then not ambiguous."""
    answer_finance_bare(lab)


@scenario("reviews_graph.py:legal_stops_beside_finance", needs={"interrupt-ids"}, control=True)
def question_beside_a_stopped_subgraph_takes_a_bare_answer(lab: Lab) -> None:
    """An answered subgraph stands at a breakpoint. A bare answer should reach the sibling that asks."""
    answer_finance_bare(lab)


def answer_finance_bare(lab: Lab) -> None:
    with lab.process("app") as app:
        answer_legal(app, "bare")
        raised = app.resume("funded", thread="bare", may_raise=True).raised
        lab.check("it raises", raised, None, hazards=["RuntimeError"], because=SUBGRAPH_COUNTS_AS_WAITING)

        answer_legal(app, "by id")
        asked = app.state(thread="by id").interrupts
        app.resume({each.id: "paid up" for each in asked if each.value == "Finance?"}, thread="by id")
    lab.check("remedy: payments when answered by id", lab.effects("pay", finance="paid up"), 1)
