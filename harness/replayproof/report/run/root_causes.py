"""A run's hazards, merged by root cause and ranked by harm."""

import itertools
from dataclasses import dataclass, field

from replayproof.model.digests import sha256
from replayproof.model.harms import HARM_KINDS, Harm, HarmKind
from replayproof.model.receipt import Receipt
from replayproof.model.verdicts import Hazard, Judgement
from replayproof.report.wording import clipped, store_label

MOST_ROOT_CAUSES = 200
_ACTIONS = "Money or an action is lost, repeated or unapproved"
# Gravest first. What a story leaves unstated may be as grave as anything, so it comes next to the top.
_RANKS: dict[HarmKind | None, str] = {
    "unapproved": _ACTIONS,
    "repeated": _ACTIONS,
    "lost": _ACTIONS,
    None: "Their stories do not state the harm",
    "exposed": "Data is exposed",
    "corrupted": "Data is wrong, without an error",
    "stuck": "A thread is stuck, or a request fails",
    "minor": "Small surprises",
}
_HEADINGS = list(dict.fromkeys(_RANKS.values()))


@dataclass
class RootCause:
    harm: Harm | None
    title: str
    cases: int = 0
    in_a_headline: bool = False
    hazards: dict[Hazard, dict[str, str]] = field(default_factory=dict)
    """The ways in which it showed, each with the anchor of a first case by scenario."""
    places: dict[tuple[str, str], str] = field(default_factory=dict)
    """The anchor of a first case by store and release."""

    @property
    def anchor(self) -> str:
        return f"hazard-{sha256(repr(self.harm or self.title).encode())[:10]}"

    @property
    def heading(self) -> str:
        return _RANKS[self.harm.kind if self.harm else None]

    @property
    def remedies(self) -> list[str]:
        if self.harm and self.harm.remedy:
            return [self.harm.remedy]
        return list(dict.fromkeys(hazard.remedy for hazard in self.hazards))

    @property
    def scenarios(self) -> set[str]:
        return {name for names in self.hazards.values() for name in names}

    def stores(self, order: list[str]) -> dict[str, str]:
        """Each with the anchor of a case."""
        first = {store: anchor for (store, _), anchor in reversed(self.places.items())}
        return {store: first[store] for store in [*order, *first] if store in first}

    @property
    def releases(self) -> list[str]:
        return list(dict.fromkeys(release for _, release in self.places))


class RootCauses:
    def __init__(self) -> None:
        self._found: dict[Harm | str, RootCause] = {}

    def add(self, receipt: Receipt, anchor: str = "", release: str = "") -> None:
        for key in keys_of(receipt):
            harm, title = (key, key.title) if isinstance(key, Harm) else (None, key)
            root = self._found.setdefault(key, RootCause(harm, clipped(title, 400)))
            root.cases += 1
            root.in_a_headline |= receipt.about.headline is not None
            root.places.setdefault((store_label(receipt.inputs.store), release), anchor)
        for hazard in hazards_of(receipt.findings):
            root = self._found[receipt.about.harms.get(hazard.cause, hazard.cause)]
            root.hazards.setdefault(hazard, {}).setdefault(receipt.inputs.scenario, anchor)

    def ranked(self, among: set[Harm | str] | None = None) -> list[RootCause]:
        """Of equal harms, first the one that most scenarios meet: an app has more ways to meet it too."""

        def place(root: RootCause) -> tuple[int, int, bool, int, int, str]:
            kind = HARM_KINDS.index(root.harm.kind) if root.harm else 0
            reach = len(root.scenarios)
            return gravity(root.harm), -reach, not root.in_a_headline, kind, -root.cases, root.title

        return sorted(
            self._found.values() if among is None else map(self._found.__getitem__, among), key=place
        )

    def by_heading(self) -> list[tuple[str, list[RootCause]]]:
        groups = itertools.groupby(self.ranked()[:MOST_ROOT_CAUSES], key=lambda root: root.heading)
        return [(heading, list(roots)) for heading, roots in groups]

    @property
    def left_out(self) -> int:
        """By `by_heading`."""
        return max(len(self) - MOST_ROOT_CAUSES, 0)

    def __len__(self) -> int:
        return len(self._found)


def gravity(harm: Harm | None) -> int:
    """0 is the gravest."""
    return _HEADINGS.index(_RANKS[harm.kind if harm else None])


def keys_of(receipt: Receipt) -> set[Harm | str]:
    """What tells its root causes apart: the harm, or failing that the words of the cause."""
    return {receipt.about.harms.get(each.cause, each.cause) for each in hazards_of(receipt.findings)}


def hazards_of(findings: list[Judgement]) -> list[Hazard]:
    return list(dict.fromkeys(finding.hazard for finding in findings if finding.hazard))
