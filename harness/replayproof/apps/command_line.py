"""The user's own command again: for their terminal, and for a saved run, which holds none of their values.

In the `arguments` that come here, a flag and its value are one word: `--input=7`.
"""

import collections
import os
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from replayproof.apps.options import OPTIONS
from replayproof.runner.scrubbing import Scrubber

_NOT_REPLAYED = {"--out", "--plan", "--shard", "--scheduler", "--sarif", "--json", "--write-options"}
_URLS = {"--db": "DATABASE_URL", "--store": "STORE_URL", "--store-db": "STORE_URL"}
_WITH_VALUES = {option.flag for option in OPTIONS.values() if option.form in ("id", "json", "answer")}
_TELLS_NOTHING = re.compile(r"true|false|null|leave|\{\}|(edit:)?@.+|call:.+")
_FOLDER = re.compile(r"(@|edit:@|)(/.*)/([^/]+)/?", re.DOTALL)


def typed_command(arguments: Sequence[str], *, without: Collection[str] = ()) -> str:
    """For the terminal. What may be a secret is left to their environment."""
    words = ["replayproof"]
    for flag, value in _replayed(arguments):
        if flag in without:
            continue
        words += [flag] if flag else []
        if flag in _URLS and "://" in (value or "") and not (value or "").startswith("sqlite"):
            words.append(f'"${_URLS[flag]}"')
        elif value is not None:
            words.append(shlex.quote(value))
    return " ".join(words)


def replay_command(arguments: Sequence[str], plan: str) -> str:
    return f"{typed_command(arguments)} --plan {plan}"


def saved_command(arguments: Sequence[str], scrub: Scrubber, *, show_values: bool) -> str | None:
    """Values, secrets and this machine's folders become variables, which the shell refuses if unset."""
    names: dict[tuple[str, str], str] = {}
    used: collections.Counter[str] = collections.Counter()

    def variable(name: str, value: str) -> str:
        if (name, value) not in names:
            used[name] += 1
            numbered = f"{name}_{used[name]}" if used[name] > 1 else name
            names[name, value] = f'"${{{numbered}:?}}"'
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
    for word in arguments:
        flag, has_value, value = word.partition("=")
        name, _, text = value.partition("=")
        if not word.startswith("--"):
            yield None, word
        elif flag == "--var" and Scrubber({}, [text]).text(text) != text:
            yield flag, name
        elif flag not in _NOT_REPLAYED:
            yield flag, value if has_value else None
