"""Where two runs' values differ, apart from the ids and times that each run makes up.

Masking everything that looks like an id or a time would hide a payment to the wrong order or a
deadline a day off. So ids that are known to be real must be equal, the others must correspond one
to one, and two times may be only as far apart as the two runs were.
"""

from __future__ import annotations

import dataclasses
import datetime
import fnmatch
import json
import re
import time
from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from replayproof.wire.records import Record
from replayproof.wire.values import decode, same_encoded, show

_TOKEN = re.compile(
    r"""(
      \d{4}-\d\d-\d\d[T\ ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?
    | (?<![0-9A-Za-z])(?:
          [0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}
        | (?:call|chatcmpl|msg|resp|fc|ctc|rs|toolu|req)[-_][0-9A-Za-z]{16,}
        | \d{10}\.\d+
        | [0-9a-f]{8,} | [0-9A-F]{8,}
      )(?![0-9A-Za-z])
    )""",
    re.VERBOSE,
)
_WORD = re.compile(r"\w+(?:[.:+-]\w+)*")
_SHORTEST_TELLING = 3
_YEAR = 366 * 86400
# Times are often rounded to the minute.
_SLACK_SECONDS = 61
_Kind = Literal["value", "type", "length", "missing", "added"]


@dataclasses.dataclass(frozen=True)
class Generated:
    """How to tell what a run made up from what it was given."""

    real: frozenset[str] = frozenset()
    """Ids and times that must be equal as they stand."""
    since: float = dataclasses.field(default_factory=time.time)
    """When the earliest of the compared runs began."""
    until: float | None = None
    """When the latest ended, if that is known."""
    ignore: tuple[str, ...] = ()
    """Globs of paths that may differ."""
    within_one_run: bool = False
    """Then two ids are two things, however they were made."""
    spelled: frozenset[str] | None = None
    """The words of the app's source. Any other key of a dict is data, and is `*` in a difference's path."""

    def knowing(self, *given: Any) -> Generated:
        """Whatever is in these JSON values came from the user or their database."""
        return dataclasses.replace(self, real=self.real | _tokens(given))

    def between(self, *spans: tuple[float, float]) -> Generated:
        """For comparing the runs that began and ended at these times."""
        return dataclasses.replace(self, since=min(spans)[0], until=max(ended for _, ended in spans))

    def learning(self, one_run: Any, another: Any) -> Generated:
        """An id that two runs share is not random. Two clocks can agree, so times prove nothing."""
        shared = {token for token in _tokens(one_run) & _tokens(another) if _moment(token) is None}
        return dataclasses.replace(self, real=self.real | shared)


@dataclasses.dataclass(frozen=True)
class Change(Record):
    """A difference as a fault may hold it: with types and lengths, and with values only if the user asks."""

    path: str
    kind: _Kind
    before: str = ""
    after: str = ""
    is_hidden: bool = False
    exact: str = dataclasses.field(default="", compare=False, repr=False)
    """As in `Difference`."""


@dataclasses.dataclass(frozen=True)
class Difference:
    path: str
    kind: _Kind
    left: Any = None
    right: Any = None
    exact: str = dataclasses.field(default="", compare=False, repr=False)
    """`path` with the keys that came from stored data. It is never saved."""

    def as_fact(self, *, values: bool = False) -> Change:
        is_hidden = self.kind == "value" and not values
        told = None if is_hidden else {"type": type_name, "length": len, "value": show}.get(self.kind)
        before, after = (str(told(side)) if told else "" for side in (self.left, self.right))
        return Change(self.path, self.kind, before, after, is_hidden, self.exact)


def differences(left: Any, right: Any, generated: Generated, path: str = "state") -> list[Difference]:
    """Both sides are encoded by `wire.values`."""
    return (
        [] if same_encoded(left, right) else list(_Comparison(generated).of(left, right, _Path(path, path)))
    )


def masked(encoded: Any, generated: Generated) -> str:
    """Text that is equal for values with no differences, as long as no path is ignored."""
    return _Comparison(generated)._masked(encoded)


def without_tuples(encoded: Any) -> Any:
    """A saver gives a tuple back as a list. That is a finding of its own, not another outcome."""
    if isinstance(encoded, list):
        return [without_tuples(item) for item in encoded]
    if not isinstance(encoded, dict):
        return encoded
    if "$tuple" in encoded:
        return without_tuples(encoded["$tuple"])
    return {key: without_tuples(item) for key, item in encoded.items()}


def texts(document: Any) -> Iterator[str]:
    """Each string and number in a JSON value, as text."""
    if isinstance(document, dict):
        document = list(document.values())
    if isinstance(document, list):
        for item in document:
            yield from texts(item)
    elif isinstance(document, str | int | float) and not isinstance(document, bool):
        yield str(document)


def words(value: Any) -> set[str]:
    return {word for text in texts(value) for word in _WORD.findall(text)}


def holds(value: Any, part: str) -> bool:
    """A number or a short text counts only as a whole word."""
    is_long = len(part) >= _SHORTEST_TELLING and not part.isdigit()
    return bool(part.strip()) and any(
        part in text if is_long else part == text or part in _WORD.findall(text) for text in texts(value)
    )


def leaves(value: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """Each part of a JSON value that is no list or dict, with the keys and indexes that lead to it."""
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, step))
    else:
        yield path, value


def type_name(encoded: Any) -> str:
    tag, body = _unwrap(encoded)
    return str(body[0]) if tag == "instance" else tag


class _Path(NamedTuple):
    exact: str
    savable: str

    def below(self, step: object, *, is_data: bool = False) -> _Path:
        return _Path(f"{self.exact}.{step}", f"{self.savable}.{'*' if is_data else step}")

    def differs(self, kind: _Kind, left: Any = None, right: Any = None) -> Difference:
        return Difference(self.savable, kind, left, right, self.exact)


