"""Several processes on one store at once, ordered by holds."""

from replayproof.story import Harm, Hazard, Lab, Process, harms, scenario
from replayproof.story.hazards import CODE, DOCS

INPUT: dict[str, list[str]] = {"log": []}
PAID = {"log": ["approve", "pay"]}
DECLINED = {"log": ["reject", "decline"]}
LOADED = "after:get_tuple"

_CLAIM = (
    "Before resuming, claim the waiting checkpoint under a unique key, as the scenario "
    "claim_makes_two_reviewers_pay_once does."
)
NO_LOCK = Hazard(
    harm=Harm("repeated", "Two reviewers who answer at once are both acted on"),
    cause="LangGraph takes no lock on a thread. Each process that loaded the waiting checkpoint runs on "
    "from it, and the state shows only the branch that was saved last.",
    remedy=_CLAIM,
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)
LATE_ANSWER_IS_DROPPED = Hazard(
    harm=harms.NOTHING_WAITS,
    cause="Resuming a finished thread is not an error: the answer is dropped and the final state returned.",
    remedy=_CLAIM,
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)
CLAIM_OUTLIVES_ITS_CLAIMER = Hazard(
    harm=Harm("stuck", "A kill after the claim leaves a thread that nobody may continue"),
    cause="The claim is saved and the run is not finished. The guard turns every later answer away, and "
    "nothing continues the thread.",
    remedy="Store the decision with the claim. Once the claimer is known to be dead, call invoke(None), and "
    "send the stored decision if the question comes back.",
    source=f"{DOCS}/durable-execution",
    documented=False,
)
CLAIMER_DIES = {
    "before its answer is saved": (f"{LOADED}#2", "already decided"),
    "after its answer is saved": ("after:put_writes:__resume__", "already decided"),
    "before paying": ("before:effect:pay", "nothing waits"),
}
"""Where it is killed, and what the guard then tells the next reviewer."""


def two_reviewers(lab: Lab) -> tuple[Process, Process]:
    first = lab.process("first reviewer", thread="refund")
    first.start(INPUT)
    return first, lab.process("second reviewer", thread="refund")


def both_load_then_answer(lab: Lab, second_answer: str) -> Process:
    first, second = two_reviewers(lab)
    first_loaded = first.resume("approve", hold_at=LOADED)
    # Another saver may notice the conflict and refuse, which is no fault.
    second_loaded = second.resume(second_answer, hold_at=LOADED, may_raise=not lab.has("built-in"))
    lab.check("the first reviewer's result", first_loaded.release().value, PAID)
    second_loaded.release()
    return first


@scenario("refund_graph.py:graph", needs={"durable"}, headline="Two reviewers at once pay once")
def two_approvals_at_once_pay_twice(lab: Lab) -> None:
    """Both reviewers load the waiting thread, and both approve. Neither gets an error."""
    viewer = both_load_then_answer(lab, "approve")
    lab.check("payments", lab.effects("pay"), 1, hazards=[2], because=NO_LOCK)
    lab.check("state", viewer.state().values, PAID)


@scenario("refund_graph.py:graph", needs={"durable"}, headline="Two reviewers at once pay once")
def approval_and_rejection_at_once_both_act(lab: Lab) -> None:
    """Both reviewers load the waiting thread. One approves and finishes; then the other rejects."""
    viewer = both_load_then_answer(lab, "reject")
    actions = [effect.name for effect in lab.effect_log()]
    lab.check("actions", actions, ["pay"], hazards=[["pay", "decline"]], because=NO_LOCK)
    known = [DECLINED] if "decline" in actions else []
    lab.check("state", viewer.state().values, PAID, hazards=known, because=NO_LOCK)


@scenario("refund_graph.py:graph", needs={"durable"})
def late_reviewer_is_silently_ignored(lab: Lab) -> None:
    """The second reviewer saw the question, but answers only after the first has finished."""
    first, second = two_reviewers(lab)
    lab.check("the second reviewer sees", second.state().questions, ["Refund order 7?"])
    first.resume("approve")
    lab.check("state that the other open process reads, not a cached one", second.state().values, PAID)
    late = second.resume("reject", may_raise=True)
    told = "an error" if late.error else late.value
    lab.check("the late reviewer gets", told, "an error", hazards=[PAID], because=LATE_ANSWER_IS_DROPPED)
    lab.check("actions", [effect.name for effect in lab.effect_log()], ["pay"])
    guarded = second.call("resume_once", "refund", lab.has("postgres"), "reject").value
    lab.check("remedy: with the guard, the late reviewer gets", guarded, "nothing waits")


@scenario("refund_graph.py:graph", needs={"durable"}, headline="With a claim, two reviewers pay once")
def claim_makes_two_reviewers_pay_once(lab: Lab) -> None:
    """Both reviewers see the question, and each claims it under a unique key before resuming.

    The second claims while the first is about to pay. The key is in PostgreSQL there, and else in SQLite.
    """
    first, second = lab.process("first reviewer"), lab.process("second reviewer")
    for answer in ("approve", "reject"):
        thread = f"approve and {answer}"
        first.start(INPUT, thread=thread)
        decide = ("resume_once", thread, lab.has("postgres"))
        second_looked = second.call(*decide, answer, hold_at=LOADED)
        about_to_pay = first.call(*decide, "approve", hold_at="before:effect:pay")
        told = [second_looked.release().value, about_to_pay.release().value]
        lab.check(f"{thread}: the reviewers are told", told, ["already decided", "resumed"])
        lab.check(f"{thread}: state", second.state(thread=thread).values, PAID)
    lab.check("actions, on the two threads", [effect.name for effect in lab.effect_log()], ["pay", "pay"])


@scenario(
    "refund_graph.py:graph",
    needs={"durable"},
    parameters={"killed": list(CLAIMER_DIES)},
    headline="With a claim, two reviewers pay once",
)
def refund_is_paid_although_its_claimer_dies(lab: Lab, killed: str) -> None:
    """A reviewer claims the question and approves, and their process is killed. Another reviewer tries."""
    (point, told), in_postgres = CLAIMER_DIES[killed], lab.has("postgres")
    claimer, second = two_reviewers(lab)
    claimer.call("resume_once", "refund", in_postgres, "approve", hold_at=point).kill()
    lab.check("the guard says", second.call("resume_once", "refund", in_postgres, "reject").value, told)
    lab.check("payments", lab.effects("pay"), 1, hazards=[0], because=CLAIM_OUTLIVES_ITS_CLAIMER)
    second.call("finish_for_a_dead_claimer", "refund", in_postgres)
    seen = [second.state().values, [effect.name for effect in lab.effect_log()]]
    lab.check("remedy: state and actions, with the stored decision", seen, [PAID, ["pay"]])


@scenario("refund_graph.py:graph", needs={"durable"})
def eight_processes_share_a_store(lab: Lab) -> None:
    """Eight processes, each on its own thread, take turns between saves. None loses anything."""
    workers = [lab.process(f"worker {number}", thread=f"order-{number}") for number in range(8)]
    for started in [worker.start({"log": [worker.name]}, hold_at="after:put:0") for worker in workers]:
        started.release()
    for resumed in [worker.resume("approve", hold_at="after:put_writes:review") for worker in workers]:
        resumed.release()
    seen = [workers[0].state(thread=f"order-{number}").values for number in range(8)]
    lab.check("threads", seen, [{"log": [worker.name, "approve", "pay"]} for worker in workers])
    lab.check("payments", lab.effects("pay"), 8)
