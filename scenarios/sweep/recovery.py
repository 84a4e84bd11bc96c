"""One run cut short at a point, its recovery in a new process, and the checks on how that ends."""

import collections
from typing import Any, NamedTuple

from saved_work import STEPS, call_of, has_a_checkpoint, is_recorded, may_repeat

from replayproof.story import Hazard, Lab, Outcome, Process, harms
from replayproof.story.hazards import CODE, DOCS, ISSUES

INPUT = {"log": ["input"]}
ANSWER = "approved"
RESUMING = "resume/"
LOGS = {
    "chain": [nodes[0] for nodes in STEPS["chain"]],
    "fan_out": ["split", "left", "middle", "right", "join"],
    "approval": ["prepare", ANSWER, "pay", "notify"],
    # A subgraph hands its whole log back, and the parent's reducer appends it.
    "subgraph": ["open", "input", "open", "first", "second", "close"],
    "payout": [ANSWER, "reserve", "verify", "pay"],
}

NO_CHECKPOINT_YET = Hazard(
    harm=harms.RUN_IS_NEVER_SAVED,
    cause="No checkpoint had been saved, so the store has never heard of the run.",
    remedy="Keep the input until the run ends, and send it again if invoke(None) raises EmptyInputError.",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)
EFFECT_NOT_RECORDED = Hazard(
    harm=harms.REPEATED_UNRECORDED,
    cause="These effects had fired, but no save that records them had returned, so their nodes ran again.",
    remedy='Give each effect an idempotency key. durability="sync" limits repeats to the step under way.',
    source=f"{DOCS}/durable-execution",
    documented=True,
)
SUBGRAPH_IGNORES_WRITES = Hazard(
    harm=harms.SUBGRAPH_REPEATS_WORK,
    cause="A subgraph that is continued starts from its last checkpoint, and ignores the saved writes of "
    "the step after it.",
    remedy="Give each effect an idempotency key.",
    source=f"{ISSUES}/6792",
    documented=False,
)
ANSWER_NOT_SAVED = Hazard(
    harm=harms.ANSWER_IS_NEVER_SAVED,
    cause="The answer had not been saved, so the thread is back at its question.",
    remedy='Record the answer before resuming, and send it again. With durability="sync" the question '
    "cannot come back after the payment.",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)


class Victim(NamedTuple):
    request: Outcome
    """Its last."""
    passed: list[str]
    """The points of all its requests."""


class Sweep:
    def __init__(self, lab: Lab, graph: str, **mode: Any) -> None:
        self.lab, self.graph, self.mode = lab, graph, mode
        self.final = {"log": ["input", *LOGS[graph]]}
        self.effects: list[str] = []

    def process(self, name: str) -> Process:
        return self.lab.process(name, f"sweep_graph.py:{self.graph}")

    def fired(self) -> list[str]:
        return [effect.node for effect in self.lab.effect_log()]

    def check(self, point: str, name: str, observed: Any, want: Any, *hazards: Any) -> None:
        self.lab.check(f"{point}: {name}", observed, want, hazards=hazards, point=point)

    def clean_run(self) -> dict[str, Outcome]:
        """Each request, by the prefix of its points. None if the run is not fit to compare with."""
        with self.process("clean run") as process:
            requests = {"": process.start(INPUT, **self.mode)}
            if requests[""].interrupts:
                requests[RESUMING] = process.resume(ANSWER, **self.mode)
        self.effects = self.fired()
        if not self.lab.check("the clean run's state", [*requests.values()][-1].value, self.final):
            return {}
        self.lab.check("the clean run's repeated effects", repeated(self.effects), [])
        return requests

    def cut_short(self, point: str, **mishap: Any) -> Victim:
        """On an empty store, up to the request that has this point. Then the process is killed."""
        self.lab.reset()
        victim, before = self.process("victim"), []
        if point.startswith(RESUMING):
            before = victim.start(INPUT, **self.mode).points
            outcome = victim.resume(ANSWER, **self.mode, **mishap)
        else:
            outcome = victim.start(INPUT, **self.mode, **mishap)
        outcome.kill()
        return Victim(outcome, before + outcome.points)

    def recover(self, point: str, victim: Victim) -> None:
        fired, durability = self.fired(), self.mode["durability"]
        passed, last = victim.passed, victim.request.points
        with self.process("recovery") as process:
            how = {"durability": durability, "may_raise": True}
            outcome = process.proceed(**how)
            if lost := outcome.raised == "EmptyInputError":
                outcome = process.start(INPUT, **how)
            if asked := bool(outcome.interrupts):
                outcome = process.resume(ANSWER, **how)

        unsaved = [] if has_a_checkpoint(passed) else [NO_CHECKPOINT_YET.when(False)]
        self.check(point, "run is found", not lost, True, *unsaved)
        self.check(point, "final state", outcome.raised or outcome.value, self.final)
        self.check(point, "effects lost", sorted(set(self.effects) - set(self.fired())), [])
        known = self._known_repeats(fired, passed)
        if (place := point.removeprefix(RESUMING)).startswith("inside:"):
            # A call that never returned may have saved all, or nothing.
            known += self._known_repeats(fired, [*passed, f"after:{call_of(place)}"])
        self.check(point, "effects repeated", repeated(self.fired()), [], *known)
        if point.startswith(RESUMING):
            saved = "after:put_writes:__resume__" in last or is_recorded(self.graph, "review", last)
            again = "asked again after paying" if "pay" in fired else "asked again"
            excused = not saved and not ("pay" in fired and durability == "sync")
            hazards = [ANSWER_NOT_SAVED.when(again)] if excused else []
            self.check(point, "answer", again if asked else "kept", "kept", *hazards)

    def _known_repeats(self, fired: list[str], passed: list[str]) -> list[Any]:
        durability = self.mode["durability"]
        outer = [point for point in passed if not point.startswith("after:put_writes:sub/")]
        return [
            EFFECT_NOT_RECORDED.when(may_repeat(self.graph, durability, fired, passed)),
            SUBGRAPH_IGNORES_WRITES.when(may_repeat(self.graph, durability, fired, outer)),
        ]


def repeated(fired: list[str]) -> list[str]:
    return sorted((collections.Counter(fired) - collections.Counter(set(fired))).elements())
