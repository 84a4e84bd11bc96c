"""Which of the packages that differ across a boundary changed the observation.

They are upgraded one after another, dependencies first. One that cannot move alone, because the set would
conflict or not import, waits for a package that requires it.
"""

import graphlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

Upgrades = Mapping[str, str]
Observe = Callable[[Upgrades], str | None]
"""What the earlier set shows with these packages at other versions; `None` if that set is unusable."""
ReleasesBetween = Callable[[str], Sequence[tuple[str, bool]]]
"""A package's versions strictly between its two, each with whether it may be tried."""


@dataclass(frozen=True)
class Blame:
    cause: str
    also_suspect: list[str]


def dependencies_first(needs: Mapping[str, Sequence[str]]) -> list[str]:
    graph = {name: sorted(needs[name]) for name in sorted(needs)}
    while True:
        try:
            return list(graphlib.TopologicalSorter(graph).static_order())
        except graphlib.CycleError as cycle:
            needed, user = cycle.args[1][:2]
            graph[user].remove(needed)


def blame(
    upgrades: Upgrades, needs: Mapping[str, Sequence[str]], observe: Observe, between: ReleasesBetween
) -> Blame:
    """`upgrades` are the later set's versions of what differs; together they change the observation."""
    baseline = observe({})
    order = [name for name in dependencies_first(needs) if name in upgrades]
    moved: dict[str, str] = {}
    waiting: list[str] = []
    for package in order:
        required = [name for name in waiting if name in _required_by(package, needs)]
        for company in ([], *([one] for one in required), required, waiting):
            held = moved | {name: upgrades[name] for name in company}
            seen = observe(held | {package: upgrades[package]})
            if seen is not None:
                break
        if seen is None:
            waiting.append(package)
        elif seen == baseline:
            moved = held | {package: upgrades[package]}
            waiting = [name for name in waiting if name not in company]
        else:
            version, untried = _first_release(package, upgrades[package], held, baseline, observe, between)
            return Blame(
                f"{package}=={version}", [*untried, *(f"{name}=={upgrades[name]}" for name in company)]
            )
    # Only the later set as a whole shows it.
    *others, last = waiting or order
    return Blame(f"{last}=={upgrades[last]}", [f"{name}=={upgrades[name]}" for name in others])


def _first_release(
    package: str, last: str, held: Upgrades, baseline: str | None, observe: Observe, between: ReleasesBetween
) -> tuple[str, list[str]]:
    """With the releases just before it that could not be tried."""
    untried: list[str] = []
    for version, may_try in between(package):
        seen = observe({**held, package: version}) if may_try else None
        if seen is None:
            untried.append(f"{package}=={version}")
        elif seen == baseline:
            untried.clear()
        else:
            return version, untried
    return last, untried


def _required_by(package: str, needs: Mapping[str, Sequence[str]]) -> list[str]:
    found = [package]
    for name in found:
        found += [needed for needed in needs.get(name, ()) if needed not in found]
    return found[1:]
