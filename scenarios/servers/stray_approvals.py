"""An approval reaches the server twice, or late."""

from orders import (
    AS_APPROVED,
    GRAPH,
    ON_SERVERS,
    OUTCOME,
    WITH_A_KEY,
    asked,
    outcome,
    outcome_with_keys,
    shop,
)

from replayproof.story import Harm, Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import CODE, DOCS

UNAPPROVED = [[100, 9000], "finished"]
DEARER_ORDER = {"number": 2, "deposit": 5000}

BARE_ANSWER_FITS_ANY_QUESTION = Hazard(
    harm=harms.ANSWER_GOES_ASTRAY,
    cause="An answer without an id goes to whichever question is open when it arrives.",
    remedy="Send the id of the question that the reviewer saw. On AG-UI, send {id: answer} as "
    "forwardedProps.command.resume.",
    source=f"{DOCS}/interrupts",
    documented=False,
)
INTERRUPT_ID_IS_DROPPED = Hazard(
    harm=Harm("unapproved", "AG-UI gives an answer to another question than its interruptId names"),
    cause="ag-ui-langgraph passes a single resume entry on as a bare answer, without its interruptId.",
    remedy="Send {id: answer} as forwardedProps.command.resume.",
    source="https://github.com/ag-ui-protocol/ag-ui",
    documented=False,
)
REPLICAS_SHARE_NO_LOCK = Hazard(
    harm=Harm("repeated", "Two replicas of a server both act on an answer"),
    cause="Neither the server nor LangGraph locks the thread, so each replica runs on from the waiting "
    "checkpoint. The question's id does not help, since it is open for both.",
    remedy="Give the payment an idempotency key made from the state.",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)


@scenario(GRAPH, needs={"server", "replicas"}, headline="Two reviewers at once pay once", **ON_SERVERS)
def two_replicas_pay_once(lab: Lab) -> None:
    """Two replicas on one database each take an approval by id, and load the waiting thread."""
    with shop(lab) as thread:
        thread.race(asked(thread), True, by_id=True, loaded_at="node:ask_deposit")
        known = [REPLICAS_SHARE_NO_LOCK.when([[100, 100], "waits"])]
        if not lab.check(OUTCOME, outcome(thread), AS_APPROVED, hazards=known):
            lab.check(WITH_A_KEY, outcome_with_keys(thread), AS_APPROVED)


@scenario(GRAPH, needs={"server"}, headline=headlines.RIGHT_QUESTION, **ON_SERVERS)
def repeated_approval_leaves_the_next_question_open(lab: Lab) -> None:
    """The deposit's approval arrives again, with no id, when the question about 9000 is open."""
    with shop(lab) as bare:
        by_id = bare.second_thread()
        for thread in (bare, by_id):
            question = asked(thread)
            thread.answer(question, True, by_id=thread is by_id)
            thread.answer(question, True, by_id=thread is by_id)
        lab.check(
            OUTCOME, outcome(bare), AS_APPROVED, hazards=[BARE_ANSWER_FITS_ANY_QUESTION.when(UNAPPROVED)]
        )
        lab.check("remedy: answer by id", outcome(by_id), AS_APPROVED)


@scenario(GRAPH, needs={"server", "store:ag-ui"}, headline=headlines.RIGHT_QUESTION, **ON_SERVERS)
def ag_ui_answer_reaches_only_its_interrupt_id(lab: Lab) -> None:
    """The deposit's approval arrives again as a `resume` entry, with the first question's interruptId."""
    with shop(lab, by_id=True) as thread:
        question = asked(thread)
        thread.answer(question, True)
        thread.answer(question, True)
        lab.check(OUTCOME, outcome(thread), AS_APPROVED, hazards=[INTERRUPT_ID_IS_DROPPED.when(UNAPPROVED)])
    with shop(lab) as thread:
        question = asked(thread)
        thread.answer(question, True, by_id=True)
        thread.answer(question, True, by_id=True)
        lab.check("remedy: answer by id", outcome(thread), AS_APPROVED)


@scenario(GRAPH, needs={"server"}, headline=headlines.RIGHT_QUESTION, **ON_SERVERS)
def old_approval_does_not_pay_a_new_order(lab: Lab) -> None:
    """A message with a dearer order arrives over the open question. Then the old one is approved."""
    with shop(lab) as bare:
        by_id = bare.second_thread()
        for thread in (bare, by_id):
            question = asked(thread)
            thread.start(DEARER_ORDER)
            # A server may keep the old question or ask a new one. Only the old one has been approved.
            want = AS_APPROVED if [asks.id for asks in thread.questions] == [question.id] else [[], "waits"]
            thread.answer(question, True, by_id=thread is by_id)
            if thread is by_id:
                lab.check("remedy: answer by id", outcome(thread), want)
            else:
                known = [BARE_ANSWER_FITS_ANY_QUESTION.when([[5000], "waits"])]
                lab.check(OUTCOME, outcome(thread), want, hazards=known)
