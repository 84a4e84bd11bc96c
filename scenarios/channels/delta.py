"""A `DeltaChannel` stores writes, not values, and rebuilds its value from them on every load."""

from replayproof.story import Harm, Hazard, Lab, Process, harms, scenario
from replayproof.story.hazards import CODE, ISSUES

FORK_REPLAYS_THE_OTHER_BRANCH = Hazard(
    harm=harms.FORK_TAKES_OTHER_WRITES,
    cause="A run's input and a step's output are stored as writes on the checkpoint before them. A fork "
    "from there replays those writes too, although they belong to the other branch.",
    remedy="Use an ordinary reducer for a channel of threads that get forked.",
    source=f"{ISSUES}/8443",
    documented=False,
)
REPLAYED_BY_TASK_ID = Hazard(
    harm=Harm("corrupted", "A DeltaChannel's parallel writes come back in another order"),
    cause="The saver replays a step's writes sorted by task id, a hash, not in the order they were applied.",
    remedy="Use an ordinary reducer where parallel nodes write and the order matters.",
    source=f"{ISSUES}/8382",
    documented=False,
)
EXIT_STORES_THE_DELTA_AGAIN = Hazard(
    harm=harms.EXIT_DOUBLES_A_WRITE,
    cause='Under durability="exit" a resumed run stores all writes to a DeltaChannel when it ends, also '
    "those of branches that had finished and were stored at the pause.",
    remedy='Use durability="sync" where a branch asks beside another.',
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)


def both(entry: str) -> dict[str, list[str]]:
    return {"delta": [entry], "plain": [entry]}


def can_be_loaded(lab: Lab, app: Process) -> bool:
    """A load walks from parent to parent, and never ends on a saver that ignores checkpoint_id."""
    return lab.check("get_tuple finds a checkpoint's parent", app.call("finds_the_parent").value, True)


@scenario("delta_graph.py:echo", needs={"delta-channel"}, tags={"releases"}, control=True)
def delta_fork_holds_nothing_of_the_other_branch(lab: Lab) -> None:
    """A thread's second message is replaced by forking. A reload should not bring the replaced one back."""
    with lab.process("app") as app:
        app.start(both("one"))
        if not can_be_loaded(lab, app):
            return
        app.start(both("two"))
        inputs = [state.checkpoint for state in app.history() if state.source == "input"]
        lab.check("input checkpoints", len(inputs), 2)
        returned = app.start(both("three"), checkpoint=inputs[0]).value
        reloaded = app.state().values
    want = ["one", "re: one", "three", "re: three"]
    leaked = ["one", "re: one", "two", "three", "re: three"]
    lab.check("the fork returns", returned, {"delta": want, "plain": want})
    lab.check(
        "reloaded", reloaded.get("delta"), want, hazards=[leaked], because=FORK_REPLAYS_THE_OTHER_BRANCH
    )
    lab.check("remedy: an ordinary reducer, reloaded", reloaded.get("plain"), want)


@scenario("delta_graph.py:ten_writers", needs={"delta-channel"}, tags={"releases"}, control=True)
def delta_writes_keep_their_order_on_reload(lab: Lab) -> None:
    """Ten parallel nodes append to a `DeltaChannel`. A reload should give the order that the run returned."""
    # A shuffle leaves ten writes in order once in 10! tries, and those of three threads once in 10^19.
    threads = ("first", "second", "third")
    with lab.process("app", thread=threads[0]) as app:
        returned = [app.start(both("0"), thread=thread).value["delta"] for thread in threads]
        if not can_be_loaded(lab, app):
            return
        reloaded = [app.state(thread=thread).values for thread in threads]
    deltas = [values.get("delta", []) for values in reloaded]
    lab.check("each write is there once", ["".join(sorted(log)) for log in deltas], ["0abcdefghij"] * 3)
    lab.check("same order", deltas == returned, True, hazards=[False], because=REPLAYED_BY_TASK_ID)
    lab.check(
        "remedy: same order in an ordinary reducer",
        [each.get("plain") for each in reloaded] == returned,
        True,
    )


@scenario("delta_graph.py:asks_after_five_steps", needs={"durable", "delta-channel"}, tags={"upgrade"})
def delta_channel_is_rebuilt_after_a_restart(lab: Lab) -> None:
    """A new process rebuilds a waiting thread's `DeltaChannel` from a snapshot and the writes after it."""
    with lab.process("starter") as starter:
        starter.start(both("0"))
    with lab.process("approver") as approver:
        if not can_be_loaded(lab, approver):
            return
        lab.check("while waiting", approver.state().values.get("delta"), list("0abcde"))
        approver.resume("f")
        lab.check("after the answer", approver.state().values.get("delta"), list("0abcdef"))


@scenario("delta_graph.py:work_beside_a_question", needs={"delta-channel"}, tags={"releases"}, control=True)
def delta_write_is_stored_once_under_exit_durability(lab: Lab) -> None:
    """One branch writes to a `DeltaChannel` while its sibling asks. A reload should hold that write once."""
    reloaded = {}
    with lab.process("app", thread="sync") as app:
        for mode in ("sync", "exit"):
            app.start(both("0"), thread=mode, durability=mode)
            if mode == "sync" and not can_be_loaded(lab, app):
                return
            app.resume("b", thread=mode, durability=mode)
            reloaded[mode] = "".join(sorted(app.state(thread=mode).values.get("delta", [])))
    lab.check("reloaded", reloaded["exit"], "0ab", hazards=["0aab"], because=EXIT_STORES_THE_DELTA_AGAIN)
    lab.check('remedy: reloaded under durability="sync"', reloaded["sync"], "0ab")
