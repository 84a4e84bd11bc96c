"""The server is stopped, killed or deployed anew, or its client goes away."""

from typing import Any

from orders import (
    AS_APPROVED,
    GRAPH,
    ON_SERVERS,
    OUTCOME,
    PAYMENT,
    WITH_A_KEY,
    asked,
    outcome,
    outcome_with_keys,
    shop,
)

from replayproof.story import Harm, Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import DOCS, ISSUES

AEGRA = "https://github.com/aegra/aegra"
PAID_TWICE, UNAPPROVED = [[100, 100], "waits"], [[100, 9000], "finished"]
STALLED, GONE = [[100], "stalled"], [[100], "gone"]

KEPT_IN_MEMORY = Hazard(
    harm=Harm("lost", "A killed development server forgets its latest threads"),
    cause="`langgraph dev` keeps checkpoints in memory, and writes them out only as it stops cleanly.",
    remedy="Stop it with SIGTERM. With its default storage, nothing within it keeps a thread across a kill.",
    source=f"{ISSUES}/8298",
    documented=False,
)
RUN_IS_RETRIED = Hazard(
    harm=harms.REPEATED_UNRECORDED,
    cause="The server starts an unfinished run again, from a checkpoint that is older than the payment.",
    remedy="Give the payment an idempotency key made from the state.",
    source=f"{DOCS}/durable-execution",
    documented=True,
)
ANSWER_IS_SENT_AGAIN = Hazard(
    harm=Harm("unapproved", "A server's crash recovery approves a question that nobody saw"),
    cause="The retried run carries its Command(resume=...) again. The first question has been answered, so "
    "the next one takes it.",
    remedy="Answer by id: Command(resume={id: answer}).",
    source=AEGRA,
    documented=False,
)
_STALL = Harm("stuck", "A run that was cut short is never continued, and its thread shows no question")
_CONTINUE = (
    "Continue the thread with a run that has no input; on AG-UI, send the answer again by id. That may "
    "repeat the payment, so give it an idempotency key."
)
NOBODY_CONTINUES = Hazard(
    harm=_STALL,
    cause="The run lived in the process that ended, and the next process does not look for unfinished runs.",
    remedy=_CONTINUE,
    source=f"{DOCS}/durable-execution",
    documented=False,
)
DEAD_RUN_STAYS_RUNNING = Hazard(
    harm=Harm("stuck", "After a kill, a thread stays busy for good and refuses every answer"),
    cause="Without Redis, Aegra has no crash recovery, as it warns when it starts. The dead run stays "
    "`running`, which keeps its thread busy even after another run has reached the next question.",
    remedy="Cancel the dead run, and then start one with no input. That may repeat the payment, so give it "
    "an idempotency key.",
    source=AEGRA,
    documented=True,
)
STREAM_OWNS_THE_RUN = Hazard(
    harm=_STALL,
    cause="The server cancels a run when the client of its stream disconnects.",
    remedy=f'On Aegra, send on_disconnect="continue". Elsewhere: {_CONTINUE}',
    source=AEGRA,
    documented=False,
)
NODE_IS_GONE = Hazard(
    harm=harms.NODE_IS_RENAMED,
    cause="The checkpoint waits at a node that the graph no longer has, so no task takes the answer.",
    remedy="Keep the node under its old name too, until no thread waits there.",
    source=f"{DOCS}/backward-compatibility",
    documented=False,
)
THREAD_IS_MARKED_IDLE = Hazard(
    harm=Harm("stuck", "After a bad deploy is rolled back, a thread waits and cannot be answered"),
    cause="The run that found nothing to do has left the thread `idle`, and Aegra takes an answer only for "
    "one that is `interrupted`.",
    remedy="Start a run with no input, which asks the question again.",
    source=AEGRA,
    documented=False,
)


def after_a_kill(lab: Lab) -> list[Any]:
    if lab.has("store:langgraph-dev"):
        return [KEPT_IN_MEMORY.when(GONE)]
    return [(DEAD_RUN_STAYS_RUNNING if lab.has("store:aegra") else NOBODY_CONTINUES).when(STALLED)]


def prove_the_remedy(lab: Lab, thread: Any, question: Any, *, has_a_dead_run: bool = False) -> None:
    if outcome(thread) == PAID_TWICE:
        lab.check(WITH_A_KEY, outcome_with_keys(thread), AS_APPROVED)
    if thread.status != "stalled":
        return
    if lab.has("store:ag-ui"):  # It has no request that only continues.
        how = "answer again by id"
        thread.answer(question, True, by_id=True)
    else:
        how = (
            "cancel the dead run, start one with no input" if has_a_dead_run else "start a run with no input"
        )
        thread.proceed()
    # A question in the checkpoint proves nothing until the server takes its answer.
    for next_question in thread.questions:
        thread.answer(next_question, False, by_id=True)
    lab.check(f"remedy: {how}, and use a key", outcome_with_keys(thread), [[100], "finished"])


@scenario(GRAPH, needs={"server"}, headline=headlines.SURVIVES, **ON_SERVERS)
def served_wait_survives_sigterm(lab: Lab) -> None:
    """The server gets SIGTERM while a question is open, and its next process gets the answer."""
    with shop(lab) as thread:
        question = asked(thread)
        thread.stop_the_server()
        thread.answer(question, True)
        lab.check(OUTCOME, outcome(thread), AS_APPROVED)


