"""From shrunk cases to one finding for each cause."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec.structs import replace

from replayproof.commands.explore.known import NAMES
from replayproof.explore.search import THE_STORE, are_alike
from replayproof.findings.grouping import FaultSighting, finding_id, finding_of, gravest_first
from replayproof.findings.words import runtime
from replayproof.judging.faults import Fault
from replayproof.model.digests import canonical_digest
from replayproof.model.exploration import ExploreFinding, SearchName, ShrunkCase
from replayproof.model.verdicts import Hazard


def explains(
    shrunk: ShrunkCase, symptom: Sequence[str], uses: Collection[str], environments: Sequence[str], store: str
) -> bool:
    """A case with the same symptom and all that the shrunk one takes is not shrunk itself.

    That can hide a second fault, but only until a case shows it without those features.
    """
    is_there = shrunk.environments in (list(environments), *([name] for name in environments))
    on_store = shrunk.store is None or (shrunk.store == store and THE_STORE in uses)
    is_alike = are_alike((shrunk.code, shrunk.how), symptom)
    return is_alike and {*shrunk.takes} <= {*uses} and is_there and on_store


def name_of(shrunk: ShrunkCase) -> str:
    """The name of its script, as a module's name."""
    identity = [shrunk.code, shrunk.how, shrunk.takes, shrunk.environments, shrunk.store, shrunk.number]
    return f"{shrunk.code.replace('-', '_')}_{canonical_digest(identity)[:6]}"


def findings_of(
    search: SearchName, shrunk: Iterable[ShrunkCase], accept: Collection[str], hazards: Mapping[str, Hazard]
) -> list[ExploreFinding]:
    """What is new comes first. `hazards` has what the catalogue's scenarios have shown, by scenario."""
    groups: dict[str, list[ShrunkCase]] = {}
    for case in sorted(shrunk, key=lambda case: (len(case.takes), case.takes, case.number, case.script)):
        if case.confirmed:
            plainer = (key for key, group in groups.items() if _is_variant(case, group[0]))
            groups.setdefault(next(plainer, finding_id(_identity(case))), []).append(case)
    findings = (_finding(search, group, accept, hazards) for group in groups.values())
    return gravest_first(findings, runtime.CODES)


def _identity(case: ShrunkCase) -> list[object]:
    return [NAMES[case.known]] if case.known else [case.code, case.how, case.takes, case.store]


def _is_variant(case: ShrunkCase, plainest: ShrunkCase) -> bool:
    same = (case.code, case.how, case.store) == (plainest.code, plainest.how, plainest.store)
    return same and {*plainest.takes} <= {*case.takes} and not (case.known or plainest.known)


def _finding(
    search: SearchName, group: list[ShrunkCase], accept: Collection[str], hazards: Mapping[str, Hazard]
) -> ExploreFinding:
    first, origin = group[0], "saver" if search == "saver" else "runtime"
    fault = Fault(first.code, "hazard" if first.known else "violated", how=f"{origin}/{first.how}")
    places = ([" then ".join(case.environments), *filter(None, [case.store])] for case in group)
    finding = finding_of(
        ExploreFinding,
        _identity(first),
        [FaultSighting(fault, " on ".join(place)) for place in places],
        where=f"{first.script}:{first.line}",
        accept=dict.fromkeys(accept, ""),
        context={
            "detail": first.detail,
            "takes": first.takes,
            "place": (first.store, first.environments[1:]),
        },
        known=first.known,
        script=first.script,
        shrunk=group,
    )
    told = hazards[first.known] if first.known else finding
    return replace(finding, cause=told.cause, remedy=told.remedy, scope=None)
