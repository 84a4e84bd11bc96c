"""How a request can end other than by returning."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator


class Observed(Exception):
    """Wraps what the code under test raised, which is an observation and no fault of the harness."""


class Lacks(Exception):
    """The release lacks the capability of this name. Found by looking, never inferred from an exception."""


class Refused(Exception):
    """The story or the user asked for something that cannot be done. Shown without a traceback."""


class UnfitRelease(Refused):
    """This LangGraph lacks what the request relies on, which is no fault of the user's input."""

    def __init__(self, why: str) -> None:
        super().__init__(f"cannot judge: {why}")


@contextlib.contextmanager
def observing() -> Iterator[None]:
    try:
        yield
    except (Observed, Lacks, Refused):
        raise
    except Exception as error:
        raise Observed from error
