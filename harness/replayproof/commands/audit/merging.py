"""Joins the shards of one audit."""

import heapq
from collections.abc import Hashable, Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from replayproof.commands.audit.findings import MOST_SYMPTOMS, in_order
from replayproof.commands.audit.limits import NEVER_FIRED, finished_left_out
from replayproof.commands.audit.lists import ThreadLists, numbered_lists
from replayproof.commands.audit.results import Audit, save_threads, saved_threads
from replayproof.model.audit import (
    LISTS_FOLDER,
    SCHEMA,
    STATUSES,
    SUMMARY_FILE,
    THREADS_FOLDER,
    AuditFinding,
    Cause,
    Summary,
    Symptom,
    ThreadGroup,
)
from replayproof.model.check import HISTORIES_FOLDER
from replayproof.receipts import RunFolder, SavedRun, open_run
from replayproof.report.audit import page as audit_page
from replayproof.report.audit.thread_lists import saved_ids
from replayproof.runner.fleet.merging import joined_manifest, whole_shards
from replayproof.scratch import scratch_folder


def merge_audits(*shards: str | Path, out: str | Path | None = None) -> Audit:
    """Refuses shards that are missing, doubled, edited or from another audit."""
    runs = whole_shards(shards)
    folder = RunFolder.create(Path(out) if out else None, "audit")
    with scratch_folder() as scratch:
        summary = _joined(runs, folder, scratch)
    folder.add_file(SUMMARY_FILE, msgspec.json.format(msgspec.json.encode(summary)))
    rewritten = SUMMARY_FILE, THREADS_FOLDER, LISTS_FOLDER, HISTORIES_FOLDER
    manifest = joined_manifest(runs, folder, without=rewritten)
    folder.write_manifest(replace(manifest, not_tested=summary.not_seen))
    return Audit(folder.path, summary, audit_page.render(open_run(folder.path), folder.path))


def _joined(runs: Sequence[SavedRun], folder: RunFolder, scratch: Path) -> Summary:
    shards = [(run, run.conclusion(SUMMARY_FILE, Summary, SCHEMA)) for run in runs]
    parts, first = [part for _, part in shards], shards[0][1]
    save_threads(folder, heapq.merge(*map(saved_threads, runs), key=lambda thread: thread.thread_id), 0)

    def joined_groups(label: str, groups: Iterable[tuple[SavedRun, ThreadGroup]]) -> list[ThreadGroup]:
        lists = numbered_lists(scratch, label)
        for run, group in groups:
            for thread_id in saved_ids(run, group.file):
                lists.add(group.name, thread_id)
        lists.save(folder)
        return list(lists.groups().values())

    causes, finished = _joined_causes(shards, folder, scratch), sum(part.finished for part in parts)
    said = (line for part in parts for line in part.not_seen if line not in finished_left_out(part.finished))
    rehearsals = [part.rehearsal for part in parts if part.rehearsal]
    return replace(
        first,
        counts={status: sum(part.counts.get(status, 0) for part in parts) for status in STATUSES},
        finished=finished,
        causes=causes,
        findings=[_joined_finding(cause, shards, folder) for cause in causes if cause.finding],
        unmatched_acceptances=[
            accepted
            for accepted in first.unmatched_acceptances
            if all(accepted in part.unmatched_acceptances for part in parts)
        ],
        apart=joined_groups("apart", ((run, group) for run, part in shards for group in part.apart)),
        kept_nodes=joined_groups(
            "kept-node", ((run, group) for run, part in shards for group in part.kept_nodes)
        ),
        need_old_code=sum(part.need_old_code or 0 for part in parts),
        unproven=sum(part.unproven for part in parts),
        not_seen=[
            *finished_left_out(0 if first.finished_judged else finished),
            *(
                line
                for line in dict.fromkeys(said)
                if NEVER_FIRED not in line or all(line in part.not_seen for part in parts)
            ),
        ],
        shard=None,
        migration_command=next(filter(None, (part.migration_command for part in parts)), None),
        rehearsal=first.rehearsal
        and replace(
            first.rehearsal,
            threads=sum(rehearsal.threads for rehearsal in rehearsals),
            kinds=max(rehearsal.kinds for rehearsal in rehearsals),
            inconclusive=sum(rehearsal.inconclusive for rehearsal in rehearsals),
            guessed=list(dict.fromkeys(what for rehearsal in rehearsals for what in rehearsal.guessed)),
        ),
    )


def _joined_causes(
    shards: Sequence[tuple[SavedRun, Summary]], folder: RunFolder, scratch: Path
) -> list[Cause]:
    """Each keeps the examples of its first thread."""
    alike: dict[Hashable, list[tuple[SavedRun, Cause]]] = {}
    found = ((run, cause) for run, part in shards for cause in part.causes)
    for run, cause in sorted(found, key=lambda pair: pair[1].sample_ids):
        # A cause of format 1 has no finding.
        alike.setdefault(cause.finding or (cause.code, cause.detail, cause.status), []).append((run, cause))
    lists: ThreadLists[str] = ThreadLists(scratch, str)
    firsts = {}
    for number, group in enumerate(alike.values(), 1):
        cause = group[0][1]
        name = f"{cause.code}-{cause.finding or number}"
        firsts[name] = replace(cause, symptoms=_joined_symptoms(own for _, own in group))
        for thread_id in heapq.merge(*(saved_ids(run, own.file) for run, own in group if own.file)):
            lists.add(name, thread_id)
    lists.save(folder)
    return in_order(
        replace(firsts[name], count=listed.count, sample_ids=listed.sample_ids, file=listed.file)
        for name, listed in lists.groups().items()
    )


def _joined_symptoms(causes: Iterable[Cause]) -> list[Symptom]:
    joined: dict[tuple[str, str], Symptom] = {}
    for symptom in (symptom for cause in causes for symptom in cause.symptoms):
        known = joined.get(key := (symptom.code, symptom.detail))
        joined[key] = replace(known, count=known.count + symptom.count) if known else symptom
    return list(joined.values())[:MOST_SYMPTOMS]


def _joined_finding(
    cause: Cause, shards: Sequence[tuple[SavedRun, Summary]], folder: RunFolder
) -> AuditFinding:
    found = (
        (run, finding) for run, part in shards for finding in part.findings if finding.id == cause.finding
    )
    run, finding = min(found, key=lambda pair: (not pair[1].history, pair[1].thread_id or ""))
    if finding.history:
        folder.add_file(finding.history, run.read(finding.history))
    return replace(finding, count=cause.count)
