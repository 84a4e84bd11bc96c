"""What is remembered of a subgraph while its caller waits, and of the caller while its subgraph waits."""

from replayproof.story import Harm, Hazard, Lab, Process, harms, headlines, scenario
from replayproof.story.hazards import CODE

EXIT_SAVES_NO_FINISHED_SUBGRAPH = Hazard(
    harm=Harm(
        "repeated", 'Under durability="exit", a finished subgraph runs and asks again when its caller waits'
    ),
    cause='Under durability="exit" a subgraph that ends normally saves nothing. If the task around it then '
    "pauses or fails, the subgraph goes back to its start or to its last question.",
    remedy='Use durability="sync" where a task goes on after its subgraph.',
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)
BREAKPOINT_DROPS_THE_ANSWER = Hazard(
    harm=Harm("lost", "A breakpoint in a called subgraph loses the caller's answer"),
    cause="A task's answers are saved with its next question. A subgraph's breakpoint has no question, so "
    "nothing is saved.",
    remedy="Ask in a node before the one that calls the subgraph.",
    source=f"{CODE}/langgraph/langgraph/pregel/_runner.py",
    documented=False,
)
BARE_ANSWER_STAYS_WITH_THE_PARENT = Hazard(
    harm=harms.OLD_ANSWER_IS_USED_AGAIN,
    cause="A bare answer is stored with the parent's checkpoint, which stays the same while the subgraph "
    "takes its steps. So a question of a later step takes that answer again.",
    remedy="Answer a subgraph's questions by id: Command(resume={id: answer}).",
    source=f"{CODE}/langgraph/langgraph/pregel/_algo.py",
    documented=False,
)


def answer_by_id(app: Process, thread: str, answer: str, **options: str) -> list[str]:
    """Returns what is asked next."""
    answers = {each.id: answer for each in app.state(thread=thread).interrupts}
    return app.resume(answers, thread=thread, **options).questions


@scenario(
    "called_graph.py:charges_then_asks",
    needs={"interrupt-ids", "durability"},
    headline=headlines.ACTS_ONCE,
    control=True,
)
def called_subgraph_acts_once_under_exit_durability(lab: Lab) -> None:
    """A node calls a subgraph that charges, and then asks. The answer should not charge again."""
    with lab.process("app") as app:
        for order, mode in ((7, "exit"), (8, "sync")):
            app.start({"order": order}, thread=mode, durability=mode)
            lab.check(f"{mode}: asked next", answer_by_id(app, mode, "funded", durability=mode), [])
    charges = lab.effects("charge", order=7)
    lab.check("charges", charges, 1, hazards=[2], because=EXIT_SAVES_NO_FINISHED_SUBGRAPH)
    lab.check('remedy: charges under durability="sync"', lab.effects("charge", order=8), 1)


@scenario(
    "called_graph.py:both_ask",
    needs={"interrupt-ids", "durability"},
    headline=headlines.RIGHT_QUESTION,
    control=True,
)
def called_subgraph_keeps_its_answer_under_exit_durability(lab: Lab) -> None:
    """A called subgraph asks legal, and then its caller asks finance. Legal should not be asked again."""
    asked = {}
    with lab.process("app") as app:
        for mode in ("exit", "sync"):
            app.start({"order": 7}, thread=mode, durability=mode)
            asked[mode] = [answer_by_id(app, mode, each, durability=mode) for each in ("lawful", "funded")]
    again = EXIT_SAVES_NO_FINISHED_SUBGRAPH.when([["Finance?"], ["Legal?"]])
    lab.check("asked after each answer", asked["exit"], [["Finance?"], []], hazards=[again])
    lab.check('remedy: asked under durability="sync"', asked["sync"], [["Finance?"], []])


@scenario("called_graph.py:asks_then_stops", needs={"interrupt-ids"}, control=True)
def answer_outlives_a_breakpoint_in_a_called_subgraph(lab: Lab) -> None:
    """A node is answered and calls a subgraph that stops at a breakpoint. Continuing should not ask again."""

    def asked_on_continuing(app: Process, thread: str) -> list[str]:
        app.start({"order": 7}, thread=thread)
        answer_by_id(app, thread, "funded")
        return app.proceed(thread=thread).questions

    with lab.process("app") as app:
        asked = asked_on_continuing(app, "one node")
    lab.check("asked again", asked, [], hazards=[["Finance?"]], because=BREAKPOINT_DROPS_THE_ANSWER)
    before = lab.effects("charge")
    with lab.process("mended", graph="called_graph.py:asks_in_its_own_step_then_stops") as mended:
        seen = {"asked": asked_on_continuing(mended, "two nodes"), "charges": lab.effects("charge") - before}
    lab.check("remedy: asked in an earlier node", seen, {"asked": [], "charges": 1})


@scenario(
    "called_graph.py:two_steps_in_a_subgraph",
    needs={"interrupt-ids"},
    headline=headlines.RIGHT_QUESTION,
    control=True,
)
def continuing_leaves_a_subgraphs_next_question_open(lab: Lab) -> None:
    """A subgraph asks legal, and finance one step later. `invoke(None)` should not answer for finance."""
    with lab.process("app") as app:
        app.start({"order": 7}, thread="bare")
        lab.check("asked next", app.resume("lawful", thread="bare").questions, ["Finance?"])
        app.proceed(thread="bare")
        taken = app.state(thread="bare").values.get("finance")
        lab.check(
            "finance's answer", taken, None, hazards=["lawful"], because=BARE_ANSWER_STAYS_WITH_THE_PARENT
        )

        app.start({"order": 8}, thread="by id")
        answer_by_id(app, "by id", "lawful")
        lab.check(
            "remedy: still asked after an answer by id", app.proceed(thread="by id").questions, ["Finance?"]
        )
