"""The releases of one package between two ends, each as an environment that can be tried."""

from collections.abc import Callable, Mapping

from packaging.version import Version

from replayproof.commands.bisect.blame import blame
from replayproof.commands.bisect.search import trials_left_by_halves
from replayproof.commands.bisect.trials import Trial, Trials
from replayproof.commands.compare.comparison import package_changes
from replayproof.environments import Lock, choose_interpreter
from replayproof.environments.releases import releases
from replayproof.environments.resolving import repinned
from replayproof.environments.solver import dependencies
from replayproof.errors import HarnessError, InputError
from replayproof.model.bisection import Boundary
from replayproof.report.wording import shown_pair
from replayproof.runner import Options
from replayproof.runner.meter import Meter


class ReleaseRange:
    def __init__(
        self,
        package: str,
        ends: tuple[str, str],
        lock_for: Callable[[str], Lock],
        trials: Trials,
        options: Options,
        meter: Meter,
        *,
        every: bool,
        with_yanked: bool,
    ) -> None:
        self._package, self._lock_for, self._trials = package, lock_for, trials
        self._options, self._with_yanked = options, with_yanked
        self._meter, self._every = meter, every
        inner = self._between(package, *ends)
        self.versions = [ends[0], *(version for version, _ in inner), ends[1]]
        self.skipped = {version: "yanked" for version, may_try in inner if not may_try}
        self.tried: dict[str, Trial] = {}

    def observe(self, version: str) -> str | None:
        if version not in self.tried and version not in self.skipped:
            self._show_progress()
            trial = self._trials.of(lambda: self._lock_for(version))
            if trial.unusable:
                self.skipped[version] = trial.unusable
            else:
                self.tried[version] = trial
        return self.tried[version].observation if version in self.tried else None

    def _show_progress(self) -> None:
        usable = [version for version in self.versions if version not in self.skipped]
        seen = [self.tried[version].observation if version in self.tried else None for version in usable]
        left = seen.count(None) if self._every else trials_left_by_halves(seen)
        self._meter.show(len(self.tried), len(self.tried) + left)

    def check_ends(self) -> None:
        """An answer means nothing unless each end shows something, and the same thing twice."""
        for version in (self.versions[0], self.versions[-1]):
            where = f"{self._package} {version}"
            if self.observe(version) is None:
                raise HarnessError(
                    f"{where} cannot be an end: {self.skipped[version]}\nChoose another release."
                )
            first = self.tried[version]
            second = self._trials.again(first)
            if second.unusable:
                raise HarnessError(f"{where} ran once, and then failed: {second.unusable}")
            if second.observation != first.observation:
                raise InputError(
                    f"The output varies between two runs on {where}{_example(first, second)}.\n{_STEADY}"
                )

    def explain(self, before: str, after: str) -> Boundary:
        earlier, later = self.tried[before], self.tried[after]
        meter, names = Meter(self._options.progress, "sets of packages tried"), set[str]()
        start, end = earlier.lock, later.lock
        assert start is not None and end is not None
        upgrades = {name: version for name, version in end.pins.items() if start.pins.get(name) != version}

        def observe(moved: Mapping[str, str]) -> str | None:
            if not moved or moved == upgrades:
                return (later if moved else earlier).observation
            last = list(moved)[-1]
            name = f"{start.name} up to {last}=={moved[last]}"
            # One for each package, unless the search goes on among a package's releases.
            meter.show(len(names), max(len(upgrades), len(names) + 1))
            names.add(name)
            return self._trials.of(
                lambda: repinned(start, moved, name, python=self._options.python)
            ).observation

        def between(package: str) -> list[tuple[str, bool]]:
            if package == self._package:  # These were all skipped just now.
                return [(version, False) for version in passed_over]
            return (
                self._between(package, start.pins[package], end.pins[package])
                if package in start.pins
                else []
            )

        passed_over = self.versions[self.versions.index(before) + 1 : self.versions.index(after)]
        self._options.progress(f"Changed between {before} and {after}; looking for the package that did it")
        needs = dependencies(
            end.pins, choose_interpreter(end, python=self._options.python), end.index_options
        )
        with meter:
            found = blame(upgrades, needs, observe, between)
        return Boundary(
            before=before,
            after=after,
            between=passed_over,
            cause=found.cause,
            also_suspect=found.also_suspect,
            packages=package_changes(start.pins, end.pins),
            differences=earlier.differences_to(later),
        )

    def _between(self, package: str, first: str, last: str) -> list[tuple[str, bool]]:
        """Final releases, from `first` towards `last`, each with whether it may be tried."""
        low, high = sorted([Version(first), Version(last)])
        inner = [
            (release.version, self._with_yanked or not release.yanked)
            for release in releases(package)
            if low < Version(release.version) < high and not Version(release.version).is_prerelease
        ]
        return inner if low == Version(first) else inner[::-1]


_STEADY = (
    "Print only what is in question: leave out times, ids, addresses and paths, seed what is random, "
    "and turn a varying order into a fact such as `same order: False`."
)


def _example(first: Trial, second: Trial) -> str:
    for change in first.differences_to(second):
        return ": {} was {}, then {}".format(change.check, *shown_pair(change.old, change.new, 160))
    return ""
