"""How far long work has come: a bar where the caller can draw one, and else a line now and then."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, Self, TypeVar, runtime_checkable

_SECONDS_BETWEEN_LINES = 2.0
_Item = TypeVar("_Item")


class Bar(Protocol):
    def show(self, text: str, done: int, total: int | None) -> None: ...

    def close(self) -> None: ...


@runtime_checkable
class Bars(Protocol):
    """An `Options.progress` that can do more than print lines."""

    def can_draw(self) -> bool: ...

    def open_bar(self, seconds: float | None) -> Bar: ...


class Meter:
    def __init__(self, progress: Callable[[str], None], what: str, *, seconds: float | None = None) -> None:
        """`what` follows the numbers, as in "3 of 8 cases". `seconds` is for work that ends by the clock."""
        self._progress, self._what, self._seconds = progress, what, seconds
        self._bars = progress if isinstance(progress, Bars) and progress.can_draw() else None
        self._bar: Bar | None = None
        self._told = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def is_drawn(self) -> bool:
        """Only then is it worth any work to learn the total."""
        return self._bars is not None

    def show(self, done: int, total: int | None = None) -> None:
        """The total may change from call to call."""
        text = f"{done:,}{f' of {total:,}' if total else ''} {self._what}"
        if total is not None and done >= total:
            self.close()
        elif self._bars:
            self._bar = self._bar or self._bars.open_bar(self._seconds)
            self._bar.show(text, done, total)
        elif time.monotonic() - self._told > _SECONDS_BETWEEN_LINES:
            self._told = time.monotonic()
            self._progress(text)

    def over(self, items: Iterable[_Item], total: int) -> Iterator[_Item]:
        """An item is done when the next is asked for."""
        self.show(0, total)
        for done, item in enumerate(items, 1):
            yield item
            self.show(done, total)

    def close(self) -> None:
        bar, self._bar = self._bar, None
        if bar:
            bar.close()
