"""The built-in stores that a run did not try, and how to try them."""

from collections.abc import Sequence
from dataclasses import dataclass

from replayproof.model.manifest import Manifest
from replayproof.model.receipt import NO_STORE
from replayproof.report.run_links import Command, RunLinks, store_options
from replayproof.stores import BUILT_IN, SERVERS

# A check or an audit is about one app's own store.
_KINDS_THAT_TAKE_STORES = ("run", "compare", "bisect")


@dataclass(frozen=True)
class OtherStores:
    names: list[str]
    command: Command | None
    """`None` where the manifest does not hold all of it."""

    @property
    def column(self) -> str:
        return ", ".join(self.names) if len(self.names) < 3 else f"{len(self.names)} other stores"


def stores_not_run(manifests: Sequence[Manifest]) -> list[str]:
    if any(manifest.kind not in _KINDS_THAT_TAKE_STORES for manifest in manifests):
        return []
    used = {entry.store for manifest in manifests for entry in manifest.receipts} - {NO_STORE}
    used |= {"postgres"} if "postgresql" in used else set()
    offered = [*(BUILT_IN if used - {*SERVERS} else ()), *(SERVERS if used & {*SERVERS} else ())]
    return [name for name in offered if name not in used]


def other_stores(runs: Sequence[RunLinks]) -> OtherStores | None:
    names, manifest = stores_not_run([each.run.manifest for each in runs]), runs[0].run.manifest
    if not names:
        return None
    locks = [runs[0].path(environment.lock) for environment in manifest.environments]
    if manifest.kind == "bisect" or (manifest.kind == "compare" and len(locks) != 2):
        return OtherStores(names, None)
    envs = locks if manifest.kind == "compare" else [word for lock in locks for word in ("--env", lock)]
    return OtherStores(
        names, ["replayproof", manifest.kind, *envs, *manifest.selectors, *store_options(names)]
    )
