"""The audit's CPU time beside bare LangGraph doing the same, and its memory at ten times the threads.

A scan is held against a `get_state` loop over the same file. A rehearsal is held against the same plays on
an `InMemorySaver`: for each code and each of two answers, read the question, resume, and read the result.
That loop keeps its plays in one process. The audit forks for each, so the loop is also timed with forks.
A migration renames a node and a key, converts a moved class, and appends. It is held against a rehearsal.
The audit's time is that of the whole command with all its processes, building the environment included.
"""

import contextlib
import dataclasses
import json
import sqlite3
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import psutil
from cpu_rows import children_cpu
from pairs import Row
from rows import Bench

APP = """
from typing import Annotated, TypedDict

import bank
from langgraph.graph import START, StateGraph, add_messages
from langgraph.types import interrupt
from pydantic import BaseModel


class Order(BaseModel):
    number: int
    cents: int


class State(TypedDict, total=False):
    messages: Annotated[list, add_messages]
    number: int
    order: Order
    approved: bool


def prep(state):
    order = Order(number=state["number"], cents=4200 + state["number"])
    return {"order": order, "messages": [("ai", f"I will ask for a refund of {order.cents}.")]}


def review(state):
    return {"approved": interrupt({"action": "refund", "cents": state["order"].cents})}


def pay(state):
    if state["approved"]:
        bank.refund(state["order"].number, state["order"].cents)
    return {"messages": [("ai", "Refunded." if state["approved"] else "Declined.")]}


graph = StateGraph(State).add_sequence([prep, review, pay]).add_edge(START, "prep")
"""
BARE = """
import gc, logging, os, sys, time

import app
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

job, db, threads = sys.argv[1], sys.argv[2], range(int(sys.argv[3]))
logging.disable()


def pause(graph, number):
    config = {"configurable": {"thread_id": str(number)}}
    graph.invoke({"number": number, "messages": [("user", f"Order {number} came broken.")]}, config)
    return config


def play(graph, config, answer):
    assert graph.get_state(config).interrupts
    graph.invoke(Command(resume=answer), config)
    assert graph.get_state(config).values["approved"] is answer


def cpu():
    return time.process_time() + sum(os.times()[2:4])


if job in ("rehearsal", "forks"):
    graph, spent = app.graph.compile(), 0
    gc.freeze()
    for number in threads:
        graph.checkpointer = paused = InMemorySaver()
        config = pause(graph, number)
        saved = paused.get_tuple(config)
        for answer in (True, False, True, False):
            graph.checkpointer = saver = InMemorySaver()
            versions = saved.checkpoint["channel_versions"]
            saver.put(saved.parent_config, saved.checkpoint, saved.metadata, versions)
            for task, channel, value in saved.pending_writes:
                saver.put_writes(saved.config, [(channel, value)], task)
            began = cpu()
            if job == "rehearsal" or number == 0:  # The first plays warm the process up.
                play(graph, config, answer)
            elif fork := os.fork():
                assert os.waitpid(fork, 0)[1] == 0
            else:
                play(graph, config, answer)
                os._exit(0)
            spent += cpu() - began
    print(spent)
    sys.exit()
with SqliteSaver.from_conn_string(db) as saver:
    saver.conn.execute("PRAGMA synchronous = OFF")
    graph = app.graph.compile(checkpointer=saver)
    for number in threads:
        if job == "pause":
            pause(graph, number)
        else:
            assert graph.get_state({"configurable": {"thread_id": str(number)}}).next
print(time.process_time())
"""
RENAMED = APP.replace("review", "sign_off").replace("Order(", "Purchase(").replace(": Order", ": Purchase")
RENAMED = RENAMED.replace('"order"', '"purchase"').replace("    order: ", "    purchase: ")
RENAMED += "\n\ndef convert(old):\n    return Purchase(**old)\n"
MAPPING = 'nodes.review = "sign_off"\nkeys.order = "purchase"\nvalues.order = "app:convert"\n'
SCANNED, REHEARSED, MIGRATED = (10_000, 100_000), (500, 5_000), (1_000, 10_000)
REHEARSE = "--old old/app.py:graph --answer true --reject false --effect call:bank.refund"


@dataclasses.dataclass(frozen=True)
class Measured:
    threads: int
    bare_seconds: float
    audit_seconds: float
    controller_mib: float
    worker_mib: float


def bare(python: Path, job: str, db: Path, threads: int) -> float:
    command = [python, "-B", "bare.py", job, db, str(threads)]
    return float(subprocess.run(command, cwd=db.parent / "old", check=True, stdout=subprocess.PIPE).stdout)


def multiply(db: Path, threads: int) -> None:
    """A scan remembers no thread, so one thread's rows under other ids cost it what distinct ones would."""
    with contextlib.closing(sqlite3.connect(db)) as connection, connection:
        connection.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
        ids = sorted(map(str, range(1, threads)))  # In the index's order, which is many times quicker.
        for table in ("checkpoints", "writes"):
            rows = connection.execute(f"SELECT * FROM {table}").fetchall()
            copies = ((thread, *row[1:]) for thread in ids for row in rows)
            connection.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", copies)


