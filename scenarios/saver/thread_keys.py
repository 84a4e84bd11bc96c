"""A thread id is an exact key: no pattern, prefix, path or number."""

from replayproof.story import Lab, headlines, scenario
from replayproof.story.observations import Checkpoint

ROOT = {"checkpoint_ns": ""}
LOOK_ALIKES = {
    "case": ["Ticket", "ticket"],
    "a suffix": ["order-1", "order-10"],
    "a wildcard": ["a_c", "a%c", "a*c", "a.c", "abc"],
    "a separator": ["user", "user:7", "user/7", "user|7"],
    "how a number is written": ["7", "007", "7.0"],
    "their 120th character": ["x" * 119 + "a", "x" * 119 + "b"],
}
DELETED_AND_SPARED = {
    "a separator": (["user:7", "user/7", "user|7", "user#7"], ["user"]),
    "a longer neighbour": (["shop"], ["shop:7", "shop/7", "shop|7", "shop#7"]),
    "a wildcard": (["a*c", "a?c", "a%c", "a_c", "a.c"], ["abc"]),
    "brackets or a backslash": (["t[1]", "t{2}", "t\\3"], ["t1", "t3", "tt"]),
    "a capital": (["Ticket"], ["ticket"]),
}


@scenario("counter_graph.py:graph", headline=headlines.APART)
def look_alike_thread_ids_are_kept_apart(lab: Lab) -> None:
    """Ids that a LIKE, a key prefix, a numeric column or a short one would confuse."""
    with lab.process("only") as process:
        for difference, threads in LOOK_ALIKES.items():
            for thread in threads:
                process.start({"title": thread, "until": 1}, thread=thread)
            seen = [[state.values.get("title") for state in process.history(thread=each)] for each in threads]
            own = [[thread, thread, None] for thread in threads]
            lab.check(f"thread ids that differ by {difference} stay apart", seen, own)


@scenario("counter_graph.py:nested", needs={"delete-thread"})
def delete_thread_removes_all_of_one_thread(lab: Lab) -> None:
    """Its subgraphs' checkpoints and its pending writes go too. A thread with a longer id stays."""
    with lab.process("only", thread="order-1") as process:
        process.start({"title": "stays"}, thread="order-10")
        process.start({"title": "goes"})
        waiting = [task.state for task in process.state(subgraphs=True).tasks]
        inner = [state.checkpoint for state in waiting if state and state.checkpoint]
        if not lab.check("subgraphs that wait", len(inner), 1):
            return
        left = process.call("left_after_deletion", inner[0]).value or {}
        lab.check("what delete_thread leaves", [name for name, found in left.items() if found], [])
        lab.check("delete_thread spares the other thread", process.state(thread="order-10").next, ["review"])


@scenario("counter_graph.py:graph", needs={"delete-thread"})
def delete_thread_takes_its_id_literally(lab: Lab) -> None:
    """Ids that a key pattern or a split would misread are deleted whole, and their look-alikes stay."""
    with lab.process("only") as process:

        def found(thread: str, checkpoint: Checkpoint | None) -> list[bool]:
            """As the thread's latest checkpoint, and by its own id."""
            steps = (process.call("step_of", thread, each or ROOT).value for each in (ROOT, checkpoint))
            return [step is not None for step in steps]

        for kind, (deleted, spared) in DELETED_AND_SPARED.items():
            for thread in deleted + spared:
                process.start({"until": 1}, thread=thread)
            saved = {thread: process.state(thread=thread).checkpoint for thread in deleted + spared}
            for thread in deleted:
                process.call("delete", thread)
            left = [thread for thread in deleted if any(found(thread, saved[thread]))]
            lost = [thread for thread in spared if not all(found(thread, saved[thread]))]
            lab.check(f"still readable after deleting an id with {kind}", left, [])
            lab.check(f"other threads lost by deleting an id with {kind}", lost, [])
