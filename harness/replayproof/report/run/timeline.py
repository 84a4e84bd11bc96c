"""A case's processes and events, reduced to what fits in a report."""

import itertools
from dataclasses import dataclass

from replayproof.model.receipt import Event, EventKind, ProcessRecord, RunRecord

MOST_PROCESSES = 12
_MOST_STEPS = 120
_MARKED: tuple[EventKind, ...] = ("effect", "kill", "raised")


@dataclass(frozen=True)
class TimelineLane:
    """One process. Positions are per cent of the time shown."""

    process: ProcessRecord
    left: float
    width: float
    marks: list[tuple[EventKind, float]]


@dataclass(frozen=True)
class TimelineTurn:
    """What one process did before another did anything."""

    who: str
    ms: float
    steps: list[tuple[EventKind, str]]


@dataclass(frozen=True)
class Timeline:
    lanes: list[TimelineLane]
    turns: list[TimelineTurn]
    span_ms: float
    processes_left_out: int
    events_left_out: int
    crosses: bool
    """Whether its processes ran in more than one environment."""


def timeline(run: RunRecord) -> Timeline:
    processes = run.processes[:MOST_PROCESSES]
    events = [event for event in run.events if event.process is None or 0 <= event.process < len(processes)]
    start = min((process.started_ms for process in processes), default=0)
    span = max((process.ended_ms for process in processes), default=0) - start

    def position(ms: float) -> float:
        return round(min(max((ms - start) / span * 100, 0), 100), 1) if span > 0 else 0

    lanes = []
    for index, process in enumerate(processes):
        marks = ((e.kind, position(e.ms)) for e in events if e.process == index and e.kind in _MARKED)
        left, right = position(process.started_ms), position(process.ended_ms)
        lanes.append(
            TimelineLane(process, left, round(right - left, 1), list(dict.fromkeys(marks))[-_MOST_STEPS:])
        )
    turns, told = _turns(events, processes, start)
    left_out = len(run.events) - told + run.events_left_out
    return Timeline(
        lanes, turns, span, len(run.processes) - len(processes), left_out, len(run.environments) > 1
    )


def _turns(
    events: list[Event], processes: list[ProcessRecord], start: float
) -> tuple[list[TimelineTurn], int]:
    """The first turns, and how many events they tell."""
    turns: list[TimelineTurn] = []
    room, told = _MOST_STEPS, 0
    for index, of_process in itertools.groupby(events, lambda event: event.process):
        who = "the story" if index is None else processes[index].name
        turns.append(TimelineTurn(who, events[told].ms - start, []))
        for are_saves, grouped in itertools.groupby(of_process, lambda event: event.kind == "save"):
            group = list(itertools.islice(grouped, None if are_saves else room))
            # Saver calls outnumber all else, so they are only counted.
            steps = [(group[0].kind, str(len(group)))] if are_saves else [(e.kind, e.name) for e in group]
            turns[-1].steps.extend(steps)
            room, told = room - len(steps), told + len(group)
            if not room:
                return turns, told
    return turns, told
