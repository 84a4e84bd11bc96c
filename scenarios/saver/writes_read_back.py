"""What every saver owes the pending writes that hold a question, an answer or a finished branch."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from replayproof.story import Lab, Process, scenario

GRAPH = "counter_graph.py:graph"
TASK, OTHER_TASK = "00000000-0000-0000-0000-00000000000a", "00000000-0000-0000-0000-00000000000b"


def latest_checkpoint(lab: Lab, process: Process, title: Any = "") -> Any:
    process.start({"title": title, "until": 1})
    checkpoint = process.state().checkpoint
    lab.check("get_tuple finds the thread", checkpoint is not None, True)
    return checkpoint


def read(process: Process, checkpoint: Any, task: str = TASK, through: str = "get_tuple") -> Any:
    return process.call("pending_writes", checkpoint, task, through).value


@scenario(GRAPH)
def pending_writes_come_back_whole_and_in_order(lab: Lab) -> None:
    """One task writes a channel twelve times, as it does to send twelve tasks, and the save is retried."""
    writes = [("counted", [number]) for number in range(12)]
    with lab.step("writer") as writer:
        checkpoint = latest_checkpoint(lab, writer)
        writer.call("put_writes", checkpoint, TASK, writes)
        writer.call("put_writes", checkpoint, OTHER_TASK, writes[:1])
        writer.call("put_writes", checkpoint, OTHER_TASK, writes[:1])
    with lab.step("reader") as reader:
        lab.check("a task's pending writes are all kept, in order", read(reader, checkpoint), writes)
        lab.check("list returns pending writes too", read(reader, checkpoint, through="list"), writes)
        lab.check("a retried put_writes is stored once", read(reader, checkpoint, OTHER_TASK), writes[:1])
        if parent := reader.state().parent:
            lab.check("pending writes stay with their checkpoint", read(reader, parent), [])


@scenario(GRAPH)
def special_writes_are_replaced_and_block_nothing(lab: Lab) -> None:
    """A task fails, asks twice, is answered twice and finishes. WRITES_IDX_MAP gives each its own slot."""
    with lab.process("only") as process:
        checkpoint = latest_checkpoint(lab, process)
        for write in (
            ("__error__", "first error"),
            ("__interrupt__", "first question"),
            ("__resume__", ["first answer"]),
            ("__interrupt__", "second question"),
            ("__resume__", ["first answer", "second answer"]),
            ("title", "result"),
        ):
            process.call("put_writes", checkpoint, TASK, [write])
        stored = read(process, checkpoint) or []
    for name, channel, value in (
        ("a second question replaces the first", "__interrupt__", "second question"),
        ("a longer list of answers replaces the shorter", "__resume__", ["first answer", "second answer"]),
        ("a special write does not take the slot of the result", "title", "result"),
    ):
        lab.check(name, [each for written, each in stored if written == channel], [value])


@scenario(GRAPH)
def binary_and_long_values_come_back_unchanged(lab: Lab) -> None:
    """Every byte value, at a length beyond a 64 KiB column, in a checkpoint and in a pending write."""
    blob = bytes(range(256)) * 300
    with lab.step("writer") as writer:
        checkpoint = latest_checkpoint(lab, writer, blob)
        writer.call("put_writes", checkpoint, TASK, [("title", blob)])
    with lab.step("reader") as reader:
        saved = reader.state(checkpoint=checkpoint).values.get("title")
        lab.check("a long binary value in a checkpoint is unchanged", saved == blob, True)
        written = read(reader, checkpoint)
        lab.check("a long binary value in a pending write is unchanged", written == [("title", blob)], True)


@scenario(GRAPH)
def writes_saved_at_the_same_moment_are_all_kept(lab: Lab) -> None:
    """Three processes with four threads each save tasks under one checkpoint, with nothing to order them.

    A saver that reads a checkpoint's writes, adds its own and stores them all loses some nearly every time.
    """
    # One name, because the order of their requests is recorded and must not differ between runs.
    writers = [lab.process("writer") for _ in range(3 if lab.has("durable") else 1)]
    checkpoint = latest_checkpoint(lab, writers[0])
    found = [each.state().checkpoint == checkpoint for each in writers]
    if not lab.check("every process finds the checkpoint", all(found), True):
        return
    tasks = [str(uuid.UUID(int=number + 1)) for number in range(16 * len(writers))]

    def save(place: int) -> str | None:
        lanes = [tasks[place :: len(writers)][lane::4] for lane in range(4)]
        return (
            writers[place].call("put_writes_at_once", checkpoint, lanes, order="free", may_raise=True).raised
        )

    with ThreadPoolExecutor(len(writers)) as pool:
        raised = set(pool.map(save, range(len(writers)))) - {None}
    lab.check("what put_writes raises under contention", raised, set())
    kept = writers[0].call("titles_written", checkpoint).value
    lab.check("writes saved at the same moment are each kept once", kept == tasks, True)
