"""A later turn that goes by what an earlier turn worked out."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from replayproof.judging.differences import Difference, differences, leaves
from replayproof.judging.faults import Fault
from replayproof.judging.gates import approved_deeds
from replayproof.judging.matching import by_the_same_code
from replayproof.judging.references import JudgedPlay
from replayproof.plays.events import Started
from replayproof.plays.history import History

# A thread may keep its title or its user's name. What goes by one of these is the result of a turn.
_A_RESULT = re.compile(r"(^|_)(answer|output|reply|response|result)$")


def inherited_results(play: JudgedPlay) -> Iterator[Fault]:
    history, rules = play.history, play.rules
    if set(history.troubles) - {"new turn"} or history.has_rejection or history.unrealistic:
        return
    for turn, fresh in play.references.first_turns.items():
        if turn >= history.turns or fresh.unrealistic:
            continue
        earlier, later = history.of_turn(turn - 1), history.of_turn(turn)
        if any(run.end.raised for run in (earlier, later, fresh)) or earlier.end.waits:
            continue
        before, alone = approved_deeds(history, turn - 1, rules), approved_deeds(fresh, 0, rules)
        found = False
        for deed in approved_deeds(history, turn, rules):
            old, new = (
                [other.call.arguments for other in deeds if by_the_same_code(deed, other)]
                for deeds in (before, alone)
            )
            if (
                len(new) == 1
                and old
                and (stale := _stale(old[-1], deed.call.arguments, new[0], "arguments", play))
            ):
                found = True
                change = stale.as_fact(values=rules.show_values)
                yield Fault.of_call("turn-inherits-result", "hazard", deed.call, change=change)
        if not found:
            yield from _in_the_result(earlier, later, fresh, play)


def _in_the_result(earlier: History, later: History, fresh: History, play: JudgedPlay) -> Iterator[Fault]:
    old, own, new = (
        run.end.state if isinstance(run.end.state, dict) else {} for run in (earlier, later, fresh)
    )
    for key in filter(_A_RESULT.search, sorted(old.keys() & own.keys() & new.keys())):
        if old[key] == own[key] and (stale := _stale(old[key], own[key], new[key], f"state.{key}", play)):
            node = "".join(started.by.node for started in later.events(Started)[-1:])
            change = stale.as_fact(values=play.rules.show_values)
            yield Fault("turn-inherits-result", "hazard", key, node, None, "result", {"change": change})


def _stale(old: Any, own: Any, new: Any, path: str, play: JudgedPlay) -> Difference | None:
    """Where the turn has the earlier turn's value, and a fresh thread works out another."""
    generated = play.rules.generated
    changed = [difference.exact for difference in differences(old, own, generated, path)]
    for difference in differences(new, own, generated, path):
        is_kept = not any(f"{difference.exact}.".startswith(f"{other}.") for other in changed)
        # What the user said in an earlier turn only, the thread is meant to remember.
        is_told = any(str(leaf) in play.rules.remembered for _, leaf in leaves(difference.right))
        if is_kept and difference.kind == "value" and difference.left and not is_told:
            return difference
    return None
