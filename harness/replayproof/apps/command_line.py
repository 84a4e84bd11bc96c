"""The user's own command again: for their terminal, and for a saved run, which holds none of their values."""

import collections
import os
import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path

from replayproof.runner.scrubbing import Scrubber

_SWITCHES = {
    "--json",
    "--write-options",
    "--show-values",
    "--show-source",
    "--exact",
    "--no-fork",
    "--rehearse",
    "--no-rehearse",
    "--finished",
}
_NOT_REPLAYED = {"--out", "--plan", "--shard", "--scheduler", "--sarif", "--json", "--write-options"}
_WITH_VALUES = {
    "--input",
    "--then",
    "--answer",
    "--reject",
    "--context",
    "--configurable",
    "--from-thread",
    "--old-answer",
    "--old-reject",
}
_TELLS_NOTHING = re.compile(r"true|false|null|leave|\{\}|(edit:)?@.+|call:.+")
_FOLDER = re.compile(r"(@|edit:@|)(/.*)/([^/]+)/?", re.DOTALL)


def replay_command(arguments: Sequence[str], plan: str) -> str:
    """For one plan. What may be a secret is left to their environment."""
    words = []
    for flag, value in _replayed(arguments):
        is_url = flag in ("--store", "--db") and "://" in (value or "")
        words += [each for each in (flag, "URL" if is_url else value) if each is not None]
    return shlex.join(["replayproof", *words, "--plan", plan])


def saved_command(arguments: Sequence[str], scrub: Scrubber, *, show_values: bool) -> str | None:
    """Values, secrets and this machine's folders become variables, which the shell refuses if unset."""
    names: dict[tuple[str, str], str] = {}
    used: collections.Counter[str] = collections.Counter()

    def variable(name: str, value: str) -> str:
        if (name, value) not in names:
            used[name] += 1
            names[name, value] = f'"${{{name}{f"_{used[name]}" * (used[name] > 1)}:?}}"'
        return names[name, value]

    def kept(flag: str, value: str) -> str:
        name = flag.lstrip("-").upper().replace("-", "_") or "GRAPH"
        is_secret = scrub.text(value) != value or "://" in value
        is_value = flag in _WITH_VALUES and not _TELLS_NOTHING.fullmatch(value)
        if is_secret or (is_value and not show_values):
            return variable(f"APP_{name}", value)
        target, _, returned = value.partition("=")
        if flag == "--var" and returned and not show_values:
            return shlex.quote(f"{target}=") + variable("APP_VAR", returned)
        if flag == "--stub" and returned and not show_values and not _TELLS_NOTHING.fullmatch(returned):
            return shlex.quote(f"{target}=") + variable("APP_STUB", returned)
        if found := _FOLDER.fullmatch(value):
            sign, folder, rest = found.groups()
            if Path(folder).is_relative_to(Path.cwd()):
                return shlex.quote(sign + os.path.normpath(os.path.join(os.path.relpath(folder), rest)))
            return sign + variable("APP_FOLDER", folder) + shlex.quote(f"/{rest}")
        return shlex.quote(value)

    words = ["replayproof"]
    for flag, value in _replayed(arguments):
        words += [flag] if flag else []
        words += [] if value is None else [kept(flag or "", value)]
    return " ".join(words) if arguments else None


def _replayed(arguments: Sequence[str]) -> Iterator[tuple[str | None, str | None]]:
    """Each flag with its value. An argument has no flag, and a switch no value."""
    words = iter(arguments)
    for word in words:
        flag, has_value, value = word.partition("=")
        if word == "--":
            continue
        if not word.startswith("--"):
            yield None, word
        elif flag in _SWITCHES:
            yield from [(flag, None)] * (flag not in _NOT_REPLAYED)
        else:
            value = value if has_value else next(words, "")
            name, _, text = value.partition("=")
            if flag == "--var" and Scrubber({}, [text]).text(text) != text:
                value = name
            yield from [(flag, value)] * (flag not in _NOT_REPLAYED)
