"""Audits 10,000 and 100,000 waiting threads, beside a bare `get_state` loop over the same file.

    python benchmarks/audit_scale.py [SMALL LARGE]

Times are CPU seconds of the whole command with all its processes, building the environment included.
Exits 1 unless the larger audit takes at most 1.3x the loop, grows linearly, and keeps its memory within 1.5x.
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

from langgraph.graph import START, StateGraph, add_messages
from langgraph.types import interrupt
from pydantic import BaseModel


class Order(BaseModel):
    number: int
    cents: int


class State(TypedDict, total=False):
    messages: Annotated[list, add_messages]
    order: Order
    approved: bool


def prep(state):
    return {"order": Order(number=7, cents=4200), "messages": [("ai", "I will ask for a refund of 42.00.")]}


def review(state):
    return {"approved": interrupt({"action": "refund", "cents": state["order"].cents})}


def pay(state):
    return {"messages": [("ai", "Refunded." if state["approved"] else "Declined.")]}


graph = StateGraph(State).add_sequence([prep, review, pay]).add_edge(START, "prep")
"""
DRIVER = """
import logging, sys

import app
from langgraph.checkpoint.sqlite import SqliteSaver

logging.disable()
with SqliteSaver.from_conn_string(sys.argv[1]) as saver:
    graph = app.graph.compile(checkpointer=saver)
    if len(sys.argv) == 2:
        graph.invoke({"messages": [("user", "Order 7 came broken.")]}, {"configurable": {"thread_id": "0"}})
    else:
        for number in range(int(sys.argv[2])):
            assert graph.get_state({"configurable": {"thread_id": str(number)}}).next
"""


@dataclasses.dataclass(frozen=True)
class Measured:
    threads: int
    loop_seconds: float
    audit_seconds: float
    controller_mib: float
    scanner_mib: float


def seed(python: Path, db: Path, threads: int) -> None:
    """One thread is really paused, and its rows are copied under the other ids."""
    subprocess.run([python, "driver.py", db], cwd=db.parent, check=True)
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
    """Peak MiB of the command's own process, and of the busiest one below it, which is the scanner."""
    root = psutil.Process(command.pid)
    peak: dict[int, int] = {}
    cpu: dict[int, float] = {}
    while command.returncode is None:
        with contextlib.suppress(psutil.Error):
            for process in (root, *root.children(recursive=True)):
                peak[process.pid] = max(peak.get(process.pid, 0), process.memory_info().rss)
                cpu[process.pid] = process.cpu_times().user
        with contextlib.suppress(subprocess.TimeoutExpired):
            command.wait(0.1)
    scanner = max(cpu.keys() - {root.pid}, key=cpu.__getitem__)
    return peak[root.pid] / 2**20, peak[scanner] / 2**20


def measure(python: Path, folder: Path, threads: int) -> Measured:
    db, output = folder / f"{threads}.sqlite", folder / "audit.json"
    seed(python, db, threads)
    began = children_cpu()
    subprocess.run([python, "driver.py", db, str(threads)], cwd=folder, check=True)
    looped = children_cpu()
    audit = [sys.executable, "-m", "replayproof", "audit", "app.py:graph", "--db", db.name, "--json"]
    with output.open("wb") as file:
        # A forked worker's time would be lost with its fork server; a cold one is the command's own child.
        command = subprocess.Popen([*audit, "--no-fork"], cwd=folder, stdout=file, stderr=subprocess.DEVNULL)
        memory = watch(command)
    seconds = children_cpu() - looped
    if command.returncode or json.loads(output.read_bytes())["counts"]["ok"] != threads:
        sys.exit(f"the audit of {threads} sound threads did not find them all ok (exit {command.returncode})")
    db.unlink()
    return Measured(threads, looped - began, seconds, *memory)


def main(sizes: list[int]) -> int:
    lock = resolve_lock(None)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "app.py").write_text(APP)
        (folder / "driver.py").write_text(DRIVER)
        with fresh_environment(lock, choose_interpreter(lock), folder) as environment:
            small, large = (measure(environment.python, folder, size) for size in sizes)
    print("| Threads | `get_state` loop | `audit` | Ratio | Controller | Scanner |\n" + "|---" * 6 + "|")
    for each in (small, large):
        print(
            f"| {each.threads:,} | {each.loop_seconds:.1f} s | {each.audit_seconds:.1f} s "
            f"| {each.audit_seconds / each.loop_seconds:.2f} "
            f"| {each.controller_mib:.0f} MiB | {each.scanner_mib:.0f} MiB |"
        )
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[1]:.1f}")
    goals = {
        "within 1.3x of the loop": large.audit_seconds <= 1.3 * large.loop_seconds,
        "linear": large.audit_seconds / large.threads <= 1.2 * small.audit_seconds / small.threads,
        "memory within 1.5x": large.controller_mib <= 1.5 * small.controller_mib
        and large.scanner_mib <= 1.5 * small.scanner_mib,
    }
    for goal, met in goals.items():
        print(f"{goal}: {'yes' if met else 'NO'}")
    return 0 if all(goals.values()) else 1


if __name__ == "__main__":
    sys.exit(main([int(size) for size in sys.argv[1:]] or [10_000, 100_000]))
