"""The threads of an audit's causes, for its page: short lists inside it, and long ones in parts beside it."""

import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from replayproof.model.audit import Cause, ThreadGroup
from replayproof.receipts import SavedRun
from replayproof.receipts.page_parts import write_parts

_MOST_INSIDE = 5_000


@dataclass(frozen=True)
class PageList:
    ids: list[str]
    parts: list[str]


def page_lists(run: SavedRun, groups: Iterable[Cause | ThreadGroup], page: Path) -> dict[str, PageList]:
    """By the file of each list."""
    lists, room = {}, _MOST_INSIDE
    for file, count in {group.file: group.count for group in groups if group.file}.items():
        ids = saved_ids(run, file)
        if count <= room:
            lists[file], room = PageList(list(ids), []), room - count
        else:
            lists[file] = PageList([], [name for name, _ in write_parts(page, ids)])
    return lists


def saved_ids(run: SavedRun, file: str) -> Iterator[str]:
    further = (f"{file.removesuffix('.txt')}.{number}.txt" for number in itertools.count(2))
    for name in (file, *itertools.takewhile(run.manifest.files.__contains__, further)):
        for line in run.read(name).decode().split("\n")[:-1]:
            yield json.loads(line) if line.startswith('"') else line
