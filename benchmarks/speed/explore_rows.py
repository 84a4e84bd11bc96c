"""`explore graphs`: its search beside a bare loop, its triage, its shrinking, and its memory."""

import contextlib
import json
import resource
import statistics
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import psutil
from pairs import Row, in_turns
from rows import HERE, Bench

from replayproof.commands.explore import explore
from replayproof.commands.explore.batches import Batches, places_of
from replayproof.commands.explore.run import USUAL_STORES
from replayproof.explore.graphs import GRAPHS
from replayproof.explore.graphs.host import EDIT, INPUT
from replayproof.explore.graphs.source import source_of
from replayproof.explore.scripts import imports_for
from replayproof.explore.search import symptom_of
from replayproof.explore.shrinking import shrunk
from replayproof.explore.stories import generated_cases_agree_with_their_oracle
from replayproof.explore.workers import Workers
from replayproof.judging.checkers.runtime.generated_play import answer_to
from replayproof.plays.events import Invoked
from replayproof.receipts import RunFolder
from replayproof.runner import Options, Recorder, Workbench, locks_for
from replayproof.stores import BUILT_IN, parse_stores
from replayproof.story import Lab

SQLITE = BUILT_IN["sqlite"]
# Only the search builds an environment, so a short one would mostly measure that.
CASES, FEW_CASES = 600, 200


@contextlib.contextmanager
def workbench() -> Iterator[Workbench]:
    options = Options(jobs=1)
    with Workbench(options, locks_for([], [], [], options)) as bench:
        yield bench


@contextlib.contextmanager
def laboratory() -> Iterator[Lab]:
    subject = generated_cases_agree_with_their_oracle.subject
    with workbench() as bench, bench.lab(subject, "default", SQLITE) as lab:
        yield lab


def cpu_of(work: Callable[[], object]) -> float:
    """Of this process and all that `work` starts and ends."""

    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + usage.ru_utime + usage.ru_stime

    before = used()
    work()
    return used() - before


def search(bench: Bench, count: int, stores: Sequence[str] = ("sqlite",)) -> Iterator[None]:
    """All that `explore` does but for triage. Yields after each batch."""
    batches = Batches("graphs", 0, places_of("graphs", ["default"], parse_stores(stores)), None).between(
        0, count
    )
    with (
        workbench() as work,
        Recorder(RunFolder.create(bench.folder()), work, batches, render=False) as recorder,
    ):
        for evidence in work.run(batches):
            recorder.add(evidence)
            yield


def recorded(workers: Workers, number: int) -> dict[str, Any]:
    case = GRAPHS.case(workers, 0, number, switches=False)
    sent = [
        moment
        for moment in GRAPHS.play(case, workers).history.each(Invoked)
        if moment.exchange.kind != "look"
    ]
    checkpoints = [moment.exchange.stop and moment.exchange.stop.checkpoint for moment in sent]
    requests = []
    for moment in sent:
        invoked, exchange = moment.event, moment.exchange
        answered = [given.question.value for given in exchange.deliveries if given.question.id]
        requests.append(
            {
                "input": INPUT if invoked.starts else None,
                "answered": answered,
                "bare": answer_to(answered[0]) if answered and invoked.is_bare else None,
                "edit": EDIT if invoked.edits else None,
                "fork": checkpoints.index(exchange.checkpoint) if exchange.checkpoint else None,
            }
        )
    texts = {"source": source_of(case).text, "unpaused": source_of(case, breakpoints=False).text}
    imports = imports_for(texts["source"], but=["interrupt"])
    sources = {name: f"{imports}\n{text}" for name, text in texts.items()}
    return sources | {"durability": case.durability, "requests": requests}


def explore_search(bench: Bench) -> Iterator[Row]:
    file = bench.folder() / "cases.json"
    with laboratory() as lab:
        workers = Workers(lab)
        file.write_text(json.dumps([recorded(workers, number) for number in range(CASES)]))
    samples = in_turns(
        lambda: cpu_of(lambda: list(search(bench, CASES))),
        lambda: cpu_of(
            lambda: bench.execute(bench.environment.python, HERE / "bare_search.py", file, bench.folder())
        ),
        bench.repeats,
    )
    yield Row(
        f"`explore graphs`, searching {CASES} cases",
        "the same requests in a bare loop",
        samples,
        "at most",
        1.5,
    )


def explore_default_run(bench: Bench) -> Iterator[Row]:
    samples = in_turns(
        lambda: cpu_of(lambda: explore("graphs", out=bench.folder(), options=Options(jobs=1))),
        lambda: cpu_of(lambda: list(search(bench, GRAPHS.usual_cases, USUAL_STORES))),
        bench.repeats,
    )
    yield Row("`explore graphs`, a default run with its triage", "its search alone", samples, "at most", 3)


def explore_shrinking(bench: Bench) -> Iterator[Row]:
    """Each symptom of the first cases, beside searching 100 cases, which takes seconds too."""
    with laboratory() as lab:
        workers, began = Workers(lab), time.perf_counter()
        cases = [GRAPHS.case(workers, 0, number, switches=False) for number in range(100)]
        first = {
            symptom_of(fault): case for case in reversed(cases) for fault in GRAPHS.play(case, workers).faults
        }
        searching, times = time.perf_counter() - began, []
        for symptom, case in first.items():
            began = time.perf_counter()
            shrunk(case, None, GRAPHS.simpler, GRAPHS.showing(symptom, workers), 1500)
            times.append(time.perf_counter() - began)
    work = f"`explore graphs`, shrinking (median of {len(times)}; at most {max(times):.0f} s)"
    yield Row(work, "searching 100 cases", [(statistics.median(times), searching)], "at most", 1)


def explore_memory(bench: Bench) -> Iterator[Row]:
    """The most that this process and its descendants hold after any batch."""
    own, held = psutil.Process(), []
    for _ in search(bench, 10 * FEW_CASES):
        total = 0
        for each in (own, *own.children(recursive=True)):
            with contextlib.suppress(psutil.Error):
                total += each.memory_info().rss
        held.append(total / 2**20)
    samples = [(max(held), max(held[: len(held) // 10]))]
    yield Row(
        f"`explore graphs`, memory over {10 * FEW_CASES:,} cases",
        f"over {FEW_CASES}",
        samples,
        "at most",
        1.2,
        "MiB",
    )


ROWS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    row.__name__: row for row in (explore_search, explore_default_run, explore_shrinking, explore_memory)
}
