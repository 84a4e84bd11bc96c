"""The words for what a deploy does to stored threads."""

from collections.abc import Callable
from typing import Any

from replayproof.findings.words.entries import Advice

CODES: dict[str, dict[str, Advice]] = {}
FORMS: dict[str, Callable[[Any], str]] = {}
