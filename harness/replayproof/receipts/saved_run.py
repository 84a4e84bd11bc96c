"""Reading a run that may have come from anyone."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Protocol, TypeVar

from replayproof.errors import InputError
from replayproof.model.digests import sha256
from replayproof.model.manifest import MANIFEST_SCHEMA, Manifest, ReceiptEntry
from replayproof.model.receipt import Receipt
from replayproof.receipts.documents import read_document, read_receipt
from replayproof.receipts.folder_files import FolderFiles
from replayproof.receipts.layout import MANIFEST, MAX_FILE_BYTES, MAX_MANIFEST_BYTES, MIB, stays_inside

_Conclusion = TypeVar("_Conclusion")


class _Files(Protocol):
    def names(self) -> list[str]: ...
    def size(self, relative: str) -> int: ...
    def open(self, relative: str) -> contextlib.AbstractContextManager[IO[bytes]]: ...


class SavedRun:
    """A run's folder or archive. Whatever cannot be read raises `InputError`, which names the file."""

    def __init__(self, path: Path, files: _Files) -> None:
        self.path = path
        """The folder or the zip."""
        self._files = files
        content = self.read(MANIFEST)
        self.manifest = read_document(content, self.where(MANIFEST), Manifest, MANIFEST_SCHEMA)
        self.manifest_sha256 = sha256(content)

    def names(self) -> list[str]:
        """Every file that is there, listed in the manifest or not."""
        return self._files.names()

    def where(self, relative: str) -> str:
        return f"{self.path}/{relative}"

    def read(self, relative: str) -> bytes:
        limit = MAX_MANIFEST_BYTES if relative == MANIFEST else MAX_FILE_BYTES
        with self.open(relative) as (file, size):
            if size > limit:
                raise InputError(f"larger than {limit // MIB} MiB, which is the limit")
            return file.read(size)

    @contextlib.contextmanager
    def open(self, relative: str) -> Iterator[tuple[IO[bytes], int]]:
        """A file and its size, for what is too large to `read`."""
        try:
            if not stays_inside(relative):
                raise InputError("points outside the run")
            try:
                size, opened = self._files.size(relative), self._files.open(relative)
            except OSError as error:
                raise InputError(error.strerror) from None
            with opened as file:
                yield file, size
        except InputError as error:
            raise InputError(f"{self.where(relative)}: {error}") from None

    def receipt(self, entry: ReceiptEntry) -> Receipt:
        """Refuses a receipt that is not the one the manifest lists."""
        return read_receipt(self._unedited(entry.file, entry.sha256), self.where(entry.file))

    def receipts(self) -> Iterator[Receipt]:
        return map(self.receipt, self.manifest.receipts)

    def conclusion(self, file: str, kind: type[_Conclusion], schema: str) -> _Conclusion:
        """What a command made of the run's receipts, such as a comparison. Refuses an edited one."""
        content = self._unedited(file, self.manifest.files.get(file))
        return read_document(content, self.where(file), kind, schema)

    def _unedited(self, file: str, listed: str | None) -> bytes:
        content = self.read(file)
        if sha256(content) != listed:
            raise InputError(
                f"{self.where(file)}: edited since the run.\nSee: replayproof verify {self.path}"
            )
        return content


def open_run(path: Path | str) -> SavedRun:
    """`path` is a run's folder, its manifest.json, or a zip of it."""
    path = Path(path)
    if path.name == MANIFEST and path.is_file():
        path = path.parent
    try:
        if path.is_dir():
            if not (path / MANIFEST).exists():
                raise InputError(f"{path} is not a saved run: it has no {MANIFEST}.{_runs_below(path)}")
            return SavedRun(path, FolderFiles(path))
        if not path.is_file():
            raise InputError(f"{path}: no such run. Give a run's folder, its {MANIFEST} or its zip.")
        # zipfile takes as long to import as a small folder takes to verify.
        from replayproof.receipts.zip_files import ZipFiles

        return SavedRun(path, ZipFiles(path))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _runs_below(folder: Path) -> str:
    below = sorted(folder.glob(f"*/{MANIFEST}"))
    return f' Did you mean "{below[-1].parent}"?' if below else ""
