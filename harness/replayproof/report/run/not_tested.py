"""What a report must not be taken to show."""

from collections.abc import Iterable

from replayproof.model.receipt import NO_STORE
from replayproof.report.run.cases import ReportedRuns
from replayproof.report.run.overview import Overview
from replayproof.report.wording import counted, listed, store_noun

_ALWAYS = [
    "Power loss and failing hardware. A kill ends only a process; the operating system "
    "and its caches live on.",
    "Every order of events. Kills and races follow the orders that the cases state, and others can happen.",
    "Real models, real payment or mail services, network partitions, and hosted LangGraph servers.",
]


def not_tested(evidence: ReportedRuns, overview: Overview) -> list[str]:
    manifests = [run.manifest for run in evidence.runs]
    limits = overview.gaps()
    if shards := overview.shards():
        limits.append(f"The cases of any shard but {listed(shards)}.")
    if skipped := overview.counts["not-applicable"]:
        limits.append(
            f"{counted(skipped, 'case')} that did not apply, since the {store_noun(overview.stores)} or the "
            "release lacks a capability. That is no evidence for or against."
        )
    limits += [
        f"What {label} lacks: {listed(record.lacks)}."
        for label, record in evidence.environments.items()
        if record.lacks
    ]
    limits += [sentence for manifest in manifests for sentence in manifest.not_tested]
    return list(dict.fromkeys(limits + limits_of_any_run(overview.stores)))


def limits_of_any_run(stores_used: Iterable[str]) -> list[str]:
    stores = [store for store in stores_used if store != NO_STORE]
    return [
        f"Any {store_noun(stores)} but {listed(stores)}." if stores else "Any store.",
        "Any other versions of the packages, or of Python.",
        *_ALWAYS,
    ]
