"""`get_state_history` with `limit`, `before` and `filter`. A run has the steps 2, 1, 0 and -1."""

from typing import Any

from replayproof.story import Harm, Hazard, Lab, Process, scenario
from replayproof.story.hazards import CODE, ISSUES

GRAPH = "steps_graph.py:graph"

ODD_QUERY = Harm("minor", "A history query with an unusual limit or filter key differs by store")
LIMIT_GOES_TO_THE_DATABASE = Hazard(
    harm=ODD_QUERY,
    cause="Savers hand a negative limit on unchecked. InMemorySaver lists nothing, SQLite everything, and "
    "PostgreSQL raises.",
    remedy="Pass limit=None for everything, and never a negative number.",
    source=f"{ISSUES}/8656",
    documented=False,
)
ZERO_MEANS_NO_LIMIT = Hazard(
    harm=ODD_QUERY,
    cause="Older releases of LangGraph's SQLite and PostgreSQL savers read a limit of zero as no limit.",
    remedy="Stop paging before the limit reaches zero.",
    source=f"{CODE}/checkpoint-sqlite/langgraph/checkpoint/sqlite/__init__.py",
    documented=False,
)
KEY_GOES_INTO_THE_QUERY = Hazard(
    harm=ODD_QUERY,
    cause="The SQLite savers put a filter's key into the query's text, so they refuse all but plain names.",
    remedy="Name metadata with letters, digits and underscores.",
    source=f"{ISSUES}/8656",
    documented=False,
)


def on_sqlite(lab: Lab) -> bool:
    return lab.has("sqlite-file") or lab.has("store:sqlite-memory")


def listed(app: Process, **options: Any) -> Any:
    """The steps, or the name of what was raised."""
    outcome = app.call("steps_listed", options, may_raise=True)
    return outcome.raised or outcome.value


@scenario(GRAPH)
def history_can_be_read_in_pages(lab: Lab) -> None:
    """`limit` gives the newest checkpoints, and `before` those older than a given one."""
    with lab.process("app") as app:
        app.start({"city": "Oslo"})
        lab.check("first page", listed(app, limit=2), [2, 1])
        lab.check("second page", listed(app, limit=2, before=app.history()[1].checkpoint), [0, -1])


@scenario(GRAPH)
def history_can_be_filtered_by_metadata(lab: Lab) -> None:
    """A filter gives this thread's checkpoints that match all its keys. A limit counts only those."""
    with lab.process("app") as app:
        app.start({"city": "Oslo"})
        app.start({"city": "Rome"}, thread="other")
        lab.check("by source", listed(app, filter={"source": "loop"}), [2, 1, 0])
        lab.check("by two keys", listed(app, filter={"source": "loop", "step": 1}), [1])
        lab.check("with a limit", listed(app, filter={"source": "input"}, limit=1), [-1])
        lab.check("with no match", listed(app, filter={"source": "update"}), [])


@scenario(GRAPH)
def limit_of_zero_lists_nothing(lab: Lab) -> None:
    """A pager has filled its page and asks for the remaining zero checkpoints. It should get none."""
    known = [[2, 1, 0, -1]] if on_sqlite(lab) or lab.has("postgres") else []
    with lab.process("app") as app:
        app.start({"city": "Oslo"})
        lab.check("limit=0", listed(app, limit=0), [], hazards=known, because=ZERO_MEANS_NO_LIMIT)
        lab.check("remedy: a limit of one is kept to", listed(app, limit=1), [2])


@scenario(GRAPH, needs={"built-in"})
def negative_limit_means_the_same_on_every_store(lab: Lab) -> None:
    """Code tested on `InMemorySaver` gets nothing for `limit=-1`. It should get the same in production."""
    known: list[Any] = [[2, 1, 0, -1]] if on_sqlite(lab) else []
    if lab.has("postgres"):
        known.append("InvalidRowCountInLimitClause")
    with lab.process("app") as app:
        app.start({"city": "Oslo"})
        lab.check("limit=-1", listed(app, limit=-1), [], hazards=known, because=LIMIT_GOES_TO_THE_DATABASE)
        lab.check("remedy: limit=None", listed(app, limit=None), [2, 1, 0, -1])


@scenario(GRAPH, needs={"built-in"})
def filter_key_with_a_space_works_on_every_store(lab: Lab) -> None:
    """A run's metadata has the key "trip name". A filter on it should work, as it does in memory."""
    with lab.process("app") as app:
        app.start({"city": "Oslo"}, config={"metadata": {"trip name": "north", "trip_name": "north"}})
        app.start({"city": "Rome"})
        seen = listed(app, filter={"trip name": "north"})
        known = ["ValueError"] if on_sqlite(lab) else []
        lab.check("with a space", seen, [2, 1, 0, -1], hazards=known, because=KEY_GOES_INTO_THE_QUERY)
        lab.check("remedy: with an underscore", listed(app, filter={"trip_name": "north"}), [2, 1, 0, -1])
