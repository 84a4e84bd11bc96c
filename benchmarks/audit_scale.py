"""The audit's CPU time beside bare LangGraph doing the same, and its memory at ten times the threads.

    python benchmarks/audit_scale.py scan [SMALL LARGE]        10,000 and 100,000 threads
    python benchmarks/audit_scale.py rehearsal [SMALL LARGE]   1,000 and 10,000

A scan is held against a `get_state` loop over the same file. A rehearsal is held against the same plays on
an `InMemorySaver`: for each code and each of two answers, read the question, resume, and read the result.
That loop keeps its plays in one process, while the audit forks for each.
The audit's time is that of the whole command with all its processes, building the environment included.
Exits 1 unless the larger audit meets its ratio, grows linearly, and keeps its memory within 1.5x.
"""

import contextlib
import dataclasses
import json
import os
import resource
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from replayproof.environments import choose_interpreter, fresh_environment, resolve_lock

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
import logging, sys, time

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


if job == "rehearsal":
    graph, spent = app.graph.compile(), 0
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
            began = time.process_time()
            assert graph.get_state(config).interrupts
            graph.invoke(Command(resume=answer), config)
            assert graph.get_state(config).values["approved"] is answer
            spent += time.process_time() - began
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
GOALS = {"scan": (1.5, [10_000, 100_000]), "rehearsal": (3, [1_000, 10_000])}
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


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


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
    db, output = folder / f"{threads}.sqlite", folder / "audit.json"
    bare(python, "pause", db, threads if job == "rehearsal" else 1)
    if job == "scan":
        multiply(db, threads)
    bare_seconds, began = bare(python, job, db, threads), children_cpu()
    audit = [sys.executable, "-m", "replayproof", "audit", "new/app.py:graph", "--db", db.name, "--json"]
    audit += REHEARSE.split() if job == "rehearsal" else ["--no-rehearse"]
    with output.open("wb") as file:
        command = subprocess.Popen(audit, cwd=folder, stdout=file, stderr=subprocess.DEVNULL)
        memory = watch(command)
    seconds, found = children_cpu() - began, json.loads(output.read_bytes() or "{}").get("threads", ())
    due = ("ok", True) if job == "rehearsal" else ("unproven", False)
    if sum((thread["status"], thread["rehearsed"]) == due for thread in found) != threads:
        sys.exit(
            f"the audit of {threads} sound threads did not call all {due[0]} (exit {command.returncode})"
        )
    db.unlink()
    return Measured(threads, bare_seconds, seconds, *memory)


def main(job: str, *sizes: str) -> int:
    lock, (goal, usual) = resolve_lock(None), GOALS[job]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for version, app in (("old", APP), ("new", f"{APP}# Edited.\n")):
            (folder / version).mkdir()
            for name, text in (("app", app), ("bare", BARE), ("bank", "def refund(order, cents): ...")):
                (folder / version / f"{name}.py").write_text(text)
        with fresh_environment(lock, choose_interpreter(lock), folder) as environment:
            small, large = (measure(environment.python, folder, job, int(size)) for size in sizes or usual)
    print("| Threads | Bare | `audit` | Ratio | Controller | Largest worker |\n" + "|---" * 6 + "|")
    for each in (small, large):
        print(
            f"| {each.threads:,} | {each.bare_seconds:.1f} s | {each.audit_seconds:.1f} s "
            f"| {each.audit_seconds / each.bare_seconds:.2f} "
            f"| {each.controller_mib:.0f} MiB | {each.worker_mib:.0f} MiB |"
        )
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[1]:.1f}")
    goals = {
        f"within {goal}x": large.audit_seconds <= goal * large.bare_seconds,
        "linear": large.audit_seconds / large.threads <= 1.2 * small.audit_seconds / small.threads,
        "memory within 1.5x": large.controller_mib <= 1.5 * small.controller_mib
        and large.worker_mib <= 1.5 * small.worker_mib,
    }
    for name, met in goals.items():
        print(f"{name}: {'yes' if met else 'NO'}")
    return 0 if all(goals.values()) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] and sys.argv[1] in GOALS else __doc__)
