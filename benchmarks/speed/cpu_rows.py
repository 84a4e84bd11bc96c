"""Whole commands in CPU seconds, with all that descends from them. Most stand beside the last release."""

import compileall
import functools
import json
import resource
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from pairs import Row, in_turns
from rows import HERE, Bench

ROOT = HERE.parents[1]
RELEASED, UNCONFINED = "020e495", "d1c7a55"
CHAIN_OPTIONS = ("--input", '{"order": 7}', "--answer", "true", "--reject", "false")


@functools.cache
def released_checkout(bench: Bench, commit: str) -> Path:
    checkout, archive = bench.folder(), bench.folder() / "released.tar"
    bench.execute("git", "-C", ROOT, "archive", "--output", archive, commit)
    bench.execute("tar", "-xf", archive, "-C", checkout)
    compileall.compile_dir(checkout / "harness", quiet=1)
    bench.execute(bench.environment.python, "-m", "compileall", "-q", checkout / "harness")
    return checkout


def cpu_of(checkout: Path, *arguments: object) -> float:
    """`python -m` finds the package in its working folder first, so one interpreter runs either checkout."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    command, before = [sys.executable, "-m", "replayproof", *map(str, arguments)], used()
    done = subprocess.run(command, cwd=checkout / "harness", capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{' '.join(command)} exited with {done.returncode}:\n{done.stdout}{done.stderr[-3000:]}")
    return used() - before


def cpu_of_chain(bench: Bench, graph: str, checkout: Path = ROOT) -> float:
    # Outside the repository, whose lock and options would count as the app's.
    app = shutil.copy(HERE / "approval_app/app.py", bench.folder())
    options = (*CHAIN_OPTIONS, "--effect", "call:app.refund", "--out", bench.folder())
    return cpu_of(checkout, "check", f"{app}:{graph}", *options)


def beside_the_release(
    bench: Bench,
    work: str,
    measure: Callable[[Path], float],
    factor: float,
    repeats: int,
    commit: str = RELEASED,
) -> Row:
    theirs = released_checkout(bench, commit)
    samples = in_turns(lambda: measure(ROOT), lambda: measure(theirs), repeats)
    return Row(work, f"commit {commit}", samples, "at most", factor)


def release(bench: Bench) -> Iterator[Row]:
    """The other rows have baselines that would slow down with them. A tenth is allowed for noise."""
    runs = {}

    def run(checkout: Path) -> float:
        runs[checkout] = bench.folder()
        return cpu_of(checkout, "run", "core", "--store", "sqlite", "--out", runs[checkout])

    row = beside_the_release(bench, "`run core` on `sqlite`", run, 1.1, 3 * bench.repeats)
    ours, theirs = (json.loads((each / "manifest.json").read_bytes())["counts"] for each in runs.values())
    if ours != theirs:
        sys.exit(f"`run core` has other verdicts than at commit {RELEASED}")
    yield row

    def short_commands(checkout: Path) -> float:
        return sum(cpu_of(checkout, *each) for each in (["--help"], ["list"], ["verify", runs[checkout]]))

    yield beside_the_release(bench, "`--help`, `list` and `verify`", short_commands, 1.1, 5 * bench.repeats)


def short_chain(bench: Bench) -> Iterator[Row]:
    measure = functools.partial(cpu_of_chain, bench, "five")
    yield beside_the_release(bench, "`check`, a chain of 5 nodes", measure, 1.5, bench.repeats)
    yield beside_the_release(bench, "`check`, a chain of 5 nodes", measure, 1.2, bench.repeats, UNCONFINED)


def long_chain(bench: Bench) -> Iterator[Row]:
    """One pair, since it takes minutes."""
    measure = functools.partial(cpu_of_chain, bench, "fifty")
    yield beside_the_release(bench, "`check`, a chain of 50 nodes", measure, 0.5, 1)


def large_state(bench: Bench) -> Iterator[Row]:
    large, small = (functools.partial(cpu_of_chain, bench, graph) for graph in ("large_text", "five"))
    yield Row("`check`, 20 MB of state", "a small state", in_turns(large, small, bench.repeats), "at most", 3)


def no_options(bench: Bench) -> Iterator[Row]:
    def check(*left_out: str) -> float:
        project = bench.folder() / "agent"
        shutil.copytree(ROOT / "examples/agent", project, ignore=shutil.ignore_patterns(*left_out))
        return cpu_of(ROOT, "check", project / "langgraph.json", "--out", bench.folder())

    # Fills the cache with the example's packages.
    lock = ROOT / "examples/agent/requirements.lock"
    cpu_of(ROOT, "run", HERE / "first_step.py", "--env", lock, "--store", "sqlite", "--out", bench.folder())
    samples = in_turns(lambda: check("replayproof.toml", "replies.json"), check, bench.repeats)
    yield Row("`check`, the example agent with no options", "with its options", samples, "at most", 2)


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    row.__name__: row for row in (release, short_chain, long_chain, large_state, no_options)
}
