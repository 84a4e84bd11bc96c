"""Going through a run's files, and saying what that proved."""

import re
from collections.abc import Iterator

from msgspec import Struct, structs

from replayproof.errors import InputError
from replayproof.model.digests import sha256
from replayproof.model.manifest import ReceiptEntry, Shard
from replayproof.model.verdicts import Verdict
from replayproof.receipts import SavedRun, read_receipt
from replayproof.receipts.documents import NewerFormatError
from replayproof.receipts.layout import CASES_REPORT, CONCLUSIONS, EVIDENCE_FOLDERS, MANIFEST, REPORTS
from replayproof.receipts.page_parts import part_is_intact, parts_of
from replayproof.receipts.seal import SEALS, seal_is_intact
from replayproof.verify import manifest_checks, receipt_checks

_EDITED = "edited: its SHA-256 is not the one in the manifest"
_REMEDY = "`replayproof report` renders it again"


class Verification(Struct, frozen=True):
    ok: bool
    problems: list[str]
    """Each starts with the file or the case that it is about."""
    proved: list[str]
    """`consistent`, then `same-digest` if one was given, then `reproduced` after a rerun, or
    `cases-reproduced` after that of some cases."""
    digest: str
    counts: dict[Verdict, int]
    partial: bool
    planned: int
    shard: Shard | None
    rendered: list[str]
    """Reports that are there, and the parts of a large one. Only their own seal covers them."""
    not_covered: list[str]
    """Files that are there, that are no evidence and that nothing covers."""

    def after_rerun(self, differences: list[str], *, whole: bool = True) -> "Verification":
        if differences:
            return structs.replace(self, ok=False, problems=self.problems + differences)
        return structs.replace(self, proved=[*self.proved, "reproduced" if whole else "cases-reproduced"])


def verify(run: SavedRun, *, digest: str | None = None, needs_reports: bool = True) -> Verification:
    """Without `needs_reports`, a report may be missing, though none may be edited."""
    held = None if digest is None else _plain_digest(digest)
    manifest, present = run.manifest, set(run.names())
    unlisted = sorted(present - {MANIFEST, *manifest.files, *(entry.file for entry in manifest.receipts)})
    extra = [name for name in unlisted if name.startswith(EVIDENCE_FOLDERS)]
    pages = [name for name in unlisted if name in REPORTS]
    parts: list[str] = []
    problems = [
        *_receipt_problems(run, present),
        *_file_problems(run, manifest.files, present),
        *(f"{name}: extra: the manifest does not list it" for name in extra),
        *(
            f"{name}: missing; {_REMEDY}"
            for name in _due_reports(run)
            if needs_reports and name not in present
        ),
        *_seal_problems(run, pages, parts),
        *_part_problems(run, parts, present),
    ]
    rendered = [*pages, *(name for name in parts if name in present)]
    proved = [] if problems else ["consistent"]
    if held is not None and held != manifest.digest:
        problems.append(f"{MANIFEST}: the run's digest is {manifest.digest}, not {held}")
    elif held is not None and proved:
        proved.append("same-digest")
    return Verification(
        ok=not problems,
        problems=problems,
        proved=proved,
        digest=manifest.digest,
        counts=manifest.counts,
        partial=manifest.partial or len(manifest.receipts) < manifest.planned,
        planned=manifest.planned,
        shard=manifest.shard,
        rendered=rendered,
        not_covered=sorted(set(unlisted) - {*extra, *rendered}),
    )


def result_problems(run: SavedRun) -> list[str]:
    """What is wrong with all that a report is made from, which leaves out locks and sources."""
    present = set(run.names())
    files = {
        name: listed for name, listed in run.manifest.files.items() if not name.startswith(EVIDENCE_FOLDERS)
    }
    return [*_receipt_problems(run, present), *_file_problems(run, files, present)]


def _receipt_problems(run: SavedRun, present: set[str]) -> list[str]:
    problems = [f"{MANIFEST}: {problem}" for problem in manifest_checks.contradictions(run.manifest)]
    pythons: dict[str, set[str]] = {}
    for entry in run.manifest.receipts:
        try:
            found = _receipt_faults(run, entry, pythons) if entry.file in present else ["missing"]
            problems += [f"{entry.file}: {problem}" for problem in found]
        except NewerFormatError:
            raise
        except InputError as error:
            problems.append(_relative(run, error))
    if problems:
        return problems
    return [f"{MANIFEST}: {each}" for each in manifest_checks.python_contradictions(run.manifest, pythons)]


def _receipt_faults(run: SavedRun, entry: ReceiptEntry, pythons: dict[str, set[str]]) -> list[str]:
    """Adds the receipt's versions to `pythons`."""
    content = run.read(entry.file)
    if sha256(content) != entry.sha256:
        return [_EDITED]
    receipt = read_receipt(content, run.where(entry.file))
    for name, version in zip(receipt.run.environments, receipt.run.pythons, strict=False):
        pythons.setdefault(name, set()).add(version)
    return list(receipt_checks.contradictions(receipt, content, entry, run.manifest))


def _file_problems(run: SavedRun, files: dict[str, str], present: set[str]) -> Iterator[str]:
    for name, listed in files.items():
        try:
            if name not in present:
                yield f"{name}: missing"
            elif sha256(content := run.read(name)) != listed:
                yield f"{name}: {_EDITED}"
            else:
                for environment in run.manifest.environments:
                    if environment.lock == name:
                        faults = manifest_checks.lock_contradictions(content, environment)
                        yield from (f"{name}: {fault}" for fault in faults)
        except InputError as error:
            yield _relative(run, error)


def _due_reports(run: SavedRun) -> list[str]:
    """A run that was killed has none."""
    manifest = run.manifest
    if manifest.partial or manifest.seals < SEALS:
        return []
    # A search's page lists no cases.
    has_cases_apart = manifest.kind != "explore" and CONCLUSIONS.get(manifest.kind) in manifest.files
    return [name for name in REPORTS if name != CASES_REPORT or has_cases_apart]


def _seal_problems(run: SavedRun, pages: list[str], parts: list[str]) -> Iterator[str]:
    """Adds the parts that the pages list to `parts`."""
    for name in pages:
        try:
            if not seal_is_intact(run, name):
                yield f"{name}: edited, or rendered from another manifest or run; {_REMEDY}"
            parts += parts_of(run, name)
        except InputError as error:
            yield _relative(run, error)


def _part_problems(run: SavedRun, parts: list[str], present: set[str]) -> Iterator[str]:
    for name in parts:
        try:
            if name not in present:
                yield f"{name}: missing; {_REMEDY}"
            elif not part_is_intact(run, name):
                yield f"{name}: edited; {_REMEDY}"
        except InputError as error:
            yield _relative(run, error)


def _relative(run: SavedRun, error: InputError) -> str:
    return str(error).removeprefix(run.where(""))


def _plain_digest(given: str) -> str:
    digest = given.strip().lower().removeprefix("sha256:")
    if not re.fullmatch("[0-9a-f]{64}", digest):
        raise InputError(f'"{given}" is not a digest. Give all 64 hex digits of the run\'s "digest".')
    return digest
