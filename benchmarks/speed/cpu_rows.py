"""Whole checks in CPU seconds, with all that descends from them."""

import functools
import json
import os
import resource
import shutil
import subprocess
from collections.abc import Callable, Iterator
from typing import get_args

from pairs import Row, in_turns
from rows import COMMAND, HERE, Bench

from replayproof.apps.options import Skippable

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


def check_of_chain(bench: Bench, graph: str, *more: str, first_line: str = "") -> list[object]:
    # Outside the repository, whose lock and options would count as the app's.
    app = bench.folder() / "app.py"
    app.write_text(first_line + (HERE / "approval_app/app.py").read_text())
    options = (*CHAIN_OPTIONS, "--effect", "call:app.refund", "--out", bench.folder())
    return [COMMAND, "check", f"{app}:{graph}", *options, *more]


def cpu_of_chain(bench: Bench, graph: str, *more: str, first_line: str = "") -> float:
    return cpu_of(bench, *check_of_chain(bench, graph, *more, first_line=first_line))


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


def search(bench: Bench) -> Iterator[Row]:
    with_it = functools.partial(cpu_of_chain, bench, "five")
    samples = in_turns(with_it, lambda: with_it("--skip=search"), bench.repeats)
    yield Row("`check`, 5 nodes with the search", "`--skip search`", samples, "at most", 1.5)


def search_memory(bench: Bench) -> Iterator[Row]:
    def peak(plays: int) -> float:
        skipped = (f"--skip={name}" for name in get_args(Skippable) if name != "search")
        words = map(str, check_of_chain(bench, "many_fields", f"--search-plays={plays}", *skipped, "--json"))
        with subprocess.Popen([*words], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as command:
            assert json.load(command.stdout)["tested"]["search_plays"] >= plays
            usage = os.wait4(command.pid, 0)[2]
        return usage.ru_maxrss / 2**10

    yield Row(
        "The largest process in a search of 600 plays",
        "of 60",
        [(peak(600), peak(60))],
        "at most",
        1.2,
        "MiB",
    )


def heavy_imports(bench: Bench) -> Iterator[Row]:
    """Both have the packages installed."""
    check = functools.partial(
        cpu_of_chain, bench, "five", "--with=sqlalchemy", "--with=boto3", "--with=fastapi"
    )
    check("--skip=kills")  # Fills the cache.
    samples = in_turns(
        lambda: check(first_line="import boto3, fastapi, sqlalchemy.orm\n"), check, bench.repeats
    )
    yield Row(
        "`check`, 5 nodes that import SQLAlchemy, boto3 and FastAPI", "without", samples, "at most", 1.5
    )


def cpu_of_service(bench: Bench, target: str, *more: str) -> float:
    project = shutil.copytree(ROOT / "examples/service", bench.folder() / "service")
    bench.execute(COMMAND, "init", project, "--door", "sqlite")
    if not target.startswith("service.py"):
        options = project / "replayproof.toml"
        options.write_text(options.read_text().partition("[server]")[0])
        (project / "langgraph.json").write_text(
            '{"dependencies": ["."], "graphs": {"g": "./flow.py:builder"}}'
        )
    return cpu_of(bench, COMMAND, "check", project / target, *more, "--out", bench.folder())


def service(bench: Bench) -> Iterator[Row]:
    served, direct = (
        functools.partial(cpu_of_service, bench, name) for name in ("service.py:app", "flow.py:builder")
    )
    yield Row(
        "`check`, the example service", "its graph", in_turns(served, direct, bench.repeats), "at most", 3
    )


def aegra(bench: Bench) -> Iterator[Row]:
    samples = [(cpu_of_service(bench, "langgraph.json", "--server=aegra"), 300.0)]
    yield Row("`check`, that graph on Aegra", "five minutes", samples, "at most", 1)


_ALL = (
    short_chain,
    long_chain,
    large_state,
    no_options,
    search,
    search_memory,
    heavy_imports,
    service,
    aegra,
)
ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {row.__name__: row for row in _ALL}
