"""Values that LangGraph's own serializer does not bring back as they were. Other savers may use another."""

from typing import Any

from replayproof.story import Harm, Hazard, Instance, Lab, headlines, scenario
from replayproof.story.hazards import CODE, ISSUES

GRAPH = "samples_graph.py:graph"

SET_OF_TUPLES = Harm("corrupted", "A set of tuples comes back as None or as lists")
PLAINER_TYPE = Harm(
    "minor",
    "A tuple, a dict's subclass or a bounded deque comes back as a plainer type",
    "Keep plain lists and dicts in the state, and wrap or trim them in the node.",
)
SET_IS_DROPPED = Hazard(
    harm=SET_OF_TUPLES,
    cause="Tuples are stored as lists, which a set cannot hold. The serializer swallows the error and "
    "gives None.",
    remedy="Keep pairs in a dict or a list, not in a set.",
    source=f"{ISSUES}/8388",
    documented=False,
)
SET_BECOMES_A_LIST = Hazard(
    harm=SET_OF_TUPLES,
    cause="Tuples are stored as lists, which a set cannot hold. The serializer logs a warning and gives the "
    "stored lists.",
    remedy=SET_IS_DROPPED.remedy,
    source=f"{ISSUES}/8388",
    documented=False,
)
TUPLE_BECOMES_A_LIST = Hazard(
    harm=PLAINER_TYPE,
    cause="msgpack has one kind of sequence, so a tuple is loaded as a list.",
    remedy="Keep lists in the state, so that a node sees the same type before and after a wait.",
    source=f"{CODE}/checkpoint/langgraph/checkpoint/serde/jsonplus.py",
    documented=False,
)
SUBCLASS_BECOMES_A_DICT = Hazard(
    harm=PLAINER_TYPE,
    cause="A subclass of dict is stored as a plain dict, so its own methods and defaults are gone.",
    remedy="Keep a plain dict in the state, and wrap it in the node.",
    source=f"{ISSUES}/8184",
    documented=False,
)
DEQUE_LOSES_ITS_BOUND = Hazard(
    harm=PLAINER_TYPE,
    cause="Only a deque's items are stored, so it is loaded without `maxlen` and grows for ever.",
    remedy="Keep a list in the state, and trim it in the reducer.",
    source=f"{ISSUES}/8157",
    documented=False,
)
ZONE_BECOMES_AN_OFFSET = Hazard(
    harm=Harm("corrupted", "A datetime loses its time zone, so later arithmetic can be an hour off"),
    cause="A datetime is stored as text with its offset. The instant is right, but arithmetic across a "
    "change of the clocks is an hour off.",
    remedy="Store the ZoneInfo beside the time, and apply astimezone() after loading.",
    source=f"{ISSUES}/8826",
    documented=False,
)


def reloaded(lab: Lab, *names: str) -> list[Any]:
    with lab.process("app") as app:
        app.start({"names": list(names)})
        kept = app.state().values["kept"]
    return [kept[name] for name in names]


@scenario(GRAPH, needs={"built-in"}, tags={"releases"}, headline=headlines.SAME_VALUES)
def set_of_tuples_comes_back_unchanged(lab: Lab) -> None:
    """A node puts a set of (user, role) pairs in the state. Reading the state should give that set."""
    pairs, remedy = reloaded(lab, "set of tuples", "dict of lists")
    known = [SET_IS_DROPPED.when(None), SET_BECOMES_A_LIST.when([["ann", "admin"]])]
    lab.check("set of tuples", pairs, {("ann", "admin")}, hazards=known)
    lab.check("remedy: a dict of lists", remedy, {"ann": ["admin"]})


@scenario(GRAPH, needs={"built-in"}, headline=headlines.SAME_VALUES)
def tuple_comes_back_unchanged(lab: Lab) -> None:
    """A node puts a tuple in the state. Reading the state should give a tuple."""
    pair, remedy = reloaded(lab, "tuple", "list")
    lab.check("tuple", pair, (3, 4), hazards=[[3, 4]], because=TUPLE_BECOMES_A_LIST)
    lab.check("remedy: a list", remedy, [3, 4])


@scenario(GRAPH, needs={"built-in"}, headline=headlines.SAME_VALUES)
def counter_comes_back_unchanged(lab: Lab) -> None:
    """A node puts a `Counter` in the state. Reading the state should give a `Counter`."""
    counter, remedy = reloaded(lab, "Counter", "dict")
    want = Instance("collections.Counter", {"tea": 2})
    lab.check("Counter", counter, want, hazards=[{"tea": 2}], because=SUBCLASS_BECOMES_A_DICT)
    lab.check("remedy: a dict", remedy, {"tea": 2})


@scenario(GRAPH, needs={"built-in"}, headline=headlines.SAME_VALUES)
def deque_keeps_its_bound(lab: Lab) -> None:
    """A node keeps its last two items in a `deque(maxlen=2)`. The loaded one should have that bound."""
    deque, remedy = reloaded(lab, "deque", "list")
    want, unbounded = (Instance("collections.deque", {"items": [3, 4], "maxlen": n}) for n in (2, None))
    lab.check("deque", deque, want, hazards=[unbounded], because=DEQUE_LOSES_ITS_BOUND)
    lab.check("remedy: a list", remedy, [3, 4])


@scenario(GRAPH, needs={"built-in"}, headline=headlines.SAME_VALUES)
def time_keeps_its_zone(lab: Lab) -> None:
    """Nine in Oslo is stored on the eve of summer time. Adding a day to the loaded time should give nine."""
    with lab.process("app") as app:
        app.start({"names": ["zoned time", "zone"]})
        later = app.call("a_day_later").value
    want, an_hour_late = "2026-03-29T09:00:00+02:00", "2026-03-29T09:00:00+01:00"
    lab.check("a day later", later["as loaded"], want, hazards=[an_hour_late], because=ZONE_BECOMES_AN_OFFSET)
    lab.check("remedy: with the zone stored beside it", later["rezoned"], want)
