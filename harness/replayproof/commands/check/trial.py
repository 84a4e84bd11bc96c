"""One named path of the app, in one environment and on one store, and what each of its cases gives back."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from replayproof.apps.guesser import Guesses
from replayproof.apps.launch import App
from replayproof.apps.options import AppOptions
from replayproof.apps.search.variants import Variant
from replayproof.commands.check.plans import Item, spread
from replayproof.commands.check.reach import Reach
from replayproof.confinement.refusals import Refusal
from replayproof.findings.grouping import FaultSighting
from replayproof.judging.references import References, Rules
from replayproof.plays.conversation import Conversation
from replayproof.plays.events import CodeLine
from replayproof.plays.history import History
from replayproof.plays.plan import Move, Order, Plan, Recover, Restart
from replayproof.stores import Store
from replayproof.wire.projects import Loaded
from replayproof.wire.watching import Anatomy, Proposals


@dataclass(frozen=True)
class Baseline:
    """What the runs without a mishap have shown. The others are held against it."""

    rules: Rules
    references: References = field(default_factory=References)
    restarted: History | None = None
    own_faults: frozenset[tuple[str, ...]] = frozenset()
    """Faults seen without a mishap. Runs with one do not report them again."""
    refused: Sequence[Refusal] = ()
    is_sound: bool = False
    """True if the references can be trusted."""
    second_turn_raises: bool = False
    """True if the turn that we add raises. It is then left out of the references."""
    can_play_directly: bool = False
    """True if the graph, past its door or server, takes the same inputs and answers."""
    loses_waits: Literal["restart", "crash"] | None = None
    """The least that makes the app's server lose a waiting thread."""


@dataclass(frozen=True, eq=False)
class AppTrial:
    app: App
    path: str | None
    environment: str
    store: Store
    loaded: Loaded
    anatomy: Anatomy
    proposals: Proposals
    hashes: Mapping[str, str]
    conversation: Conversation
    guesses: Guesses
    baseline: Baseline
    reach: Reach
    """Pooled over the plays so far."""
    graph: str | None = None
    """Its name, in a check of several."""
    only_plan: str | None = None
    variant: Variant | None = None
    """If the search has found it."""

    @property
    def is_generated(self) -> bool:
        return self.variant is not None

    @property
    def has_a_caller(self) -> bool:
        return bool(self.options.through or self.app.server)

    @property
    def inputs(self) -> list[Any]:
        return [self.options.input, *self.options.then]

    @property
    def options(self) -> AppOptions:
        return self.app.settings.options

    @property
    def declared_turns(self) -> int:
        return len(self.conversation.inputs)

    @property
    def approved(self) -> History:
        """The run that approves everything, with the turn that we add if the app took it."""
        return self.baseline.references.approved[0]

    @property
    def control(self) -> History:
        return self.approved.up_to(self.declared_turns - 1)

    @property
    def names(self) -> dict[str, str]:
        """What tells it from the other trials of its environment and store."""
        return {kind: name for kind, name in (("graph", self.graph), ("path", self.path)) if name}

    @property
    def prefix(self) -> str:
        names = ", ".join(f'{kind} "{name}"' for kind, name in self.names.items())
        return names and f"{names}: "

    @property
    def key(self) -> tuple[str, Store, str]:
        return self.environment, self.store, self.prefix

    def plan(self, moves: list[Move], order: Order = "eager", **changes: Any) -> Plan:
        """With the declared conversation and replies, unless `changes` has others."""
        if self.baseline.loses_waits == "restart":  # That is found, and would hide all else.
            moves = [
                dataclasses.replace(move, restarts=False) if isinstance(move, Recover) else move
                for move in moves
                if move != Restart()
            ]
        return dataclasses.replace(Plan(moves, self.conversation, order, replies=self.app.script), **changes)

    def after(self, result: "CaseResult") -> "AppTrial":
        known = result.baseline or self.baseline
        unprovoked = {sighting.fault.identity for sighting in result.sightings if sighting.is_unprovoked}
        rejected = {**known.references.rejected, **result.rejected}
        baseline = dataclasses.replace(
            known,
            references=dataclasses.replace(known.references, rejected=rejected),
            restarted=result.restarted or known.restarted,
            own_faults=known.own_faults | unprovoked,
        )
        reach = Reach.pooled([self.reach, *(reach for _, reach in result.plays)])
        return dataclasses.replace(self, baseline=baseline, reach=reach)


@dataclass(frozen=True)
class PlanSighting(FaultSighting):
    case: str
    trial: AppTrial
    plan: str
    steps: list[str]
    is_unprovoked: bool = True
    """True if nothing had befallen the thread."""
    saves_late: bool = False
    pin: str | None = None
    caller: CodeLine | None = None
    """The line of the door or the server."""


@dataclass(frozen=True)
class Limits:
    """Collects the sentences that say where a trial's cases sampled, or left something out."""

    prefix: str
    sentences: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        if self.prefix + text not in self.sentences:
            self.sentences.append(self.prefix + text)

    def at_most(self, items: Sequence[Item], most: int, what: str) -> list[Item]:
        if len(items) > most:
            self.note(f"Only {most} of the {len(items)} {what}, spread evenly.")
        return spread(items, most)


@dataclass(frozen=True)
class Experiment:
    """A plan with a generated answer, thread or turn, and the runs that it is held against."""

    name: str
    trial: AppTrial
    plan: Plan
    rules: Rules
    references: Mapping[str, Plan] | None = None
    """By their field of `References`. Without them it is held against its trial's."""
    confirming: Mapping[str, Plan] = field(default_factory=dict)
    """Further ones, which only real processes play."""
    fresh: Plan | None = None
    """Its second turn, on a new thread."""

    def held_against(
        self, usual: References, play: Callable[[Plan], History], *, confirms: bool
    ) -> References:
        if self.references is None:
            return usual
        plans = {**self.references, **(self.confirming if confirms else {})}
        played: dict[str, Any] = {name: play(plan) for name, plan in plans.items()}
        return References(first_turns={1: play(self.fresh)} if self.fresh else {}, **played)


@dataclass(frozen=True)
class SearchResult:
    plays: int = 0
    ways: Sequence[AppTrial] = ()
    suspects: Sequence[Experiment] = ()
    reach: Reach = field(default_factory=Reach)
    obstacle: str | None = None
    """Why it could not run."""


@dataclass
class CaseResult:
    """One case's player fills it, and the runner hands it back with the receipt, also after an error."""

    trial: AppTrial
    limits: Limits
    plays: list[tuple[Plan, Reach]] = field(default_factory=list)
    sightings: list[PlanSighting] = field(default_factory=list)
    saved_histories: list[bytes] = field(default_factory=list)
    bad_options: str | None = None
    """Why the user's options cannot work. It may quote the app, so no receipt gets it."""
    baseline: Baseline | None = None
    """From the first case. The other two come from the cases without a mishap."""
    rejected: dict[tuple[int, int], History] = field(default_factory=dict)
    restarted: History | None = None
    search: SearchResult | None = None
