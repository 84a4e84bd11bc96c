"""Files of thread ids, one for each cause or other group. They fill up on disk, not in memory."""

import dataclasses
import json
import tempfile
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Generic, TypeVar

from replayproof.model.audit import LISTS_FOLDER, ThreadGroup
from replayproof.receipts import RunFolder

_Key = TypeVar("_Key", bound=Hashable)
_SAMPLE_IDS = 5
_BUFFERED = 200
_PART_BYTES = 32 * 2**20


@dataclasses.dataclass
class _IdList:
    name: str
    count: int = 0
    sample: list[str] = dataclasses.field(default_factory=list)
    unwritten: list[str] = dataclasses.field(default_factory=list)


class ThreadLists(Generic[_Key]):
    def __init__(self, scratch: Path, label: Callable[[_Key], str]) -> None:
        """`label` names the file of a new key."""
        self._folder, self._label = Path(tempfile.mkdtemp(dir=scratch)), label
        self._lists: dict[_Key, _IdList] = {}

    def __len__(self) -> int:
        return len(self._lists)

    def add(self, key: _Key, thread_id: str) -> None:
        if key not in self._lists:
            self._lists[key] = _IdList(self._label(key))
        ids = self._lists[key]
        ids.count += 1
        if ids.count <= _SAMPLE_IDS:
            ids.sample.append(thread_id)
        is_plain = thread_id.isprintable() and not thread_id.startswith('"')
        ids.unwritten.append(f"{thread_id if is_plain else json.dumps(thread_id)}\n")
        if len(ids.unwritten) >= _BUFFERED:
            self._flush(ids)

    def groups(self) -> dict[_Key, ThreadGroup]:
        return {
            key: ThreadGroup(
                key if isinstance(key, str) else None, ids.count, ids.sample, f"{LISTS_FOLDER}{ids.name}.txt"
            )
            for key, ids in self._lists.items()
        }

    def save(self, folder: RunFolder) -> None:
        for ids in self._lists.values():
            self._flush(ids)
            save_lines(folder, self._folder / ids.name, f"{LISTS_FOLDER}{ids.name}.txt")

    def _flush(self, ids: _IdList) -> None:
        with (self._folder / ids.name).open("a", encoding="utf-8") as file:
            file.writelines(ids.unwritten)
        ids.unwritten.clear()


def save_lines(folder: RunFolder, source: Path, name: str) -> None:
    """What is too long for one file of a run goes on in NAME.2.txt, and so on."""
    stem, _, suffix = name.rpartition(".")
    with source.open("rb") as file:
        for number, part in enumerate(iter(lambda: file.read(_PART_BYTES) + file.readline(), b""), 1):
            folder.add_file(f"{stem}.{number}.{suffix}" if number > 1 else name, part)


def numbered_lists(scratch: Path, prefix: str) -> ThreadLists[str | None]:
    """For keys that cannot name a file."""
    lists: ThreadLists[str | None] = ThreadLists(scratch, lambda _: f"{prefix}-{len(lists) + 1}")
    return lists
