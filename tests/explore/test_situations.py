"""What the planned sequences of a default `explore saver` meet, as their calls show it."""

import itertools
import math
import random

import pytest

from replayproof.explore.covering import covering_rows
from replayproof.explore.savers import SAVERS
from replayproof.explore.savers.calls import (
    SPECIAL_CHANNELS,
    Copy,
    Delete,
    DeleteRuns,
    Get,
    List,
    Prune,
    Put,
    PutAgain,
    PutWrites,
    Reopen,
)
from replayproof.explore.savers.situations import CONDITIONS, situation

ALL = frozenset({"durable", "delete_thread", "keep_latest", "delete", "copy_thread", "delete_for_runs"})


def unmet(rows):
    """How many combinations of three levels no row has."""
    columns = list(zip(*rows, strict=True))
    return sum(
        math.prod(len(set(column)) for column in three) - len(set(zip(*three, strict=True)))
        for three in itertools.combinations(columns, 3)
    )


def class_of(member, condition):
    return next(members for members in CONDITIONS[condition] if member in members)


def conditions_of(calls):
    def of(kind):
        return [call for call in calls if isinstance(call, kind)]

    first = next(put for put in of(Put) if put.run == 1)
    place = first.thread, first.namespace
    *_, previous, latest = history = [
        put for put in of(Put) if put.run and (put.thread, put.namespace) == place
    ]
    writes = [call for call in of(PutWrites) if call.number in (previous.number, latest.number)]
    batches = [call for call in writes if call.task == 1]
    special = [call for call in dict.fromkeys(batches) if call.writes[-1].key in SPECIAL_CHANNELS]
    own = [pair for pair in batches[-1].writes if pair.key not in SPECIAL_CHANNELS]
    saved_before = [put for put in (previous, latest) if calls.index(put) < calls.index(writes[0])]
    saving = calls[calls.index(writes[0]) : calls.index(of(Put)[len(history) + 5])]
    lists = [call for call in of(List) if (call.thread, call.namespace) == place]
    removals = of(Delete | Prune | DeleteRuns)
    return {
        "thread": class_of(first.thread, "thread"),
        "namespace": first.namespace,
        "history": (first.followers > 20, latest.parent != previous.number),
        "values": (class_of(latest.changes[0].value, "values"), class_of(own[0].value, "values")),
        "writes": len(own),
        "special writes": (len(special), batches[-1] in special),
        "tasks": len({call.task for call in writes}),
        "writes arrive": (len(saved_before), writes[0].number == latest.number),
        "retries the put": bool(of(PutAgain)),
        "retries the writes": batches.count(batches[-1]),
        "reopens": (Reopen() in saving, Reopen() in calls),
        "reads between saves": any(isinstance(call, Get) for call in saving),
        "filters": lists[-1].filter,
        "before": bool(lists[-1].before),
        "limit": lists[-1].limit,
        "lists all threads": any(call.thread is None for call in of(List)),
        "copies": bool(of(Copy)),
        "removal": (
            type(removals[-1]),
            getattr(removals[-1], "strategy", ""),
            getattr(removals[-1], "runs", ())[-1:],
        ),
        "removes several": len(removals) > 1,
    }


def planned(seed, abilities):
    return [
        case.calls for number in range(SAVERS.usual_cases) if (case := situation(seed, number, abilities))
    ]


def test_a_default_run_meets_every_combination_of_three_conditions():
    met = list(map(conditions_of, planned(0, ALL)))
    levels = {name: len({case[name] for case in met}) for name in met[0]}
    assert levels == {name: len(wanted) for name, wanted in CONDITIONS.items()}
    assert unmet(case.values() for case in met) == 0


@pytest.mark.parametrize("seed", range(3))
def test_rows_cover_any_factors_and_none_is_spare_at_the_end(seed):
    rows = covering_rows({"a": "xy", "b": "xyz", "c": "x", "d": "wxyz", "e": "xy"}, random.Random(seed))
    values = [list(row.values()) for row in rows]
    assert (unmet(values), unmet(values[:-1]) > 0, len(rows) < 48) == (0, True, True)


def test_a_saver_is_asked_for_nothing_that_it_lacks():
    kinds = {type(call) for calls in planned(0, frozenset()) for call in calls}
    assert kinds == {Put, PutAgain, PutWrites, Get, List}
