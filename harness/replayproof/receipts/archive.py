"""A run as one zip, the same bytes each time, and an in-toto Statement about that zip."""

import hashlib
import os
import shutil
import stat
import zipfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from replayproof.errors import InputError
from replayproof.model.digests import sha256
from replayproof.model.manifest import Manifest
from replayproof.model.verdicts import exit_code
from replayproof.receipts.atomic import atomic_file, write_atomically
from replayproof.receipts.documents import readable_json
from replayproof.receipts.layout import MANIFEST
from replayproof.receipts.saved_run import SavedRun

_EARLIEST_ZIP_TIME = (1980, 1, 1, 0, 0, 0)
_UNIX = 3


@dataclass(frozen=True)
class Archive:
    path: Path
    sha256: str
    statement: Path


def write_archive(
    run: SavedRun,
    out: Path | None = None,
    *,
    also: Sequence[str] = (),
    objections: Collection[str] = (),
    compress: bool = False,
) -> Archive:
    """Pack the manifest, all that it lists and the files in `also`. Verify the run first.

    `objections` name what fails the run although no case does, such as a change for the worse.
    """
    manifest, path = run.manifest, _destination(run, out)
    names = sorted({MANIFEST, *manifest.files, *(entry.file for entry in manifest.receipts), *also})
    statement_path = path.with_name(f"{path.name.removesuffix('.zip')}.intoto.json")
    with atomic_file(path) as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name in names:
                _add(archive, run, name, compress=compress)
        file.seek(0)
        checksum = _sha256_of(file)
        said = readable_json(statement(manifest, path.name, checksum, objections))
        _refuse_to_replace(path, checksum)
        _refuse_to_replace(statement_path, sha256(said))
    write_atomically(statement_path, said)
    return Archive(path, checksum, statement_path)


def _refuse_to_replace(path: Path, checksum: str) -> None:
    if path.is_file():
        with path.open("rb") as earlier:
            if _sha256_of(earlier) == checksum:
                return
    if os.path.lexists(path):
        raise InputError(f"{path} exists and holds something else. Choose another name with -o.")


def statement(
    manifest: Manifest, archive_name: str, archive_sha256: str, objections: Collection[str]
) -> dict[str, Any]:
    def cases(*verdicts: str) -> list[str]:
        return [entry.case for entry in manifest.receipts if entry.verdict in verdicts]

    # The predicate has no "unknown", and a run that could not judge must not pass a policy.
    broken = any(environment.error for environment in manifest.environments)
    if broken or objections or exit_code(manifest.counts, partial=manifest.partial):
        result = "FAILED"
    else:
        result = "WARNED" if manifest.counts["hazard"] or manifest.shard else "PASSED"
    about_run = {
        "kind": manifest.kind,
        "runDigest": manifest.digest,
        "partial": manifest.partial,
        "shard": manifest.shard,
        "counts": manifest.counts,
    }
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": archive_name, "digest": {"sha256": archive_sha256}, "annotations": about_run}],
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": {
            "result": result,
            "configuration": [
                {"name": name, "digest": {"sha256": checksum}}
                for name, checksum in sorted(manifest.files.items())
                if name.startswith(("locks/", "sources/"))
            ],
            "passedTests": cases("holds"),
            "warnedTests": cases("hazard"),
            "failedTests": [*cases("violated", "error"), *objections],
        },
    }


def _destination(run: SavedRun, out: Path | None) -> Path:
    whole = run.path.resolve()
    if out is None:
        named = whole if run.path.name in ("", "..") else run.path
        return named.with_name(f"{named.name}.zip") if whole.is_dir() else named
    if whole.is_dir() and out.resolve().is_relative_to(whole):
        raise InputError(f"{out} is inside the run that it would hold. Choose another place with -o.")
    return out


def _add(archive: zipfile.ZipFile, run: SavedRun, name: str, *, compress: bool) -> None:
    member = zipfile.ZipInfo(name, _EARLIEST_ZIP_TIME)
    # Only on request, since zlib and zlib-ng compress the same bytes differently.
    member.compress_type = zipfile.ZIP_DEFLATED if compress else zipfile.ZIP_STORED
    member.create_system = _UNIX
    member.external_attr = (stat.S_IFREG | 0o644) << 16
    with run.open(name) as (source, member.file_size), archive.open(member, "w") as target:
        shutil.copyfileobj(source, target)


def _sha256_of(file: Any) -> str:
    return hashlib.file_digest(file, "sha256").hexdigest()