def watch(command: subprocess.Popen[bytes]) -> tuple[float, float]:
    """Peak MiB of the command's own process, and of the largest worker."""
    root, own, workers = psutil.Process(command.pid), 0, 0
    while command.returncode is None:
        with contextlib.suppress(psutil.Error):
            own = max(own, root.memory_info().rss)
            for process in root.children(recursive=True):
                workers = max(workers, process.memory_info().rss * ("python" in process.name()))
        with contextlib.suppress(subprocess.TimeoutExpired):
            command.wait(0.25)
    return own / 2**20, workers / 2**20


def measure(python: Path, folder: Path, job: str, threads: int) -> Measured:
    db = folder / f"{threads}.sqlite"
    bare(python, "pause", db, threads if job == "rehearsal" else 1)
    if job == "scan":
        multiply(db, threads)
    bare_seconds = bare(python, job, db, threads)
    flags = REHEARSE if job == "rehearsal" else "--no-rehearse"
    due = (
        {"status": "ok", "rehearsed": True}
        if job == "rehearsal"
        else {"status": "unproven", "rehearsed": False}
    )
    measured = Measured(threads, bare_seconds, *timed(f"audit new/app.py:graph {flags}", db, threads, due))
    db.unlink()
    return measured


def measure_migration(python: Path, folder: Path, threads: int) -> Measured:
    """Its baseline is the rehearsal of the same threads under code that needs no migration."""
    db = folder / f"{threads}.sqlite"
    bare(python, "pause", db, threads)
    rehearsal, *_ = timed(f"audit new/app.py:graph {REHEARSE}", db, threads, {"status": "ok"})
    migrate = f"migrate renamed/app.py:graph {REHEARSE} --mapping mapping.toml --apply"
    return Measured(threads, rehearsal, *timed(migrate, db, threads, {"outcome": "moved"}))


def timed(arguments: str, db: Path, threads: int, due: dict[str, object]) -> tuple[float, float, float]:
    """CPU seconds, and the peaks of `watch`. Each thread must come out as `due`."""
    output, began = db.with_name("output.json"), children_cpu()
    words = [sys.executable, "-m", "replayproof", *arguments.split(), "--db", db.name, "--json"]
    with output.open("wb") as file:
        command = subprocess.Popen(words, cwd=db.parent, stdout=file, stderr=subprocess.DEVNULL)
        memory = watch(command)
    seconds, found = children_cpu() - began, json.loads(output.read_bytes() or "{}").get("threads", ())
    if sum(due.items() <= thread.items() for thread in found) != threads:
        sys.exit(f"{arguments}: not all of {threads} sound threads have {due} (exit {command.returncode})")
    return seconds, *memory


def projects(bench: Bench, job: str) -> Path:
    folder = bench.scratch / job
    for version, app in (("old", APP), ("new", f"{APP}# Edited.\n"), ("renamed", RENAMED)):
        (folder / version).mkdir(parents=True)
        for name, text in (("app", app), ("bare", BARE), ("bank", "def refund(order, cents): ...")):
            (folder / version / f"{name}.py").write_text(text)
    return folder


def compared(work: str, baseline: str, factor: float, small: Measured, large: Measured) -> Iterator[Row]:
    many, few = (f"{work} of {measured.threads:,} threads" for measured in (large, small))
    yield Row(many, baseline, [(large.audit_seconds, large.bare_seconds)], "at most", factor)
    yield Row(many, few, [(large.audit_seconds, small.audit_seconds)], "at most", 12)
    for whose, sizes in (
        ("controller", (large.controller_mib, small.controller_mib)),
        ("largest worker", (large.worker_mib, small.worker_mib)),
    ):
        yield Row(f"{many}: the {whose}", few, [sizes], "at most", 1.5, "MiB")


def audit_scan(bench: Bench) -> Iterator[Row]:
    python, folder = bench.environment.python, projects(bench, "scan")
    small, large = (measure(python, folder, "scan", threads) for threads in SCANNED)
    yield from compared("A scan", "A `get_state` loop", 1.5, small, large)


def audit_rehearsal(bench: Bench) -> Iterator[Row]:
    python, folder = bench.environment.python, projects(bench, "rehearsal")
    small, large = (measure(python, folder, "rehearsal", threads) for threads in REHEARSED)
    yield from compared("A rehearsal", "The same plays in a bare loop", 3, small, large)
    seconds = small.audit_seconds, bare(python, "forks", folder / "none", small.threads)
    yield Row(
        f"A rehearsal of {small.threads:,} threads", "The bare plays, each in a fork", [seconds], "at most", 2
    )


def migrate(bench: Bench) -> Iterator[Row]:
    python, folder = bench.environment.python, projects(bench, "migration")
    (folder / "mapping.toml").write_text(MAPPING)
    small, large = (measure_migration(python, folder, threads) for threads in MIGRATED)
    yield from compared("A migration", "Their rehearsal", 1.5, small, large)


ROWS = {"audit_scan": audit_scan, "audit_rehearsal": audit_rehearsal, "migrate": migrate}
