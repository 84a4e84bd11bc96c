"""One named path of the app, in one environment, on one store, and all that its runs have shown."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from replayproof.apps.guesser import Guesses
from replayproof.apps.lab_host import Reach
from replayproof.apps.launch import App
from replayproof.confinement.refusals import Refusal
from replayproof.findings.grouping import FaultSighting
from replayproof.judging.references import References, Rules
from replayproof.plays.conversation import Conversation
from replayproof.plays.history import History
from replayproof.plays.plan import Move, Order, Plan
from replayproof.runner import Case
from replayproof.stores import Store
from replayproof.story import Lab, Scenario
from replayproof.wire.projects import Loaded
from replayproof.wire.watching import Anatomy

CaseStory = Callable[[Lab, Case], None]


def app_case(
    app: App,
    environment: str,
    store: Store,
    hashes: Mapping[str, str],
    name: str,
    about: str,
    story: CaseStory,
    *,
    towards: str | None = None,
    switch_at: int | None = None,
    **parameters: Any,
) -> Case:
    """With `towards`, the thread moves to that environment at the pause `switch_at`."""

    def told(lab: Lab, **_: Any) -> None:
        story(lab, case)

    scenario = Scenario(
        name=name,
        story=told,
        description=inspect.cleandoc(about),
        folder=app.subject.folder,
        topic="check",
        graph=app.subject.graph,
        needs=frozenset({"durable"}),
        settings=app.subject.settings,
        hashes=hashes,
    )
    case = Case(scenario, (environment, towards) if towards else (environment,), store, parameters, switch_at)
    return case


@dataclass(frozen=True)
class PlanSighting(FaultSighting):
    case: str
    trial: "AppTrial"
    plan: str
    steps: list[str]
    is_unprovoked: bool
    """Nothing had befallen the thread."""
    saves_late: bool


@dataclass(eq=False)
class AppTrial:
    app: App
    path: str | None
    environment: str
    store: Store
    loaded: Loaded
    anatomy: Anatomy
    hashes: Mapping[str, str]
    conversation: Conversation
    rules: Rules
    guesses: Guesses
    graph: str | None = None
    """Its name, in a check of several."""
    only_plan: str | None = None
    references: References = field(default_factory=References)
    reach: Reach = field(default_factory=Reach)
    started: set[str] = field(default_factory=set)
    edges: set[tuple[str, str]] = field(default_factory=set)
    fired: dict[str, set[tuple[str | None, bool]]] = field(default_factory=dict)
    """By effect: what each call raised, and whether it had a key."""
    asked: set[tuple[str, str | None]] = field(default_factory=set)
    """The node and line of each question that a run came to."""
    decided: set[tuple[str, bool]] = field(default_factory=set)
    """The site of each question that was answered, and whether with a rejection."""
    sightings: list[PlanSighting] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """Where its cases sampled, or left something out."""
    histories: dict[str, list[bytes]] = field(default_factory=dict)
    """By case, until its receipt is written."""
    own_faults: set[tuple[str, ...]] = field(default_factory=set)
    """Those that take no mishap, so that none is blamed for them."""
    refused: list[Refusal] = field(default_factory=list)
    is_measured: bool = False
    """Its references can be trusted."""
    second_turn_raises: bool = False
    """Of the turn that we add, which is then left out of the references."""
    restarted: History | None = None
    refusal: str | None = None
    """Why the user's options cannot work."""

    @property
    def declared_turns(self) -> int:
        return len(self.conversation.inputs)

    @property
    def approved(self) -> History:
        """With the turn that we add, if the app took it."""
        return self.references.approved[0]

    @property
    def control(self) -> History:
        return self.approved.up_to(self.declared_turns - 1)

    @property
    def is_whole(self) -> bool:
        """A control that raises cannot show what a mishap adds."""
        return not self.control.end.raised

    def plan(self, moves: list[Move], order: Order = "eager", **more: Any) -> Plan:
        return Plan(moves, self.conversation, order, **more)

    def case(self, name: str, about: str, story: CaseStory, **parameters: Any) -> Case:
        named: dict[str, Any] = {"graph": self.graph, "path": self.path}
        parameters = {name: value for name, value in named.items() if value} | parameters
        return app_case(self.app, self.environment, self.store, self.hashes, name, about, story, **parameters)

    @property
    def prefix(self) -> str:
        names = [f'graph "{self.graph}"'] * bool(self.graph) + [f'path "{self.path}"'] * bool(self.path)
        return f"{', '.join(names)}: " if names else ""

    def note(self, text: str) -> None:
        self.notes.append(self.prefix + text)

    def refer_to(self, **more: Any) -> None:
        self.references = dataclasses.replace(self.references, **more)
