"""Savers whose calls are not atomic. Only a kill inside a call tells them from a sound one.

replayproof run crash sweep --store examples/savers/torn_saves.py:CommitsEachWrite
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from planted_faults import Planted


class CommitsEachWrite(Planted):
    """As on a key-value store that takes one item per request."""

    def write(self, statement: str, rows: Sequence[Any]) -> None:
        for row in rows:
            super().write(statement, [row])


class Autocommits(Planted):
    """One `executemany`, which outside a transaction is a commit for each row."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        self.database.isolation_level = None


class AddsValuesLater(Planted):
    """Publishes a checkpoint before its values are there."""

    def put(self, config: Any, checkpoint: Any, metadata: Any, new_versions: Any) -> Any:
        super().put(config, {**checkpoint, "channel_values": {}}, metadata, new_versions)
        return super().put(config, checkpoint, metadata, new_versions)
