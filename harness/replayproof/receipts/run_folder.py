"""Writing a run."""

import itertools
import threading
import time
from pathlib import Path
from typing import Self

from replayproof.errors import HarnessError, InputError
from replayproof.model.digests import sha256
from replayproof.model.manifest import Manifest, ReceiptEntry
from replayproof.model.receipt import Receipt
from replayproof.receipts.atomic import write_atomically
from replayproof.receipts.documents import readable_json
from replayproof.receipts.layout import MANIFEST, MAX_FILE_BYTES, MIB, RECEIPTS, stays_inside


class RunFolder:
    """A run's folder, open for writing. Every write is atomic, and threads may share it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.files: dict[str, str] = {}
        """SHA-256 by path of each `add_file`."""
        self._files_lock = threading.Lock()

    @classmethod
    def create(cls, out: Path | None, label: str = "run") -> Self:
        path = empty_folder(out, label)
        try:
            # Of two runs that both found the folder empty, only one can make this.
            (path / RECEIPTS).mkdir()
        except FileExistsError:
            raise _not_empty(path) from None
        except OSError as error:
            raise _cannot_write(path, error) from None
        return cls(path)

    def add_receipt(self, receipt: Receipt) -> ReceiptEntry:
        content = readable_json(receipt)
        entry = entry_for(receipt, content)
        self._write(entry.file, content)
        return entry

    def add_file(self, relative: str, content: bytes) -> None:
        content_sha256 = sha256(content)
        with self._files_lock:
            if relative not in self.files:
                self._write(relative, content)
                self.files[relative] = content_sha256
            elif self.files[relative] != content_sha256:
                raise HarnessError(f"two different files would both be saved as {self.path / relative}")

    def write_manifest(self, manifest: Manifest) -> None:
        write_atomically(self.path / MANIFEST, readable_json(manifest))

    def _write(self, relative: str, content: bytes) -> None:
        if not stays_inside(relative):
            raise HarnessError(f'"{relative}" would be saved outside the run\'s folder')
        if len(content) > MAX_FILE_BYTES:
            raise HarnessError(
                f"{relative} would be larger than {MAX_FILE_BYTES // MIB} MiB, the limit for a file of a "
                "run.\nCheck the length or the hash of a large value instead of the value."
            )
        write_atomically(self.path / relative, content)


def entry_for(receipt: Receipt, content: bytes) -> ReceiptEntry:
    """What a manifest says of a receipt that is saved as `content`."""
    return ReceiptEntry(
        case=receipt.case,
        scenario=receipt.inputs.scenario,
        store=receipt.inputs.store,
        environments=receipt.run.environments,
        parameters=receipt.inputs.parameters,
        verdict=receipt.verdict,
        file=f"{RECEIPTS}/{receipt.case}.json",
        sha256=sha256(content),
        digest=receipt.digest,
    )


def empty_folder(out: Path | None, label: str) -> Path:
    """`out` if it is new or empty; without it, a new folder under ./reports/."""
    try:
        if out is None:
            return _new_folder(Path("reports"), f"{label}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}")
        if out.exists() and not out.is_dir():
            raise InputError(f"{out} is a file. Give --out a new or empty folder.")
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()):
            raise _not_empty(out)
        return out
    except OSError as error:
        raise _cannot_write(out or Path("reports"), error) from None


def _new_folder(parent: Path, name: str) -> Path:
    parent.mkdir(exist_ok=True)
    path, attempts = parent / name, itertools.count(2)
    while True:
        try:
            path.mkdir()
            return path
        except FileExistsError:
            path = parent / f"{name}-{next(attempts)}"


def _not_empty(path: Path) -> InputError:
    return InputError(f"{path} is not empty, and evidence is never overwritten. Give --out a new folder.")


def _cannot_write(path: Path, error: OSError) -> InputError:
    return InputError(f"cannot write to {path}: {error.strerror}. Choose another folder with --out.")
