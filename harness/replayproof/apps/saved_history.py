"""A history as it is saved beside its receipt: values are hashed unless the user asks to see them."""

import json
from collections.abc import Sequence
from typing import Any

from replayproof.model.digests import sha256
from replayproof.plays.history import History
from replayproof.plays.plan import Plan
from replayproof.runner.scrubbing import Scrubber
from replayproof.wire.points import Point
from replayproof.wire.records import Record

_OF_EVENTS = {"arguments", "key", "value", "answer", "target", "before", "after", "nodes", "given", "calls"}
_VALUES = {*_OF_EVENTS, "state", "returned", "schema"}
_MESSAGES = {"message", "unrealistic"}
# `text` is for the terminal alone, and the last three hold a plan's values. The others differ on every run.
_LEFT_OUT = {"checkpoint", "mark", "prompt", "text", "conversation", "replies", "reseeded"}


def encoded(
    plan_id: str,
    plan: Plan,
    history: History,
    secrets: Sequence[str],
    *,
    show_values: bool,
    salt: bytes = b"",
) -> bytes:
    scrub = Scrubber({}, secrets)

    def saved(name: str, value: Any, owner: Record) -> Any:
        if isinstance(value, Point):
            return str(value)
        if value is None or isinstance(value, Record):
            return value
        if name in _MESSAGES:
            return scrub.log(value)
        if name == "points":
            return [str(point) for point in value if point.has_saved]
        if name not in _VALUES or type(owner).__module__ == Plan.__module__:
            return value
        return (
            scrub.value(value)
            if show_values
            else f"sha256:{sha256(salt + json.dumps(value, sort_keys=True).encode())[:16]}"
        )

    def fields(record: Record) -> dict[str, Any]:
        kept = ((name, value) for name, value in vars(record).items() if name not in _LEFT_OUT)
        return {"is": type(record).__name__} | {
            "saves" if name == "points" else name: saved(name, value, record) for name, value in kept
        }

    document = {"id": plan_id, "plan": plan, "history": history}
    return json.dumps(document, separators=(",", ":"), default=fields).encode()


def joined(plays: Sequence[bytes]) -> bytes:
    """One play to a line."""
    return b"[\n" + b",\n".join(plays) + b"\n]\n"
