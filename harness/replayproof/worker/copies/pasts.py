"""What went into a copied thread: its config, and each turn's input and answers."""

from __future__ import annotations

from typing import Any, NamedTuple

from langchain_core.messages import BaseMessage

from replayproof.worker.apps.models.conversations import (
    answers_in,
    input_of,
    root_checkpoint,
    without_abandoned_branches,
)
from replayproof.worker.copies.rows import Row, saver_with

_LANGGRAPHS_OWN = ("source", "step", "thread_id", "run_id")
_ITS_PREFIXES = ("checkpoint_", "langgraph_", "ls_", "lc_", "__")


class StoredTurn(NamedTuple):
    input: Any
    answers: list[Any]


def configurable_of(rows: list[Row]) -> dict[str, Any]:
    """Savers copy a run's plain `configurable` entries, such as a user's id, into the metadata."""
    metadata = rows[0].metadata if isinstance(rows[0].metadata, dict) else {}
    return {
        key: value
        for key, value in metadata.items()
        if isinstance(value, (str, int, float))
        and key not in _LANGGRAPHS_OWN
        and not key.startswith(_ITS_PREFIXES)
    }


def line_of(rows: list[Row], serde: Any) -> list[Any]:
    """The checkpoints that led to the latest, oldest first, with those of subgraphs."""
    return without_abandoned_branches(saver_with(rows, serde, whole=True).list(None))


def turns_of(line: list[Any]) -> list[StoredTurn]:
    """Empty unless the very first checkpoint holds an input, which `durability="exit"` leaves out."""
    roots = [each for each in line if not each.config["configurable"]["checkpoint_ns"]]
    starts = [each.checkpoint["id"] for each in roots if input_of(each)]
    if not starts or starts[0] != roots[0].checkpoint["id"] or roots[0].parent_config:
        return []
    turns: dict[str, list[Any]] = {start: [] for start in starts}
    for each in line:
        turns[max(start for start in starts if start <= root_checkpoint(each))].append(each)
    return [StoredTurn(input_of(saved[0])[0], answers_in(saved)) for saved in turns.values()]


def last_input(rows: list[Row], serde: Any) -> list[Any]:
    """As a new turn: a message with its old id would replace the stored one."""
    own = [each for each in rows if not each.namespace and each.metadata.get("source") == "input"]
    found = saver_with(own[:1], serde).list(None)
    return [_without_ids(given) for each in found for given in input_of(each)]


def _without_ids(value: Any) -> Any:
    if isinstance(value, BaseMessage):
        return value.model_copy(update={"id": None})
    if type(value) is dict:
        is_message = "content" in value and ("role" in value or "type" in value)
        return {key: _without_ids(item) for key, item in value.items() if not (is_message and key == "id")}
    return [_without_ids(each) for each in value] if type(value) is list else value