@scenario(GRAPH, needs={"server"}, headline=headlines.SURVIVES, **ON_SERVERS)
def served_wait_survives_sigkill(lab: Lab) -> None:
    """The server is killed while a question is open, and its next process gets the answer."""
    with shop(lab) as thread:
        question = asked(thread)
        thread.kill_the_server()
        thread.answer(question, True)
        known = [KEPT_IN_MEMORY.when([[], "gone"])] if lab.has("store:langgraph-dev") else []
        if not lab.check(OUTCOME, outcome(thread), AS_APPROVED, hazards=known):
            other = thread.second_thread()
            question = asked(other)
            other.stop_the_server()
            other.answer(question, True)
            lab.check("remedy: stop with SIGTERM", outcome(other), AS_APPROVED)


@scenario(GRAPH, needs={"server"}, headline=headlines.CONTINUES, **ON_SERVERS)
def server_killed_after_the_payment_pays_once(lab: Lab) -> None:
    """The deposit is approved and paid, and the server is killed before it has saved that."""
    with shop(lab) as thread:
        question = asked(thread)
        thread.answer(question, True, meets=("kill", PAYMENT))
        thread.look()
        known = [RUN_IS_RETRIED.when(PAID_TWICE)] if lab.has("store:aegra-redis") else after_a_kill(lab)
        lab.check(OUTCOME, outcome(thread), AS_APPROVED, hazards=known)
        prove_the_remedy(lab, thread, question, has_a_dead_run=lab.has("store:aegra"))


@scenario(GRAPH, needs={"server"}, headline=headlines.CONTINUES, **ON_SERVERS)
def server_killed_before_the_next_question_asks_it(lab: Lab) -> None:
    """The deposit is paid and saved. The server is killed on entering the node that asks about 9000."""
    with shop(lab) as thread:
        question = asked(thread)
        thread.answer(question, True, meets=("kill", "node:ask_rest"))
        thread.look()
        known = [ANSWER_IS_SENT_AGAIN.when(UNAPPROVED)] if lab.has("store:aegra-redis") else after_a_kill(lab)
        lab.check(OUTCOME, outcome(thread), AS_APPROVED, hazards=known)
        prove_the_remedy(lab, thread, question, has_a_dead_run=lab.has("store:aegra"))
        if outcome(thread) == UNAPPROVED:
            other = thread.second_thread()
            other.answer(asked(other), True, by_id=True, meets=("kill", "node:ask_rest"))
            other.look()
            lab.check("remedy: answer by id", outcome(other), AS_APPROVED)


@scenario(GRAPH, needs={"server"}, headline="Stopped mid-run, it finishes its work once", **ON_SERVERS)
def server_stopped_during_the_payment_pays_once(lab: Lab) -> None:
    """The server gets SIGTERM while the payment's call is under way, as in a deploy."""
    with shop(lab) as thread:
        question = asked(thread)
        thread.answer(question, True, meets=("stop", PAYMENT))
        thread.look()
        known = [RUN_IS_RETRIED.when(PAID_TWICE)] if lab.has("store:langgraph-dev") else []
        known += [NOBODY_CONTINUES.when(STALLED)] if lab.has("store:aegra") else []
        lab.check(OUTCOME, outcome(thread), AS_APPROVED, hazards=known)
        prove_the_remedy(lab, thread, question)


@scenario(GRAPH, needs={"server"}, headline="A run goes on when its client disconnects", **ON_SERVERS)
def run_goes_on_when_its_client_disconnects(lab: Lab) -> None:
    """The reviewer approves, and closes the tab while the payment's call is under way."""
    with shop(lab) as thread:
        question = asked(thread)
        thread.answer(question, True, meets=("drop", PAYMENT))
        known = [] if lab.has("store:langgraph-dev") else [STREAM_OWNS_THE_RUN.when(STALLED)]
        if lab.check(OUTCOME, outcome(thread), AS_APPROVED, hazards=known):
            return
        if not lab.store.startswith("aegra"):
            prove_the_remedy(lab, thread, question)
            return
    with shop(lab, run={"on_disconnect": "continue"}) as thread:
        thread.answer(asked(thread), True, meets=("drop", PAYMENT))
        lab.check('remedy: send on_disconnect="continue"', outcome(thread), AS_APPROVED)


@scenario(GRAPH, needs={"server"}, headline=headlines.RENAMED, **ON_SERVERS)
def served_wait_survives_a_renamed_node(lab: Lab) -> None:
    """A deploy renames the node that waits, and the approval arrives. The next deploy puts the node back."""
    with shop(lab) as thread:
        other = thread.second_thread()
        question, others_question = asked(thread), asked(other)
        thread.deploy(FIRST_NODES="review")
        thread.answer(question, True, by_id=True)
        lab.check(OUTCOME, outcome(thread), AS_APPROVED, hazards=[NODE_IS_GONE.when([[], "finished"])])
        thread.deploy(FIRST_NODES="review ask_deposit")
        other.answer(others_question, True, by_id=True)
        lab.check("remedy: keep the old node's name too", outcome(other), AS_APPROVED)
        thread.answer(question, True, by_id=True)
        known = [THREAD_IS_MARKED_IDLE.when([[], "waits"])] if lab.store.startswith("aegra") else []
        if not lab.check("once the node is back", outcome(thread), AS_APPROVED, hazards=known):
            thread.proceed()
            thread.answer(question, True, by_id=True)
            lab.check("remedy: start a run with no input, then answer", outcome(thread), AS_APPROVED)
