"""From a page to its run's evidence, and the commands that a reader can paste."""

import contextlib
import os
import shlex
import urllib.parse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from replayproof.errors import InputError
from replayproof.model.digests import source_file
from replayproof.model.receipt import NO_STORE, Receipt
from replayproof.receipts import SavedRun
from replayproof.receipts.atomic import write_atomically
from replayproof.receipts.layout import MANIFEST


class PagePath(str):
    """A word of a command that is a path from the page's folder. Opened as a file, the page completes it."""


Command = Sequence[str]


@dataclass(frozen=True)
class RunLinks:
    run: SavedRun
    itself: PagePath
    files: str
    """The folder of its files, from the page's."""

    @classmethod
    def of(cls, run: SavedRun, folder: Path, number: int = 1) -> "RunLinks":
        itself = PagePath(os.path.relpath(run.path.resolve(), folder.resolve()))
        return cls(run, itself, itself if run.path.is_dir() else f"run-{number}")

    def unpack(self, folder: Path) -> None:
        """A page cannot link into a zip, so a zip's evidence is laid beside it."""
        if self.run.path.is_dir():
            return
        manifest = self.run.manifest
        for name in (MANIFEST, *manifest.files, *(entry.file for entry in manifest.receipts)):
            with contextlib.suppress(InputError):  # The page and `verify` tell of what cannot be read.
                content = self.run.read(name)
                write_atomically(folder / self.files / name, content)

    def path(self, relative: str) -> PagePath:
        return PagePath(relative if self.files == "." else f"{self.files}/{relative}")

    def sources(self, receipt: Receipt) -> dict[str, PagePath]:
        """Those that the run holds, by name, the story first."""
        used = sorted(receipt.inputs.sources.items(), key=lambda each: each[0] != receipt.about.story)
        saved = {name: source_file(name, content) for name, content in used}
        return {name: self.path(file) for name, file in saved.items() if file in self.run.manifest.files}

    def rerun(self, receipt: Receipt) -> Command | None:
        if receipt.about.story is None:
            return self._run_script(receipt) if self.run.manifest.kind == "bisect" else None
        url = store_options([receipt.inputs.store]) if _is_a_url(receipt.inputs.store) else []
        return ["replayproof", "verify", self.itself, "--rerun", "--case", receipt.case, *url]

    def _run_script(self, receipt: Receipt) -> Command | None:
        """A bisection's plain script, in that trial's lock."""
        script = self.sources(receipt).get(receipt.inputs.scenario)
        locks = [
            each.lock for each in self.run.manifest.environments if each.name in receipt.run.environments
        ]
        if not (script and locks):
            return None
        return ["uv", "run", "--no-project", "--with-requirements", self.path(locks[0]), script]


def store_options(stores: Iterable[str]) -> list[str]:
    """No run saves a URL, so the reader must fill that in."""
    given = ("postgresql://USER@HOST/DATABASE" if _is_a_url(each) else each for each in stores)
    return [word for store in given if store != NO_STORE for word in ("--store", store)]


def is_path(selector: str) -> bool:
    return "/" in selector or selector.endswith(".py")


def _is_a_url(store: str) -> bool:
    return store.startswith("postgresql") and ":" not in store


def href(path: str) -> str:
    return urllib.parse.quote(path, errors="backslashreplace")


def shell_words(command: Command) -> list[tuple[str, str | None]]:
    """Each word as a shell takes it, and its address if it is a path."""
    return [(shlex.quote(word), href(word) if isinstance(word, PagePath) else None) for word in command]
