"""What is measured, and against what."""

import compileall
import functools
import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pairs import Row, in_turns, seconds

import replayproof
from replayproof.catalogue import select
from replayproof.environments import Environment
from replayproof.receipts import RunFolder
from replayproof.runner import Case, Options, Recorder, Workbench
from replayproof.stores import parse_stores

HERE = Path(__file__).resolve().parent
PACKAGE = Path(replayproof.__file__).parent
COMMAND = Path(sys.executable).with_name("replayproof")
ROUNDS = 30


class Bench:
    def __init__(self, scratch: Path, environment: Environment, repeats: int) -> None:
        self.scratch, self.environment, self.repeats = scratch, environment, repeats
        # Compiled bytecode on both sides, or cold processes would be slower than they need be.
        compileall.compile_dir(PACKAGE, quiet=1)
        in_workers = (PACKAGE / each for each in ("worker", "judging", "plays", "confinement", "wire"))
        self.execute(environment.python, "-m", "compileall", "-q", *in_workers)

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def execute(self, *command: object) -> str:
        words = [str(word) for word in command]
        done = subprocess.run(words, cwd=self.scratch, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(words)} exited with {done.returncode}:\n{done.stderr[-3000:]}")
        return done.stdout

    def runs_in_turns(self, shared: list[str], work: list[str], base: list[str]) -> list[tuple[float, float]]:
        """Two ways to run the same cases. Speed counts for nothing unless they find the same."""
        digests = set()

        def run(arguments: list[str]) -> None:
            manifest = self.execute(COMMAND, "run", *shared, *arguments, "--out", self.folder(), "--json")
            digests.add(json.loads(manifest)["digest"])

        samples = in_turns(lambda: seconds(run, work), lambda: seconds(run, base), self.repeats)
        if len(digests) > 1:
            sys.exit(f"`run {' '.join(shared)}` gave {len(digests)} digests")
        return samples


def catalogue(bench: Bench) -> Iterator[Row]:
    samples = bench.runs_in_turns(["--store", "sqlite"], [], ["--no-fork"])
    yield Row("The catalogue on `sqlite`", "`--no-fork`", samples, "faster", 10)


def scenario(bench: Bench) -> Iterator[Row]:
    (story,), (store,) = select([HERE / "refund_story.py"]), parse_stores(["sqlite"])
    lock = bench.environment.lock
    cases = [Case(story, (lock.name,), store, {"round": number}) for number in range(ROUNDS)]

    def bare() -> float:
        return float(bench.execute(bench.environment.python, HERE / "bare_steps.py", bench.scratch, ROUNDS))

    with Workbench(Options(jobs=1), [lock]) as workbench:

        def harnessed() -> float:
            with Recorder(RunFolder.create(bench.folder()), workbench, cases, render=False) as recorder:
                taken = seconds(recorder.record, workbench.run(cases))
            assert recorder.result.manifest.counts["holds"] == ROUNDS
            return taken / ROUNDS

        harnessed()  # Like the bare loop, it is timed with its imports done.
        samples = in_turns(harnessed, bare, 5 * bench.repeats)
    yield Row("A three-process scenario and its receipt", "a bare fork loop", samples, "at most", 1.3, "ms")


def environment(bench: Bench) -> Iterator[Row]:
    python, lock, wheels = bench.environment.interpreter.path, bench.folder() / "pins.txt", bench.folder()
    lock.write_text(bench.environment.lock.text)

    def with_pip(*arguments: object) -> Path:
        root = bench.folder()
        bench.execute(python, "-m", "venv", root)
        bench.execute(root / "bin/pip", *arguments, "--disable-pip-version-check", "-r", lock)
        return root

    def published_recipe() -> None:
        root = with_pip("install", "--no-index", "--find-links", wheels)
        bench.execute(root / "bin/python", HERE / "bare_steps.py", root)

    def ours() -> None:
        bench.execute(COMMAND, "run", HERE / "first_step.py", "--store", "sqlite", "--out", bench.folder())

    with_pip("download", "--dest", wheels)
    samples = in_turns(lambda: seconds(ours), lambda: seconds(published_recipe), bench.repeats)
    yield Row("A fresh environment, one step, a report", "venv, pip, one cold step", samples, "faster", 5)


def sweep(bench: Bench) -> Iterator[Row]:
    samples = bench.runs_in_turns(["sweep", "--store", "sqlite"], ["--jobs", "2"], ["--jobs", "1"])
    yield Row("The crash sweep with two jobs", "one job", samples, "faster", 1.7)


def commands(bench: Bench) -> Iterator[Row]:
    small = bench.folder()
    bench.execute(COMMAND, "run", "core", "--store", "sqlite", "--out", small)
    bare = functools.partial(seconds, bench.execute, sys.executable, "-c", "import click")
    for name, *arguments in (["--help"], ["list"], ["verify", small]):
        ours = functools.partial(seconds, bench.execute, COMMAND, name, *arguments)
        samples = in_turns(ours, bare, 5 * bench.repeats)
        yield Row(f"`{name}`", "importing click", samples, "at most", 5, "ms")


def scale(bench: Bench) -> Iterator[Row]:
    def run(copies: int) -> tuple[float, float]:
        began = time.perf_counter()
        peak = bench.execute(sys.executable, HERE / "copied_catalogue.py", bench.folder(), copies)
        return time.perf_counter() - began, float(peak)

    samples = in_turns(lambda: run(10), lambda: run(1), bench.repeats)
    times, peaks = ([(large[part], usual[part]) for large, usual in samples] for part in (0, 1))
    yield Row("Ten times the cases: time", "the default run", times, "at most", 11)
    yield Row("Ten times the cases: controller's memory", "the default run", peaks, "at most", 2, "MiB")


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    row.__name__: row for row in (catalogue, scenario, environment, sweep, commands, scale)
}
