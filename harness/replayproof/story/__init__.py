"""All that a story file imports."""

from replayproof.model.harms import Harm
from replayproof.model.verdicts import Hazard
from replayproof.story import harms, headlines
from replayproof.story.definition import Scenario, scenario
from replayproof.story.lab import Lab
from replayproof.story.observations import Effect, Interrupt, Raised, ScriptResult, State, Task
from replayproof.story.process import Outcome, Process
from replayproof.wire.values import Instance

__all__ = [
    "Effect",
    "Harm",
    "Hazard",
    "Instance",
    "Interrupt",
    "Lab",
    "Outcome",
    "Process",
    "Raised",
    "Scenario",
    "ScriptResult",
    "State",
    "Task",
    "harms",
    "headlines",
    "scenario",
]
