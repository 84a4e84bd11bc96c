"""LangGraph's cross-thread store, of the same kind as the saver."""

from typing import Any

from replayproof.story import Harm, Hazard, Lab, Process, scenario
from replayproof.story.hazards import CODE, DOCS

GRAPH = "profile_graph.py:graph"

STORE_IS_SEPARATE = Hazard(
    harm=Harm("exposed", "A deleted thread's data stays in the long-term store"),
    cause="The store is not part of any thread, so deleting a thread leaves what it wrote there.",
    remedy="Delete the store's items too.",
    source=f"{DOCS}/persistence",
    documented=True,
)
NAMESPACE_IS_MATCHED_AS_TEXT = Hazard(
    harm=Harm("exposed", "A search of one namespace returns another's items"),
    cause="The store searches with SQL's LIKE on the joined namespace, so it also matches a longer name and, "
    "in SQLite, another case.",
    remedy="Keep only the results whose `namespace` equals the one searched.",
    source=f"{CODE}/checkpoint-sqlite/langgraph/store/sqlite/base.py",
    documented=False,
)
UNDECLARED_DEPENDENCY = Hazard(
    harm=Harm("stuck", "The SQLite store cannot be imported without orjson"),
    cause="The SQLite store imports orjson without requiring it, and no other package here brings it along.",
    remedy="Add orjson to your requirements. To test the store here, run with --with orjson.",
    source=f"{CODE}/checkpoint-sqlite/langgraph/store/sqlite/base.py",
    documented=False,
)


def on_sqlite(lab: Lab) -> bool:
    return lab.has("sqlite-file") or lab.has("store:sqlite-memory")


def with_a_store(lab: Lab, name: str) -> Process:
    if on_sqlite(lab):
        lab.require("sqlite-store")
        lab.require("orjson")
    return lab.process(name, store_options={"cross_thread": True})


def recalled(app: Process, user: str, *, exactly: bool = False) -> Any:
    return app.start({"user": user, "exactly": exactly}, thread=f"a later thread of {user}").value["recalled"]


@scenario(GRAPH, needs={"sqlite-file", "sqlite-store"})
def sqlite_store_can_be_imported(lab: Lab) -> None:
    """With only the packages of the lock, `langgraph.store.sqlite` should import."""
    with lab.process("app") as app:
        missing = app.call("missing_for_the_sqlite_store").value
    lab.check("missing module", missing, None, hazards=["orjson"], because=UNDECLARED_DEPENDENCY)


@scenario(GRAPH, needs={"built-in", "durable"}, tags={"upgrade"})
def memory_reaches_another_thread_after_a_restart(lab: Lab) -> None:
    """One thread stores a user's fact. In a new process, another thread recalls it for that user only."""
    with with_a_store(lab, "first") as first:
        first.start({"user": "ann", "says": "I like tea"})
    with with_a_store(lab, "second") as second:
        lab.check("recalled for the user", recalled(second, "ann"), ["I like tea"])
        lab.check("recalled for another", recalled(second, "bob"), [])


@scenario(GRAPH, needs={"built-in"})
def memories_of_users_with_similar_names_stay_apart(lab: Lab) -> None:
    """A search of user 1's namespace should not return what is stored for user 10."""
    with with_a_store(lab, "app") as app:
        app.start({"user": "user-10", "says": "I like tea"})
        lab.check("recalled for the user", recalled(app, "user-10", exactly=True), ["I like tea"])
        leak = NAMESPACE_IS_MATCHED_AS_TEXT.when(["I like tea"])
        for other, can_leak in (
            ("user-1", on_sqlite(lab) or lab.has("postgres")),
            ("USER-10", on_sqlite(lab)),
        ):
            lab.check(f"recalled for {other}", recalled(app, other), [], hazards=[leak] if can_leak else [])
            lab.check(f"remedy: recalled exactly for {other}", recalled(app, other, exactly=True), [])


@scenario(GRAPH, needs={"built-in", "delete-thread"})
def deleting_a_thread_erases_what_it_remembered(lab: Lab) -> None:
    """A user asks to be forgotten, and their thread is deleted. Later threads should recall nothing of it."""
    with with_a_store(lab, "app") as app:
        app.start({"user": "ann", "says": "I like tea"})
        app.call("delete_thread")
        lab.check("checkpoints left", len(app.history()), 0)
        lab.check("recalled", recalled(app, "ann"), [], hazards=[["I like tea"]], because=STORE_IS_SEPARATE)
        app.call("forget", "ann", "I like tea")
        lab.check("remedy: recalled after deleting the item", recalled(app, "ann"), [])
