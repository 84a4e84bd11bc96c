"""Points: the places where a run can be watched, held and killed.

A point is named by what it means, never by when it arrived:

    node:review   node:sub/review        entering a node
    before:effect:pay   effect:pay       an effect, about to fire and having fired
    before:put:3   after:put:sub/0       saving the checkpoint of a step
    before:put_writes:review   after:…   saving what a task wrote
    before:get_tuple   after:get_tuple:sub
    inside:put:3@reply2                  within such a call, on request: see `worker.inside`

The second time that one request passes a point, it is `NAME#2`.
"""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass

from replayproof.wire.records import Record

_SPELLING = re.compile(
    r"(?:(?P<inside>inside):|(?P<edge>before|after):)?(?P<kind>[^:#@]*):?(?P<name>.*?)"
    r"(?:#(?P<count>[2-9]|[1-9][0-9]+))?(?(inside)(?:@(?P<step>[a-z]+)(?P<number>[0-9]+))?)",
    re.DOTALL,
)


@dataclass(frozen=True, repr=False)
class Point(Record):
    kind: str
    """`node`, `effect`, or the saver's method."""
    name: str = ""
    edge: str = ""
    """`before`, `after` or `inside`. A node has none, and neither has an effect that has fired."""
    count: int = 1
    step: str = ""
    """Inside a call: `statement`, `commit` or `reply`, and which of those it is."""
    number: int = 0

    @staticmethod
    @functools.lru_cache(maxsize=4096)
    def parse(spelling: str) -> Point:
        found = _SPELLING.fullmatch(spelling)
        assert found, "every part of the pattern may be empty"
        edge, count, number = found["inside"] or found["edge"], found["count"], found["number"]
        return Point(
            found["kind"], found["name"], edge or "", int(count or 1), found["step"] or "", int(number or 0)
        )

    @property
    def call(self) -> str:
        """The same at both edges of a call and inside it, such as `put:3#2`."""
        name = f":{self.name}" if self.name or self.kind != "get_tuple" else ""
        return f"{self.kind}{name}#{self.count}" if self.count > 1 else f"{self.kind}{name}"

    @property
    def is_of_a_save(self) -> bool:
        return self.kind in ("put", "put_writes")

    @property
    def has_saved(self) -> bool:
        return self.is_of_a_save and self.edge == "after"

    @property
    def has_fired(self) -> bool:
        return self.kind == "effect" and not self.edge

    def at(self, edge: str) -> Point:
        return Point(self.kind, self.name, edge, self.count)

    def __str__(self) -> str:
        step = f"@{self.step}{self.number}" if self.step else ""
        return f"{self.edge}:{self.call}{step}" if self.edge else self.call

    def __repr__(self) -> str:
        """A plan's id is made of this."""
        return repr(str(self))
