"""Values, names and numbers as a reader sees them."""

import itertools
import json
import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from replayproof.model.finding import Finding
from replayproof.model.receipt import NO_STORE
from replayproof.model.verdicts import Judgement, Verdict
from replayproof.stores import SERVERS
from replayproof.wire.values import show

LONGEST_VALUE = 600
# Each verdict has a shape, so that none depends on colour.
MARKS: dict[Verdict, str] = {
    "holds": "✓",
    "hazard": "▲",
    "violated": "✗",
    "not-applicable": "∅",
    "error": "?",
}
WORST_FIRST: tuple[Verdict, ...] = ("violated", "error", "hazard", "holds", "not-applicable")


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Across cases. Not-applicable is no answer, so it stands only where there is no other."""
    seen = set(verdicts)
    return next((verdict for verdict in WORST_FIRST if verdict in seen), "not-applicable")


def shown(encoded: Any, limit: int = LONGEST_VALUE) -> str:
    """An encoded value as Python would write it, cut to `limit` characters."""
    return clipped(_written(encoded), limit)


def shown_pair(left: Any, right: Any, limit: int = LONGEST_VALUE) -> tuple[str, str]:
    """Two encoded values, cut so that the first difference between them stays in sight."""
    first, second = _written(left), _written(right)
    start = 0
    if first != second and max(len(first), len(second)) > limit:
        alike = sum(itertools.takewhile(bool, map(operator.eq, first, second)))
        start = max(alike - limit // 2, 0)
    return clipped(first, limit, start), clipped(second, limit, start)


def message_of(finding: Judgement) -> str | None:
    """An error, or a list of faults where none was wanted, reads better without quotes and escapes."""
    observed = finding.observed
    if finding.verdict == "error" and isinstance(observed, str):
        return clipped(observed)
    if finding.verdict not in ("hazard", "violated") or finding.want != [] or not isinstance(observed, list):
        return None
    # Bare words may be a story's own values, in which a type or a space matters.
    if not observed or not all(isinstance(one, str) and (finding.code or " " in one) for one in observed):
        return None
    if len(observed) > 12:
        observed = [*observed[:9], f"... and {len(observed) - 11} more", *observed[-2:]]
    return "\n".join(map(clipped, observed))


def wanted_and_observed(finding: Judgement, limit: int = LONGEST_VALUE) -> tuple[str, str]:
    if message := message_of(finding):
        return "nothing" if finding.want == [] else shown(finding.want, limit), message
    return shown_pair(finding.want, finding.observed, limit)


def clipped(text: str, limit: int = LONGEST_VALUE, start: int = 0) -> str:
    if len(text) <= limit and not start:
        return text
    before, after = "…" if start else "", "…" if start + limit < len(text) else ""
    return f"{before}{text[start : start + limit]}{after} ({len(text):,} characters)"


def parameters_label(parameters: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={parameter_label(value)}" for name, value in parameters.items())


def parameter_label(value: Any) -> str:
    """A word stands bare, unless it could be taken for another value, as `"0"` and `"None"` could."""
    is_word = isinstance(value, str) and value[:1].isalpha() and value not in ("True", "False", "None")
    return clipped(value, 80) if is_word else shown(value, 80)


def check_label(finding: Judgement) -> str:
    """A check's name without its point, which stories put first to keep names unique."""
    return finding.check.removeprefix(f"{finding.point}: ") if finding.point else finding.check


def store_label(store: str) -> str:
    return "no store" if store == NO_STORE else store


def store_noun(stores: Collection[str]) -> str:
    """`--store` also takes servers, which a reader would not call stores."""
    return "server" if stores and all(store in SERVERS for store in stores) else "store"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def tallied(kinds: Sequence[str], nouns: Mapping[str, str]) -> str:
    """How many there are of each kind, as in "1 violation and 2 hazards"."""
    return listed(counted(kinds.count(kind), noun) for kind, noun in nouns.items() if kind in kinds)


def cause_and_remedy(finding: Finding) -> list[str]:
    return [f"Cause: {finding.cause}", f"Remedy: {finding.remedy}"]


def listed(names: Iterable[str], last: str = "and") -> str:
    *others, final = list(names) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def _written(encoded: Any) -> str:
    try:
        return show(encoded)
    except (TypeError, ValueError, LookupError, OverflowError):
        # A tag with a body that replayproof would not have written.
        return json.dumps(encoded)
