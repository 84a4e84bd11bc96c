"""The locks of a run, with the packages that its stores and scenarios need on top."""

from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from replayproof.environments import Lock, resolve_lock
from replayproof.runner.options import Options
from replayproof.stores import Store
from replayproof.story import Scenario


def locks_for(
    envs: Sequence[str | None], scenarios: Sequence[Scenario], stores: Iterable[Store], options: Options
) -> list[Lock]:
    """One for each ENV, or the default one. Their names differ, even for two files of one name."""
    extras = [*options.extras, *(package for scenario in scenarios for package in scenario.packages)]
    if any(scenario.graph for scenario in scenarios):
        extras += [package for store in stores for package in store.packages]
    locks: dict[str, Lock] = {}
    for env in envs or [None]:
        lock = resolve_lock(
            env, extras=list(dict.fromkeys(extras)), python=options.python, exact=options.exact
        )
        name = f"{lock.name} ({len(locks) + 1})" if lock.name in locks else lock.name
        locks[name] = replace(lock, name=name)
    return list(locks.values())
