"""The two ways a command can fail without a verdict. Messages say what, where and what to do."""

from collections.abc import Callable, Iterable


class ReplayproofError(Exception):
    """A failure that is shown as a message, never as a traceback."""

    exit_code = 3
    _savable = ""

    @property
    def savable(self) -> str:
        """The message as a saved file may hold it."""
        return self._savable or str(self)

    def reworded(self, reword: Callable[[str], str]) -> "ReplayproofError":
        """With the same exit code, and with what may be saved of it still kept apart."""
        error = (InputError if self.exit_code == InputError.exit_code else HarnessError)(reword(str(self)))
        error._savable = reword(self.savable)
        return error


class InputError(ReplayproofError):
    """Bad usage or unreadable input."""

    exit_code = 2


class HarnessError(ReplayproofError):
    """The harness could not judge: a build failed, a worker hung, nothing ran."""

    exit_code = 3


def suggestion(mistyped: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with its leading space, or nothing if no name is close."""
    import difflib

    names = {name.lower(): name for name in known}
    close = difflib.get_close_matches(mistyped.lower(), names, n=1)
    return f' Did you mean "{names[close[0]]}"?' if close else ""
