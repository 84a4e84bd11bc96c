"""Printing. Results go to stdout, progress to stderr, and users' text never drives the terminal."""

import contextlib
import os
import re
import signal
import sys
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import click

if TYPE_CHECKING:
    from replayproof.runner.meter import Bar

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"holds": "green", "hazard": "yellow", "violated": "red", "error": "magenta"}


def plain(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return text.replace("\n", "\\n")


def say(text: str = "", *, verdict: str | None = None, err: bool = False) -> None:
    """Print a line, in the colour of `verdict` if this is a terminal that wants colour."""
    colour = None if os.environ.get("NO_COLOR") else _COLOURS.get(verdict or "")
    with progress.above_bars():
        click.echo(click.style(plain(text), fg=colour) if colour else plain(text), err=err)


def say_line(text: str, *, verdict: str | None = None, err: bool = False) -> None:
    """For a line that holds ids or names, none of which may start a line of its own."""
    say(one_line(text), verdict=verdict, err=err)


def note(text: str) -> None:
    say_line(text, err=True)


class _Progress:
    """What commands give as `Options.progress`. tqdm is imported only where it draws."""

    def __init__(self) -> None:
        self.above_bars: Callable[[], contextlib.AbstractContextManager[None]] = contextlib.nullcontext

    def __call__(self, text: str) -> None:
        note(text)

    def can_draw(self) -> bool:
        return sys.stderr.isatty() and os.environ.get("TERM") != "dumb"

    def open_bar(self, seconds: float | None) -> "Bar":
        from replayproof.cli.progress_bar import TerminalBar, hidden

        self.above_bars = hidden
        return TerminalBar(seconds)


progress = _Progress()


def say_json(document: Any) -> None:
    import json

    import msgspec

    click.echo(json.dumps(msgspec.to_builtins(document), indent=2))


def fail(message: str, exit_code: int) -> NoReturn:
    for argument in sys.argv[1:]:  # The message's own lines stay, but a name that it quotes starts none.
        for given in filter(str.strip, (argument, argument.partition("=")[2])):
            message = message.replace(given, one_line(given))
    say(f"error: {message}", err=True)
    sys.exit(exit_code)


@contextlib.contextmanager
def stop_on_signals() -> Iterator[None]:
    """Make SIGTERM and SIGHUP unwind like Ctrl-C, and let no second signal cut the clean-up short."""
    stopping = False

    def stop(_number: int, _frame: Any) -> None:
        nonlocal stopping
        if not stopping:
            stopping = True
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    earlier = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
