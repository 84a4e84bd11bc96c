"""Joins the shards of one audit."""

import heapq
from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from replayproof.commands.audit.causes import Tally
from replayproof.commands.audit.limits import NEVER_FIRED, finished_left_out
from replayproof.commands.audit.lists import ThreadLists
from replayproof.commands.audit.results import Audit, save_threads, saved_threads
from replayproof.model.audit import LISTS_FOLDER, SCHEMA, SUMMARY_FILE, THREADS_FOLDER, Summary, Thread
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
    manifest = joined_manifest(runs, folder, without=(SUMMARY_FILE, THREADS_FOLDER, LISTS_FOLDER))
    folder.write_manifest(replace(manifest, not_tested=summary.not_seen))
    return Audit(folder.path, summary, audit_page.render(open_run(folder.path), folder.path))


def _joined(runs: Sequence[SavedRun], folder: RunFolder, scratch: Path) -> Summary:
    parts = [run.conclusion(SUMMARY_FILE, Summary, SCHEMA) for run in runs]
    tally = Tally(scratch)

    def tallied() -> Iterator[Thread]:
        for thread in heapq.merge(*map(saved_threads, runs), key=lambda each: each.thread_id):
            tally.add([thread])
            yield thread

    save_threads(folder, tallied(), 0)
    apart: ThreadLists[str | None] = ThreadLists(scratch, lambda _: "apart")
    kept: ThreadLists[str | None] = ThreadLists(scratch, lambda _: "kept-node")
    for run, part in zip(runs, parts, strict=True):
        for lists, groups in ((apart, part.apart), (kept, part.kept_nodes)):
            for group in groups:
                for thread_id in saved_ids(run, group.file):
                    lists.add(group.name, thread_id)
    for each in (tally.lists, apart, kept):
        each.save(folder)
    finished, first = sum(each.finished for each in parts), parts[0]
    said = (line for each in parts for line in each.not_seen if line not in finished_left_out(each.finished))
    rehearsals = [each.rehearsal for each in parts if each.rehearsal]
    return replace(
        first,
        counts=tally.counts,
        finished=finished,
        causes=tally.causes(),
        apart=list(apart.groups().values()),
        kept_nodes=list(kept.groups().values()),
        need_old_code=sum(each.need_old_code or 0 for each in parts),
        unproven=sum(each.unproven for each in parts),
        not_seen=[
            *finished_left_out(0 if first.finished_judged else finished),
            *(
                line
                for line in dict.fromkeys(said)
                if NEVER_FIRED not in line or all(line in each.not_seen for each in parts)
            ),
        ],
        shard=None,
        rehearsal=first.rehearsal
        and replace(
            first.rehearsal,
            threads=sum(each.threads for each in rehearsals),
            kinds=max(each.kinds for each in rehearsals),
            inconclusive=sum(each.inconclusive for each in rehearsals),
            guessed=list(dict.fromkeys(what for each in rehearsals for what in each.guessed)),
        ),
    )
