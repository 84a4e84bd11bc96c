"""Histories, read back from a check's saved run. Their values are hashes unless the user chose otherwise."""

import dataclasses
import json
from collections.abc import Iterator
from typing import Any

from replayproof.model.check import HISTORIES_FOLDER
from replayproof.plays.conversation import Answer
from replayproof.plays.events import Ask, Call, CodeLine, Execution, Made, Started, Write
from replayproof.plays.history import AppError, Delivery, Exchange, History, Question, Stop, Unmet
from replayproof.plays.plan import Mishap
from replayproof.receipts import SavedRun
from replayproof.wire.points import Point

_KINDS = (History, Exchange, Delivery, Question, Answer, Stop, AppError, Unmet, Mishap, Execution, CodeLine)
_BY_NAME: dict[str, Any] = {kind.__name__: kind for kind in (*_KINDS, Started, Call, Ask, Made, Write)}


def history_file(case: str) -> str:
    return f"{HISTORIES_FOLDER}{case}.json"


def saved_plays(run: SavedRun, case: str, plan: str | None) -> Iterator[tuple[str, History]]:
    """Of `plan` or of any, the last first, each with its id. A play is a line, parsed only when asked for."""
    if history_file(case) in run.manifest.files:
        for line in reversed(run.read(history_file(case)).split(b"\n")):
            if line.startswith(f'{{"id":"{plan or ""}'.encode()):
                play = json.loads(line.removesuffix(b","))
                yield play["id"], _revived(play["history"])


def _revived(saved: Any) -> Any:
    """Events of other kinds are left out. So are fields that this release does not know."""
    if isinstance(saved, list):
        return [_revived(item) for item in saved if not isinstance(item, dict) or item["is"] in _BY_NAME]
    if not isinstance(saved, dict):
        return saved
    kind, saved = _BY_NAME[saved["is"]], {"mark": "", **saved}
    if kind is Mishap:
        return Mishap(saved["kind"], Point.parse(saved["point"]))
    # A field of type `Any` holds a value of the user's, which may look like a record.
    fields = {part.name: part.type == "Any" for part in dataclasses.fields(kind) if part.name in saved}
    return kind(
        **{name: saved[name] if is_value else _revived(saved[name]) for name, is_value in fields.items()}
    )
