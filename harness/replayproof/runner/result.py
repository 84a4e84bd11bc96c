"""A run on disk, and the exit code that it earns."""

import collections
import functools
from dataclasses import dataclass
from pathlib import Path

from replayproof.model.behaviour import behaviour
from replayproof.model.digests import canonical_digest
from replayproof.model.manifest import Manifest
from replayproof.model.verdicts import FailOn, exit_code
from replayproof.receipts import open_run


@dataclass(frozen=True)
class Run:
    """A finished, or interrupted, run."""

    path: Path
    manifest: Manifest
    report: Path | None

    def exit_code(self, fail_on: FailOn | None = None) -> int:
        manifest = self.manifest
        idle = sum(manifest.counts.values()) == manifest.counts["not-applicable"]
        if manifest.shard and idle and not manifest.partial:
            return 0  # Whether anything ran is asked of the whole, by `merge`.
        code = exit_code(manifest.counts, partial=manifest.partial, fail_on=fail_on)
        return code or int(fail_on == "change" and bool(self.changed_scenarios()))

    def changed_scenarios(self) -> list[str]:
        """Those with a case that observed one thing in one environment, and something else in another."""
        return list(self._changed)

    @functools.cached_property
    def _changed(self) -> list[str]:
        saved = open_run(self.path)
        observed: dict[tuple[str, str, str], set[str]] = collections.defaultdict(set)
        for entry in self.manifest.receipts:
            case = (entry.scenario, entry.store, canonical_digest(entry.parameters))
            observed[case].add(behaviour(saved.receipt(entry).findings))
        return sorted({case[0] for case, behaviours in observed.items() if len(behaviours) > 1})