class _Comparison:
    def __init__(self, generated: Generated) -> None:
        self._generated = generated
        self._to_right: dict[str, str] = {}
        self._to_left: dict[str, str] = {}

    def of(self, left: Any, right: Any, path: _Path) -> Iterator[Difference]:
        if self._ignores(path):
            return
        (tag, ours), (_, theirs) = _unwrap(left), _unwrap(right)
        if type_name(left) != type_name(right):
            yield path.differs("type", left, right)
        elif tag == "instance":
            yield from self.of(ours[1], theirs[1], path)
        elif tag == "dict":
            yield from self._of_dicts(ours, theirs, path)
        elif tag in ("list", "tuple", "set", "frozenset"):
            yield from self._of_items(ours, theirs, path, ordered=tag in ("list", "tuple"))
        elif not self._same_scalar(tag, ours, theirs):
            yield path.differs("value", left, right)

    def _of_items(
        self, left: list[Any], right: list[Any], path: _Path, ordered: bool
    ) -> Iterator[Difference]:
        if len(left) != len(right):
            yield path.differs("length", left, right)
        elif ordered:
            for index, pair in enumerate(zip(left, right, strict=True)):
                yield from self.of(*pair, path.below(index))
        else:
            # Random ids sort at random, so members cannot take part in the one-to-one pairing.
            for pair in zip(sorted(left, key=self._masked), sorted(right, key=self._masked), strict=True):
                yield from _Comparison(self._generated).of(*pair, path.below("*"))

    def _of_dicts(self, left: list[Any], right: list[Any], path: _Path) -> Iterator[Difference]:
        unpaired: dict[str, list[Any]] = {}
        for key, item in right:
            unpaired.setdefault(self._masked(key), []).append(item)
        alike: dict[str, list[Any]] = {}
        for key, item in left:
            alike.setdefault(self._masked(key), []).append(item)
        for name in {**alike, **unpaired}:
            ours, theirs = alike.get(name, []), unpaired.get(name, [])
            key, spelled = name.strip('"'), self._generated.spelled
            below = path.below(key, is_data=spelled is not None and key not in spelled)
            if len(ours) == len(theirs) == 1:
                yield from self.of(ours[0], theirs[0], below)
            elif ours and theirs:
                yield from self._of_items(ours, theirs, below, ordered=False)
            elif not self._ignores(below):
                yield below.differs("missing", ours[0]) if ours else below.differs("added", None, theirs[0])

    def _ignores(self, path: _Path) -> bool:
        return any(fnmatch.fnmatchcase(path.exact, glob) for glob in self._generated.ignore)

    def _same_scalar(self, tag: str, left: Any, right: Any) -> bool:
        if tag in ("int", "float"):
            return same_encoded(left, right) or self._close_in_time(str(left), str(right))
        if tag != "str":
            return same_encoded(left, right)
        ours, theirs = _TOKEN.split(left), _TOKEN.split(right)
        return ours[::2] == theirs[::2] and all(map(self._same_token, ours[1::2], theirs[1::2]))

    def _same_token(self, left: str, right: str) -> bool:
        if left in self._generated.real or right in self._generated.real:
            return left == right
        if (_moment(left) and _moment(right)) or (left.isdigit() and right.isdigit()):
            return left == right or self._close_in_time(left, right)
        if self._generated.within_one_run:
            return left == right
        return (
            self._to_right.setdefault(left, right) == right and self._to_left.setdefault(right, left) == left
        )

    def _close_in_time(self, left: str, right: str) -> bool:
        first, second = _moment(left), _moment(right)
        if first is None or second is None or {left, right} & self._generated.real:
            return False
        apart = (self._generated.until or time.time()) - self._generated.since
        return abs(first - second) <= apart + _SLACK_SECONDS

    def _masked(self, encoded: Any) -> str:
        def mask(found: re.Match[str]) -> str:
            token = found[0]
            is_number = token.isdigit() and not _moment(token)
            return token if is_number or token in self._generated.real else "<generated>"

        return _TOKEN.sub(mask, json.dumps(encoded, sort_keys=True, ensure_ascii=False))


def _unwrap(encoded: Any) -> tuple[str, Any]:
    """A type's tag and its body. A dict's body is its pairs, however it was encoded."""
    if not isinstance(encoded, dict):
        return ("None" if encoded is None else type(encoded).__name__), encoded
    if len(encoded) == 1 and (tag := next(iter(encoded))).startswith("$"):
        return tag[1:], decode(encoded) if tag == "$int" and len(encoded[tag]) < 20 else encoded[tag]
    return "dict", list(encoded.items())


def _tokens(document: Any) -> frozenset[str]:
    return frozenset(token for text in _texts(document) for token in _TOKEN.findall(text))


def _texts(document: Any) -> Iterator[str]:
    if isinstance(document, dict):
        document = [*document, *document.values()]
    if isinstance(document, str | int | float):
        yield str(document)
    elif isinstance(document, Iterable):
        for item in document:
            yield from _texts(item)


def _moment(token: str) -> float | None:
    """The time that a token tells: ISO 8601, or seconds to nanoseconds since 1970 if that is about now."""
    try:
        if ":" in token:
            return datetime.datetime.fromisoformat(token.replace("Z", "+00:00")).timestamp()
        number = float(token) if token.replace(".", "", 1).isdigit() else 0.0
    except (ValueError, OverflowError):
        return None
    readings = (number / 1000**power for power in range(4))
    return next((seconds for seconds in readings if abs(seconds - time.time()) < _YEAR), None)
