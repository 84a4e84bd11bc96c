"""From shrunk cases to one finding for each cause."""

from collections.abc import Collection, Iterable, Sequence

from replayproof.commands.explore.known import known_hazard
from replayproof.commands.explore.wording import CODES, advice_for, harm_of
from replayproof.explore.search import THE_STORE, Symptom
from replayproof.model.digests import canonical_digest
from replayproof.model.exploration import ExploreFinding, SearchName, ShrunkCase


def explains(
    shrunk: ShrunkCase, symptom: Symptom, uses: Collection[str], environments: Sequence[str], store: str
) -> bool:
    """A case with the same symptom and all that the shrunk one takes is not shrunk itself.

    That can hide a second fault, but only until a case shows it without those features.
    """
    is_there = shrunk.environments == list(environments) or shrunk.environments in (
        [each] for each in environments
    )
    on_store = shrunk.store is None or (shrunk.store == store and THE_STORE in uses)
    return (shrunk.code, shrunk.how) == symptom and {*shrunk.takes} <= {*uses} and is_there and on_store


def name_of(shrunk: ShrunkCase) -> str:
    """Of its script, as a module's name."""
    identity = [shrunk.code, shrunk.how, shrunk.takes, shrunk.environments, shrunk.store, shrunk.number]
    return f"{shrunk.code.replace('-', '_')}_{canonical_digest(identity)[:6]}"


def findings_of(
    search: SearchName, shrunk: Iterable[ShrunkCase], accept: Collection[str]
) -> list[ExploreFinding]:
    """What is new comes first, and then the gravest."""
    groups: dict[str, list[ShrunkCase]] = {}
    for each in sorted(shrunk, key=lambda each: (len(each.takes), each.takes, each.number, each.script)):
        if each.confirmed:
            known = known_hazard(each)
            alike = (key for key, group in groups.items() if _is_variant(each, group[0]))
            own = canonical_digest([known.name] if known else [each.code, each.how, each.takes, each.store])[
                :8
            ]
            groups.setdefault(own if known else next(alike, own), []).append(each)
    findings = [_finding(search, key, group, accept) for key, group in groups.items()]
    return sorted(
        findings, key=lambda each: (each.verdict != "violated", list(CODES).index(each.code), each.id)
    )


def _is_variant(case: ShrunkCase, plainest: ShrunkCase) -> bool:
    same = (case.code, case.how, case.store) == (plainest.code, plainest.how, plainest.store)
    return same and {*plainest.takes} <= {*case.takes} and not known_hazard(plainest)


def _finding(
    search: SearchName, key: str, group: list[ShrunkCase], accept: Collection[str]
) -> ExploreFinding:
    first, known = group[0], known_hazard(group[0])
    cause, remedy = (known.hazard.cause, known.hazard.remedy) if known else advice_for(search, first)
    places = (" then ".join(each.environments) + f" on {each.store}" * bool(each.store) for each in group)
    return ExploreFinding(
        id=key,
        code=first.code,
        verdict="hazard" if known else "violated",
        where=f"{first.script}:{first.line}",
        summary=f"{harm_of(first.code, first.how)}: {first.detail}",
        cause=cause,
        remedy=remedy,
        seen_in=sorted(set(places)),
        known=known.scenario if known else None,
        script=first.script,
        shrunk=group,
        accepted=key in accept,
    )
