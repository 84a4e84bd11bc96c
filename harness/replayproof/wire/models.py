"""Standing in for the app's chat models, and the stored thread that can script them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from replayproof.wire.records import Operation, Record

DUMMY_KEY = "replayproof"


@dataclass(frozen=True)
class StandInForModels(Operation[None]):
    """Before the app is imported."""

    served_by = "apps.models"
    url: str
    """Of the server that chooses the replies."""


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
