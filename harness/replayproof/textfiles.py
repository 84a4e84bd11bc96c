"""Text and JSON as people save them: with a BOM, as UTF-16, with any line ending."""

import io
import json
from pathlib import Path
from typing import Any

from replayproof.errors import InputError

MAX_BYTES = 64 * 1024 * 1024
MAX_NESTING = 60
"""That of `wire.values`, which carries what is read here to the workers."""


def read_bytes(path: Path | str) -> bytes:
    try:
        with open(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_BYTES >> 20} MiB. Is it the right file?")
    return content


def decode(content: bytes, where: Path | str) -> str:
    """The text, with `\\n` for every line ending."""
    try:
        return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content)).read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{where}, line {line}: not UTF-8 or UTF-16 text.\nSave it as UTF-8.") from None


def read_text(path: Path | str) -> str:
    return decode(read_bytes(path), path)


def read_json(inline_or_file: str, what: str) -> Any:
    """JSON given inline or as `@file`. `what` names the option, for messages."""
    if inline_or_file.startswith("@"):
        path = Path(inline_or_file[1:]).expanduser()
        return parse_json(read_text(path), f"{what}: {path}")
    return parse_json(
        inline_or_file,
        what,
        remedy="JSON has double quotes and lower-case true, false and null; a plain string is '\"yes\"'. "
        "To read a file, write @FILE.",
    )


def parse_json(text: str, where: str, remedy: str = "JSON has double quotes and no comments.") -> Any:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            # By repr, since NaN differs from itself and 1 equals true.
            if key in found and repr(found[key]) != repr(value):
                raise InputError(f'{where}: the key "{key}" has two different values.\nKeep one.')
            found[key] = value
        return found

    try:
        document = json.loads(text, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{where}, line {error.lineno}, column {error.colno}: not JSON: {error.msg}.\n{remedy}"
        ) from None
    except RecursionError:
        raise _too_deep(where) from None
    except ValueError as error:
        raise InputError(f"{where}: {error}") from None
    _limit_nesting(document, where)
    return document


def _limit_nesting(document: Any, where: Path | str) -> None:
    level = [document]
    for _ in range(MAX_NESTING + 1):
        containers = (value for value in level if isinstance(value, dict | list))
        level = [
            item for value in containers for item in (value.values() if isinstance(value, dict) else value)
        ]
    if level:
        raise _too_deep(where)


def _too_deep(where: Path | str) -> InputError:
    return InputError(f"{where}: nested too deeply: the limit is {MAX_NESTING} levels.\nFlatten the value.")


def read_toml(path: Path | str) -> dict[str, Any]:
    return parse_toml(read_text(path), path)


def parse_toml(text: str, where: Path | str) -> dict[str, Any]:
    import tomllib

    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise _too_deep(where) from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{where}: not TOML: {error}.\nMend it, or have its tool write it again.") from None
    _limit_nesting(document, where)
    return document
