"""A job waits for approval. Each phase is a process, and the whole trace is checked after each."""

from replayproof.story import Harm, Hazard, Lab, Process, headlines, scenario
from replayproof.story.hazards import DOCS, NODE_RESTARTS

JOB = {"job": "export"}
WAITING = {**JOB, "approved": False, "completed": False}
DONE = {**JOB, "approved": True, "completed": True}
ASKED = {"prepare": 1, "approval node": 1, "complete": 0}
COMPLETED = {"prepare": 1, "approval node": 2, "complete": 1}

LIVES_IN_THE_PROCESS = Hazard(
    harm=Harm("lost", "A restart loses every waiting run of a store in memory"),
    cause="This store lives in the memory of one process, and goes when the process does.",
    remedy="Use SQLite on a file, or PostgreSQL.",
    source=f"{DOCS}/persistence",
    documented=True,
)


def counts(lab: Lab) -> dict[str, int]:
    return {
        "prepare": lab.effects("prepare"),
        "approval node": lab.runs("approval"),
        "complete": lab.effects("complete"),
    }


def trace(lab: Lab, process: Process, values: object, pending: list[str], so_far: dict[str, int]) -> int:
    state = process.state()
    lab.check(f"{process.name}: state", state.values, values)
    lab.check(f"{process.name}: pending node", state.next, pending)
    lab.check(f"{process.name}: question", state.questions, ["Run export?"] if pending else [])
    lab.check(f"{process.name}: counts", counts(lab), so_far)
    return process.pid


def start(lab: Lab) -> int:
    with lab.process("start") as process:
        process.start(JOB)
        return trace(lab, process, WAITING, ["approval"], ASKED)


def inspect(lab: Lab) -> int:
    with lab.process("inspect") as process:
        return trace(lab, process, WAITING, ["approval"], ASKED)


def approve(lab: Lab) -> int:
    with lab.process("approve") as process:
        process.resume(True)
        return trace(lab, process, DONE, [], COMPLETED)


def wait_is_lost_with_its_process(lab: Lab) -> None:
    first = start(lab)
    with lab.process("inspect") as process:
        state = process.state()
        lab.check("inspect: state", state.values, WAITING, hazards=[{}], because=LIVES_IN_THE_PROCESS)
        lab.check(
            "inspect: pending node", state.next, ["approval"], hazards=[[]], because=LIVES_IN_THE_PROCESS
        )
        lab.check("inspect: counts", counts(lab), ASKED)
    lab.check("distinct processes", len({first, process.pid}), 2)

    lab.reset()
    with lab.process("start and approve") as process:
        process.start(JOB)
        process.resume(True)
        trace(lab, process, DONE, [], COMPLETED)


@scenario(
    "job_graph.py:graph", needs={"durable"}, tags={"core"}, strict_msgpack=True, headline=headlines.SURVIVES
)
def wait_survives_a_restart(lab: Lab) -> None:
    """One process starts a job, a second finds it waiting and runs nothing, and a third approves it."""
    lab.check("distinct processes", len({start(lab), inspect(lab), approve(lab)}), 3)


@scenario(
    "job_graph.py:graph",
    needs={"store:memory"},
    tags={"core"},
    strict_msgpack=True,
    headline=headlines.SURVIVES,
)
def in_memory_saver_forgets_the_wait(lab: Lab) -> None:
    """With InMemorySaver a new process finds nothing pending. Within one process the job resumes."""
    wait_is_lost_with_its_process(lab)


@scenario(
    "job_graph.py:graph",
    needs={"store:sqlite-memory"},
    tags={"core"},
    strict_msgpack=True,
    headline=headlines.SURVIVES,
)
def sqlite_in_memory_forgets_the_wait(lab: Lab) -> None:
    """SqliteSaver on ":memory:" is no more durable than InMemorySaver. The same saver on a file is."""
    wait_is_lost_with_its_process(lab)

    lab.reset()
    with lab.process("start on a file", store_options={"path": "jobs.sqlite"}) as process:
        process.start(JOB)
    with lab.process("inspect the file", store_options={"path": "jobs.sqlite"}) as process:
        trace(lab, process, WAITING, ["approval"], ASKED)


@scenario("job_graph.py:graph", needs={"durable"}, tags={"core"}, strict_msgpack=True)
def wrong_thread_finds_nothing(lab: Lab) -> None:
    """Another thread id finds no job and runs nothing, while the original thread still waits."""
    first = start(lab)
    with lab.process("wrong thread", thread="another-thread") as process:
        second = trace(lab, process, {}, [], ASKED)
    lab.check("distinct processes", len({first, second, inspect(lab)}), 3)


@scenario(
    "job_graph.py:notifies_in_approval",
    needs={"durable"},
    tags={"core"},
    strict_msgpack=True,
    headline=headlines.ACTS_ONCE,
)
def effect_before_interrupt_fires_twice(lab: Lab) -> None:
    """The approval node notifies and then asks. Resuming runs the node from the top, so it notifies again."""
    pids = {start(lab), inspect(lab)}
    lab.check("notifications while waiting", lab.effects("notify"), 1)
    lab.check("distinct processes", len(pids | {approve(lab)}), 3)
    lab.check("notifications", lab.effects("notify"), 1, hazards=[2], because=NODE_RESTARTS)


@scenario(
    "job_graph.py:notifies_in_prepare",
    needs={"durable"},
    tags={"core"},
    strict_msgpack=True,
    headline=headlines.ACTS_ONCE,
)
def effect_in_an_earlier_node_fires_once(lab: Lab) -> None:
    """Moved to the node before, the notification fires once, although the approval node still runs twice."""
    lab.check("distinct processes", len({start(lab), inspect(lab), approve(lab)}), 3)
    lab.check("notifications", lab.effects("notify"), 1)


@scenario("job_graph.py:notifies_through_ledger", needs={"durable"}, tags={"core"}, strict_msgpack=True)
def unique_key_ledger_admits_one_effect(lab: Lab) -> None:
    """The approval node tries to notify twice, and a ledger with a unique key admits one attempt."""
    lab.check("distinct processes", len({start(lab), inspect(lab), approve(lab)}), 3)
    lab.check("attempts", lab.effects("attempt"), 2)
    lab.check("notifications", lab.effects("notify"), 1)


@scenario(
    "job_graph.py:graph",
    needs={"durable"},
    tags={"core"},
    strict_msgpack=True,
    headline=headlines.REJECTION_STOPS_IT,
)
def denial_ends_the_run_without_the_effect(lab: Lab) -> None:
    """A third process denies the job. The run ends, and the gated effect never fires."""
    pids = {start(lab), inspect(lab)}
    with lab.process("deny") as process:
        process.resume(False)
        pids.add(trace(lab, process, WAITING, [], {**COMPLETED, "complete": 0}))
    lab.check("distinct processes", len(pids), 3)
