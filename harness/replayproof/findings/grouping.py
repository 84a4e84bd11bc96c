"""From the sightings of faults to one finding for each, with its id and its acceptance."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from replayproof.findings.words import CODES, words_for
from replayproof.judging.faults import SEVERITIES, Fault
from replayproof.model.digests import canonical_digest
from replayproof.model.finding import Finding


@dataclass(frozen=True)
class FaultSighting:
    """A command's subclass adds its evidence."""

    fault: Fault
    seen_in: str


Seen = TypeVar("Seen", bound=FaultSighting)
Key = TypeVar("Key", bound=Hashable)
Found = TypeVar("Found", bound=Finding)


def grouped(sightings: Iterable[Seen], identity: Callable[[Seen], Key]) -> dict[Key, list[Seen]]:
    """Keeps the gravest of each group: a fault that needs no mishap is not put down to one that shows it."""
    groups: dict[Key, list[Seen]] = {}
    for sighting in sightings:
        groups.setdefault(identity(sighting), []).append(sighting)
    for group in groups.values():
        gravest = min((sighting.fault.verdict for sighting in group), key=SEVERITIES.index)
        group[:] = [sighting for sighting in group if sighting.fault.verdict == gravest]
    return groups


def finding_id(identity: Sequence[Any]) -> str:
    """`identity` is plain JSON made of a fault's fields, and never of words."""
    return canonical_digest(list(identity))[:8]


def finding_of(
    kind: type[Found],
    identity: Sequence[Any],
    sightings: Sequence[FaultSighting],
    *,
    where: str,
    accept: Mapping[str, str],
    context: Mapping[str, Any] | None = None,
    clean: Callable[[str], str] = str,
    **evidence: Any,
) -> Found:
    """Tells the first of the sightings.

    `accept` has the reason for each accepted id, which may be empty. `context` has further facts for the
    words. `clean` scrubs the texts that can hold a value. `evidence` has the fields that `kind` adds.
    """
    fault, own_id = sightings[0].fault, finding_id(identity)
    words = words_for(fault, hows=tuple(sighting.fault.how for sighting in sightings), **(context or {}))
    return kind(
        id=own_id,
        code=words.code,
        verdict=fault.verdict,
        where=where,
        node=fault.node,
        summary=clean(words.summary),
        details=list(map(clean, words.details)),
        cause=words.cause,
        remedy=words.remedy,
        seen_in=sorted({sighting.seen_in for sighting in sightings}),
        scope=fault.scope,
        accepted=own_id in accept,
        reason=accept.get(own_id) or None,
        **evidence,
    )


def gravest_first(findings: Iterable[Found], codes: Iterable[str] = CODES) -> list[Found]:
    """By verdict, and then in the order of `codes`."""
    order = {code: place for place, code in enumerate(codes)}

    def rank(finding: Finding) -> tuple[Any, ...]:
        gravity = SEVERITIES.index(finding.verdict), order.get(finding.code, len(order))
        return *gravity, finding.where, finding.scope, finding.id

    return sorted(findings, key=rank)


def unmatched_acceptances(accept: Iterable[str], findings: Iterable[Finding]) -> list[str]:
    ids = {finding.id for finding in findings}
    return [accepted for accepted in accept if accepted not in ids]
