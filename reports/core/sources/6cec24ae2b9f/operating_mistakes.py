"""Mistakes around a waiting run that LangGraph does not stop, each with the guard that does."""

from replayproof.story import Harm, Hazard, Lab, harms, scenario
from replayproof.story.hazards import CODE, DOCS

PAYMENT = {"invoices": ["A-1"], "amount": 100}

RELATIVE_PATH = Hazard(
    harm=harms.DATABASE_FILE_IS_LOST,
    cause="SQLite resolves a relative path against the working directory, and creates a missing file.",
    remedy="Give every process one absolute data directory.",
    source=f"{CODE}/checkpoint-sqlite/langgraph/checkpoint/sqlite/__init__.py",
    documented=False,
)
SHARED_COUNTER = Hazard(
    harm=Harm("corrupted", "Threads mix up what they keep in a shared file"),
    cause="A file is shared by every thread that runs in its directory.",
    remedy="Keep per-run counters in the thread's state.",
    source=f"{DOCS}/persistence",
    documented=False,
)
INPUT_STARTS_AGAIN = Hazard(
    harm=harms.INPUT_RUNS_AGAIN,
    cause="New input on an existing thread starts the graph again on top of the state that is there.",
    remedy="Read the thread's state first, and refuse to start one that exists.",
    source=f"{DOCS}/persistence",
    documented=True,
)
NOTHING_PENDING = Hazard(
    harm=harms.NOTHING_WAITS,
    cause="LangGraph does not check that a thread waits: a finished one ignores the answer, and an "
    "unknown one starts running with empty state.",
    remedy="Read the thread's state first, and refuse an answer unless a task has an interrupt.",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)
UNBOUND_APPROVAL = Hazard(
    harm=harms.APPROVED_UNSEEN,
    cause="A bare True says nothing of what was reviewed, so it also approves state edited since.",
    remedy="Put a hash of the reviewed input in the question, and accept only an answer that carries it.",
    source=f"{DOCS}/interrupts",
    documented=False,
)


@scenario("payment_graph.py:graph", needs={"sqlite-file"}, tags={"core"})
def relative_path_opens_another_database(lab: Lab) -> None:
    """From another working directory a relative path opens a new, empty file. An absolute one does not."""
    first, second = lab.dir / "first", lab.dir / "second"
    first.mkdir()
    second.mkdir()
    with lab.process("start", cwd=first, store_options={"path": "jobs.sqlite"}) as process:
        process.start(PAYMENT)
    with lab.process("relative", cwd=second, store_options={"path": "jobs.sqlite"}) as process:
        lab.check("by relative path", process.state().next, ["approval"], hazards=[[]], because=RELATIVE_PATH)
    with lab.process("absolute", cwd=second, store_options={"path": first / "jobs.sqlite"}) as process:
        lab.check("remedy: by absolute path", process.state().next, ["approval"])


@scenario("payment_graph.py:graph", tags={"core"})
def directory_counters_mix_threads(lab: Lab) -> None:
    """Two threads make one attempt each. A counter in a file shows both; their states show one each."""
    with lab.step("first thread") as process:
        process.start(PAYMENT, thread="first")
    with lab.step("second thread") as process:
        process.start(PAYMENT, thread="second")
        in_state = [process.state(thread=thread).values.get("attempts") for thread in ("first", "second")]
    in_file = len((lab.dir / "attempts.log").read_text().splitlines())
    lab.check("the second thread's attempts, by the file", in_file, 1, hazards=[2], because=SHARED_COUNTER)
    lab.check("remedy: each thread's attempts, by its state", in_state, [1, 1])


@scenario("payment_graph.py:graph", tags={"core"})
def starting_a_thread_again_mixes_inputs(lab: Lab) -> None:
    """A guard refuses a second start and changes nothing. Without it the thread reruns with both inputs."""
    other = {"invoices": ["B-2"], "amount": 900}
    with lab.step("start") as process:
        process.call("start_if_new", PAYMENT)
        before = process.state()
    with lab.step("guarded") as process:
        refused = process.call("start_if_new", other, may_raise=True)
        lab.check("remedy: the guard refuses", refused.raised, "FileExistsError")
        lab.check("remedy: the guard leaves the thread as it was", process.state() == before, True)
    with lab.step("unguarded") as process:
        process.start(other)
        invoices = process.state().values.get("invoices")
    lab.check("runs of prepare", lab.runs("prepare"), 1, hazards=[2], because=INPUT_STARTS_AGAIN)
    lab.check("invoices", invoices, ["A-1"], hazards=[["A-1", "B-2"]], because=INPUT_STARTS_AGAIN)


@scenario("payment_graph.py:graph", tags={"core"})
def resuming_with_nothing_pending_is_no_error(lab: Lab) -> None:
    """A finished thread ignores an answer, and an unknown thread starts running. A guard refuses both."""
    with lab.step("finish") as process:
        process.start(PAYMENT, thread="finished")
        process.call("resume_if_waiting", "finished", True)
    with lab.step("guarded") as process:
        for thread in ("finished", "unknown"):
            refused = process.call("resume_if_waiting", thread, True, may_raise=True)
            lab.check(f"remedy: the guard refuses the {thread} thread", refused.raised, "LookupError")
        lab.check("runs of prepare, guarded", lab.runs("prepare"), 1)
    with lab.step("unguarded") as process:
        ignored = process.resume(True, thread="finished", may_raise=True)
        lab.check(
            "a finished thread refuses", bool(ignored.error), True, hazards=[False], because=NOTHING_PENDING
        )
        lab.check("payments", lab.effects("pay"), 1)
        process.resume(True, thread="unknown", may_raise=True)
    lab.check(
        "nodes started on the unknown thread",
        lab.runs("prepare") - 1,
        0,
        hazards=[1],
        because=NOTHING_PENDING,
    )


@scenario("payment_graph.py:graph", tags={"core"})
def bare_approval_is_not_bound_to_the_question(lab: Lab) -> None:
    """The amount is edited after the question. A bare True pays it; an answer with a hash does not."""
    with lab.step("ask") as process:
        for thread in ("bare", "bound", "unedited"):
            process.start(PAYMENT, thread=thread)
        questions = process.state(thread="bound").questions
    lab.check("amounts shown", [question["amount"] for question in questions], [100])
    bound = {"approves": questions[0]["fingerprint"]}
    with lab.step("edit") as process:
        process.update({"amount": 900}, as_node="prepare", thread="bare")
        process.update({"amount": 700}, as_node="prepare", thread="bound")
    with lab.step("approve") as process:
        process.resume(True, thread="bare")
        lab.check(
            "a bound answer, edited", process.resume(bound, thread="bound").value.get("approved"), False
        )
        process.resume(bound, thread="unedited")
    lab.check(
        "edited and paid, bare", lab.effects("pay", amount=900), 0, hazards=[1], because=UNBOUND_APPROVAL
    )
    lab.check("remedy: edited and paid, bound", lab.effects("pay", amount=700), 0)
    lab.check("remedy: unedited and paid, bound", lab.effects("pay", amount=100), 1)
