"""The one table that turns a fault's code and facts into words. Nothing reads them back.

Its entries lie in `apps`, `deploys` and `runtime`. A code that several of them have is one entry, to which
each adds its own `how`s. Each also brings the forms that its texts use.
"""

import string
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from replayproof.findings.words import apps, deploys, runtime
from replayproof.findings.words.entries import Advice, IfFact, Text, parts_of
from replayproof.findings.words.facts import PHRASES
from replayproof.judging.faults import MOST_LISTED, OF_THE_NEW_CODE, Fault
from replayproof.report.wording import listed


class Words(NamedTuple):
    code: str
    """As it is reported."""
    summary: str
    details: list[str]
    cause: str
    remedy: str


def _joined(*tables: Mapping[str, Any]) -> dict[str, Any]:
    joined: dict[str, Any] = {}
    for table in tables:
        if twice := joined.keys() & table.keys():
            raise ValueError(f"The table of words has these twice: {sorted(twice)}")
        joined |= table
    return joined


_PARTS = (apps, deploys, runtime)
CODES: dict[str, dict[str, Advice]] = {
    code: _joined(*(other.CODES.get(code, {}) for other in _PARTS)) for part in _PARTS for code in part.CODES
}
FORMS: dict[str, Callable[[Any], str]] = _joined(*(part.FORMS for part in _PARTS))


def cause_of(fault: Fault) -> str:
    """The `how` under which the fault's words stand in its code's entry."""
    how = fault.how.removeprefix(OF_THE_NEW_CODE)
    while how and how not in CODES[fault.code]:
        how = how.rpartition("/")[0]
    return how


def words_for(fault: Fault, **context: Any) -> Words:
    """`context` has further facts. Among them, `hows` has the `how` of each sighting of the fault."""
    advice = CODES[fault.code][cause_of(fault)]
    fields = {**vars(fault), "hows": (fault.how,), **fault.facts, **context}
    summary, cause, remedy = (_filled(text, fields) for text in (advice.summary, advice.cause, advice.remedy))
    return Words(advice.code or fault.code, summary, lines_of(fields.get(advice.details)), cause, remedy)


def summary_and_sighting(fault: Fault) -> tuple[str, str]:
    """The words that need no more than the fault itself: its summary, and what this sighting showed."""
    advice, fields = CODES[fault.code][cause_of(fault)], {**vars(fault), **fault.facts}
    return _filled(advice.summary, fields), _filled(advice.seen, fields)


def lines_of(fact: Any) -> list[str]:
    """A line for each of the fact's first items."""
    items = fact if isinstance(fact, tuple | list) else [fact] if fact else []
    more = [f"and {len(items) - MOST_LISTED} more"] if items[MOST_LISTED:] else []
    return [*map(told, items[:MOST_LISTED]), *more]


def told(fact: Any) -> str:
    if type(fact) in PHRASES:
        return _filled(PHRASES[type(fact)][fact.kind], vars(fact))
    return listed(map(told, fact)) if isinstance(fact, tuple) else str(fact)


class _Forms(string.Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        return FORMS[format_spec](value) if format_spec else told(value)


def _filled(text: Text, fields: Mapping[str, Any]) -> str:
    parts = (part for part in parts_of(text) if not isinstance(part, IfFact) or fields.get(part.fact))
    return _Forms().vformat(
        "".join(part if isinstance(part, str) else part.text for part in parts), (), fields
    )
