"""Whole checks in CPU seconds, with all that descends from them."""

import functools
import resource
import shutil
from collections.abc import Callable, Iterator

from pairs import Row, in_turns
from rows import COMMAND, HERE, Bench

ROOT = HERE.parents[1]
CHAIN_OPTIONS = ("--input", '{"order": 7}', "--answer", "true", "--reject", "false")
BARE_THREADS = 100


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_of(bench: Bench, *command: object) -> float:
    before = children_cpu()
    bench.execute(*command)
    return children_cpu() - before


def cpu_of_chain(bench: Bench, graph: str) -> float:
    # Outside the repository, whose lock and options would count as the app's.
    app = shutil.copy(HERE / "approval_app/app.py", bench.folder())
    options = (*CHAIN_OPTIONS, "--effect", "call:app.refund", "--out", bench.folder())
    return cpu_of(bench, COMMAND, "check", f"{app}:{graph}", *options)


def short_chain(bench: Bench) -> Iterator[Row]:
    bare = (bench.environment.python, HERE / "bare_steps.py", bench.scratch, BARE_THREADS)
    samples = in_turns(lambda: cpu_of_chain(bench, "five"), lambda: cpu_of(bench, *bare), bench.repeats)
    baseline = f"{BARE_THREADS} threads paused, read and resumed in bare forks"
    yield Row("`check`, a chain of 5 nodes", baseline, samples, "at most", 2.1)


def long_chain(bench: Bench) -> Iterator[Row]:
    """One pair, since it takes a minute."""
    long, short = (functools.partial(cpu_of_chain, bench, graph) for graph in ("fifty", "five"))
    yield Row("`check`, a chain of 50 nodes", "5 nodes", in_turns(long, short, 1), "at most", 5)


def large_state(bench: Bench) -> Iterator[Row]:
    large, small = (functools.partial(cpu_of_chain, bench, graph) for graph in ("large_text", "five"))
    yield Row("`check`, 20 MB of state", "a small state", in_turns(large, small, bench.repeats), "at most", 3)


def no_options(bench: Bench) -> Iterator[Row]:
    def check(*left_out: str) -> float:
        project = bench.folder() / "agent"
        shutil.copytree(ROOT / "examples/agent", project, ignore=shutil.ignore_patterns(*left_out))
        return cpu_of(bench, COMMAND, "check", project / "langgraph.json", "--out", bench.folder())

    # Fills the cache with the example's packages.
    lock = ROOT / "examples/agent/requirements.lock"
    bench.execute(
        COMMAND, "run", HERE / "first_step.py", "--env", lock, "--store", "sqlite", "--out", bench.folder()
    )
    samples = in_turns(lambda: check("replayproof.toml", "replies.json"), check, bench.repeats)
    yield Row("`check`, the example agent with no options", "with its options", samples, "at most", 2)


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    row.__name__: row for row in (short_chain, long_chain, large_state, no_options)
}
