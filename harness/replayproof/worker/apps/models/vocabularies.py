"""Counting tokens with tiktoken, as OpenAI's chat models do. It would download its vocabulary."""

from __future__ import annotations

import functools
import os
from typing import Any

from replayproof.wire.models import StandInForModels, tokens_in
from replayproof.worker.apps.calls import Interceptor


def install(stand_in: StandInForModels) -> None:
    Interceptor({"tiktoken.registry.get_encoding": _estimating}).install()


class _Estimate:
    """A token is a few characters, read as a number."""

    special_tokens_set: frozenset[str] = frozenset()

    def __init__(self, name: str) -> None:
        self.name = name

    def encode(self, text: str, **options: Any) -> list[int]:
        return [int.from_bytes(b"\1" + token.encode(errors="replace"), "big") for token in tokens_in(text)]

    encode_ordinary = encode

    def decode(self, tokens: list[int], errors: str = "replace") -> str:
        spelled = (token.to_bytes((token.bit_length() + 7) // 8, "big")[1:] for token in tokens)
        return b"".join(spelled).decode()


def _estimating(get_encoding: Any) -> Any:
    @functools.wraps(get_encoding)
    def estimated(encoding_name: str) -> Any:
        if os.environ.get("TIKTOKEN_CACHE_DIR"):  # The app brings its own.
            return get_encoding(encoding_name)
        # The real class adds the methods for batches.
        return type("Encoding", (_Estimate, get_encoding.__globals__["Encoding"]), {})(encoding_name)

    return estimated
