"""What a finished branch has stored, while its sibling goes on asking."""

from typing import Any

from replayproof.story import Harm, Hazard, Lab, Process, harms, scenario
from replayproof.story.hazards import ANSWER_BY_ID_IS_FORGOTTEN, CODE

EXIT_SAVES_LOADED_WRITES_AGAIN = Hazard(
    harm=harms.EXIT_DOUBLES_A_WRITE,
    cause='Under durability="exit" every pause saves the writes that were loaded with the checkpoint again. '
    "They land at other positions, so a reducer applies them twice.",
    remedy='Use durability="sync" where parallel branches ask.',
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)
LAST_ANSWER_IS_NOT_STORED = Hazard(
    harm=Harm("lost", "A subgraph's branch loses its last answer, and asks for it again"),
    cause="The SQL savers replace a task's stored answers only if they come alone. A finishing task sends "
    "its last answer with its output, so that one is ignored, and is missed if the task runs again.",
    remedy="Let a branch that finishes before its siblings ask only one question.",
    source=f"{CODE}/checkpoint-sqlite/langgraph/checkpoint/sqlite/__init__.py",
    documented=False,
)


def answer(app: Process, thread: str, *questions: str, **options: Any) -> list[str]:
    """Returns what is asked next."""
    asked = app.state(thread=thread).interrupts
    answers = {each.id: "yes" for each in asked if each.value in questions}
    return sorted(app.resume(answers, thread=thread, **options).questions)


@scenario("ledger_graph.py:graph", needs={"interrupt-ids", "durability"}, tags={"releases"}, control=True)
def finished_branch_is_booked_once_under_exit_durability(lab: Lab) -> None:
    """One branch books an entry. Its sibling pauses twice more, which should not book it again."""
    entries = {}
    with lab.process("app") as app:
        for mode in ("exit", "sync"):
            app.start({"entries": []}, thread=mode, durability=mode)
            for question in ("Book?", "Legal?", "Finance?"):
                answer(app, mode, question, durability=mode)
            entries[mode] = app.state(thread=mode).values.get("entries")
    want = ["yes to book", "yes and yes"]
    doubled = EXIT_SAVES_LOADED_WRITES_AGAIN.when(["yes to book", *want])
    lab.check("entries", entries["exit"], want, hazards=[doubled])
    lab.check('remedy: entries under durability="sync"', entries["sync"], want)


@scenario("ledger_graph.py:two_questions_in_a_node", needs={"interrupt-ids", "built-in"}, tags={"releases"})
def finished_branch_of_a_subgraph_keeps_its_answers(lab: Lab) -> None:
    """In a subgraph one branch has both its answers while its sibling asks on. It should not ask again."""

    def answer_two_rounds(app: Process, thread: str) -> list[str]:
        app.start({"entries": []}, thread=thread)
        answer(app, thread, "A?", "Legal?", "Book?")
        return answer(app, thread, "B?", "Finance?")

    with lab.process("app") as app:
        stuck = ANSWER_BY_ID_IS_FORGOTTEN.when(["B?", "Finance?"])
        if not lab.check("asked after two rounds", answer_two_rounds(app, "two"), ["C?"], hazards=[stuck]):
            return
        asked = answer(app, "two", "C?")
    known = [] if lab.has("store:memory") else [["Finance?"]]
    lab.check("asked at the end", asked, [], hazards=known, because=LAST_ANSWER_IS_NOT_STORED)
    with lab.process("mended", graph="ledger_graph.py:one_question_in_a_node") as mended:
        answer_two_rounds(mended, "one")
        lab.check("remedy: the branch asks once", answer(mended, "one", "C?"), [])
