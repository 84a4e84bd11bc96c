"""A rehearsal's copies give back what the real saver and store do."""

import operator
import types
from typing import Annotated, TypedDict

import pytest
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.store.sqlite import SqliteStore
from langgraph.types import interrupt

from replayproof.worker.apps.storage import make_durable
from replayproof.worker.copies import databases, rows
from replayproof.worker.copies.store_copy import StoreCopy, copy_store

THREAD = {"configurable": {"thread_id": "1"}}
# The keys are in no order of time, and the last three were put within one second.
ITEMS = {"m": "2020-01-01", "z": "2022-01-01", "a": "2021-01-01", "y": "2023-01-01", "b": "2023-01-01"}
ITEMS["x"] = "2023-01-01"


class State(TypedDict):
    log: Annotated[list, operator.add]


def test_parallel_writes_keep_their_order(tmp_path):
    builder = StateGraph(State)
    for name in "abcdefg":
        builder.add_node(name, lambda _, name=name: {"log": [name]}).add_edge(START, name)
    builder.add_node("ask", lambda _: interrupt("Go?")).add_edge(START, "ask")
    with SqliteSaver.from_conn_string(db := str(tmp_path / "db")) as saver:
        builder.compile(checkpointer=saver).invoke({"log": []}, THREAD)
        real = saver.get_tuple(THREAD).pending_writes
    copied = databases.read(db, rows.Undecoded(), lambda database: rows.rows_of(database, "1"))
    assert rows.saver_with(copied, JsonPlusSerializer()).get_tuple(THREAD).pending_writes == real


@pytest.fixture
def stores(tmp_path):
    """A real one, and the copy that a play gets of it."""
    with SqliteStore.from_conn_string(db := str(tmp_path / "db")) as real:
        for key, day in ITEMS.items():
            real.put(("addresses", "home"), key, {"is_old": day < "2022"})
            real.conn.execute("UPDATE store SET updated_at = datetime(?) WHERE key = ?", (day, key))
        file = tmp_path / "copy"
        assert databases.read(db, None, lambda database: copy_store(database, file), of_checkpoints=False)
        session = types.SimpleNamespace(store=InMemoryStore(), own_store=None)
        StoreCopy(session, str(file))
        yield real, session.store


@pytest.mark.parametrize("how", [{}, {"limit": 1}, {"limit": 3, "offset": 2}, {"filter": {"is_old": True}}])
def test_a_search_gives_the_same_items_with_their_times(stores, how):
    assert stores[1].get(("addresses", "home"), "x").updated_at.year == 2023
    real, copied = ([item.dict() for item in store.search(("addresses",), **how)] for store in stores)
    assert copied == real


def test_what_a_play_puts_is_the_newest_and_stays_in_the_play(stores):
    real, copied = stores
    copied.put(("addresses",), "new", {})
    copied.delete(("addresses", "home"), "y")
    assert [item.key for item in copied.search(("addresses",), limit=2)] == ["new", "b"]
    assert len(real.search(("addresses",))) == len(ITEMS)


@pytest.mark.parametrize(("is_a_database", "first"), [(True, "later"), (False, "earlier")])
def test_a_checks_store_searches_as_the_one_that_it_stands_for(tmp_path, is_a_database, first):
    writer, reader = (
        make_durable(InMemoryStore(), tmp_path / "journal", is_a_database=is_a_database) for _ in range(2)
    )
    for key in ("earlier", "later"):
        writer.put(("notes",), key, {})
    assert [item.key for item in reader.search(("notes",), limit=1)] == [first]
