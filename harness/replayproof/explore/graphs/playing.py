"""Chooses the plan of a generated case, plays it, and hands its history to the checkers."""

import itertools
import sys

from replayproof.explore.graphs.host import INPUT, GeneratedHost
from replayproof.explore.graphs.program import GraphCase, Habit
from replayproof.explore.search import PlayedCase
from replayproof.explore.workers import Hang, Workers
from replayproof.judging.checkers.runtime import faults_in
from replayproof.judging.checkers.runtime.generated_play import GeneratedPlay, runtime_fault
from replayproof.plays import driver
from replayproof.plays.conversation import Answer, Conversation
from replayproof.plays.events import Started
from replayproof.plays.history import History
from replayproof.plays.plan import Fork, IfEnded, Move, Plan, Proceed, Recover, Respond, Send, WhileWaiting

_CONVERSATION = Conversation([INPUT], [Answer("value", "yes")], most_pauses=sys.maxsize)
# A kill and an edit can each cost one answer. After that, the thread is going round in circles.
_MOST_ANSWERS = 3


def play(case: GraphCase, workers: Workers, last_request: int | None = None) -> PlayedCase:
    host = GeneratedHost(case, workers)
    try:
        unpaused = host.unpaused()
        history = driver.play(plan_of(case, unpaused, last_request), host)
    except Hang:  # While the graph was loaded.
        return PlayedCase([runtime_fault("run-hangs", -1)])
    return PlayedCase(faults_in(GeneratedPlay.of(history, unpaused, host.source.rules)), history)


def plan_of(case: GraphCase, unpaused: History, last_request: int | None) -> Plan:
    """The run with no pause tells how many pauses are more than enough."""
    recover = Recover(restarts=case.kills)

    def moves_at_a_pause(habit: Habit, *, edits: bool = False) -> list[Move]:
        respond = Respond(1, pick=habit.pick, by_id=not habit.is_bare, restarts=habit.restarts)
        first: list[Move] = [Proceed(touch=edits), recover] if edits or habit.idles else []
        return [*first, respond, recover]

    habits, most_pauses = case.habits or (Habit(),), 6 * len(unpaused.events(Started)) + 10
    rounds = list(itertools.islice(itertools.cycle(map(moves_at_a_pause, habits)), most_pauses))
    if case.edit_at is not None:
        rounds[case.edit_at] = moves_at_a_pause(habits[case.edit_at % len(habits)], edits=True)
    if last_request is not None:
        rounds = rounds[: last_request + 1]  # One to spare, or the open end would hide that request's fault.
    moves: list[Move] = [Send(), recover, WhileWaiting(rounds, _MOST_ANSWERS)]
    if case.fork_at is not None:
        moves.append(IfEnded([Fork(case.fork_at), WhileWaiting(rounds, _MOST_ANSWERS)]))
    return Plan(moves, _CONVERSATION)
