"""Standing in for the app's chat models, and the stored thread that can script them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from replayproof.wire.records import Operation, Record

DUMMY_KEY = "replayproof"
TAKES_STRAY_RESULTS = "replayproof_takes_stray_results"
"""A field of a request that stands for one to a provider which does not mind a result without its call."""


def text_of(content: Any) -> str:
    """Of a message's content, which is text or a list of blocks."""
    if isinstance(content, list):
        return "".join(
            str(block.get("text") or "" if isinstance(block, dict) else block) for block in content
        )
    return str(content or "")


def tokens_in(text: str) -> list[str]:
    """An estimate: English has about four characters to a token."""
    return [text[start : start + 4] for start in range(0, len(text), 4)]


@dataclass(frozen=True)
class StandInForModels(Operation[None]):
    """Before the app is imported."""

    served_by = "apps.models"
    url: str
    """Of the server that chooses the replies."""
    allowed: list[tuple[str, int | None]]
    """The hosts of `--allow`, which get those requests of a provider's SDK that ask no chat model."""


@dataclass(frozen=True)
class StoredConversation(Record):
    """In plain JSON."""

    inputs: list[Any]
    answers: list[Any]
    replies: list[dict[str, Any]]


@dataclass(frozen=True)
class ReadConversation(Operation[StoredConversation]):
    served_by = "apps.models.conversations"
    file: str
    """That `ExportThread` wrote."""
