"""Which cases a run has."""

import functools
import itertools
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from replayproof.errors import InputError
from replayproof.model.digests import canonical_digest
from replayproof.model.receipt import NO_STORE
from replayproof.stores import DEFAULT_SERVERS, SERVER, SERVERS, Store, parse_stores
from replayproof.story import Scenario
from replayproof.wire.values import encode


@dataclass(frozen=True, eq=False)
class Case:
    scenario: Scenario
    environments: tuple[str, ...]
    """The names of one lock, or of two if its first `switch_at` processes use one and the rest the other."""
    store: Store | None
    parameters: Mapping[str, Any] = field(default_factory=dict)
    switch_at: int | None = None

    @property
    def store_name(self) -> str:
        return self.store.name if self.store else NO_STORE

    @functools.cached_property
    def id(self) -> str:
        parameters = encode(dict(self.parameters))
        identity = [self.scenario.name, self.store_name, self.environments, parameters, self.switch_at]
        readable = re.sub(r"[^A-Za-z0-9_.]+", "-", f"{self.scenario.name[:100]}.{self.store_name[:40]}")
        return f"{readable.lstrip('.-')}.{canonical_digest(identity)[:10]}"


def stores_for(scenarios: Sequence[Scenario], texts: Sequence[str]) -> list[Store]:
    """What `--store` names for these scenarios. Stores and servers each have their own default."""
    kinds = {SERVER in scenario.needs for scenario in scenarios if scenario.graph}
    if True not in kinds:
        return parse_stores(texts)
    servers = [SERVERS[text] for text in dict.fromkeys(texts) if text in SERVERS]
    others = [text for text in texts if text not in SERVERS]
    stores = parse_stores(others) if others or False in kinds else []
    if False not in kinds and stores:
        raise InputError(
            f'These scenarios need a server, and "{stores[0].name}" is a store.\n'
            f"Choose from {', '.join(SERVERS)}."
        )
    return stores + (servers or [SERVERS[name] for name in DEFAULT_SERVERS])


def plan(scenarios: Iterable[Scenario], environments: Sequence[str], stores: Sequence[Store]) -> list[Case]:
    """Environment by environment, so that few need to be alive at once."""
    scenarios = list(scenarios)
    cases = [
        Case(scenario, (environment,), store, dict(zip(scenario.parameters, values, strict=True)))
        for environment in environments
        for scenario in scenarios
        for store in (stores if scenario.graph else [None])
        if store is None or (store.name in SERVERS) == (SERVER in scenario.needs)
        for values in itertools.product(*scenario.parameters.values())
    ]
    seen: set[str] = set()
    for case in cases:
        if case.id in seen:
            raise InputError(f"{case.scenario.name} lists the parameters {dict(case.parameters)} twice.")
        seen.add(case.id)
    return cases
