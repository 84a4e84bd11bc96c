"""The words for the faults of LangGraph and its savers."""

from collections.abc import Callable
from typing import Any

from replayproof.findings.words.entries import Advice

CODES: dict[str, dict[str, Advice]] = {}
FORMS: dict[str, Callable[[Any], str]] = {}
