"""With strict msgpack a graph lists the classes that may be loaded, and each copy of it forgets them."""

import pytest

pytestmark = pytest.mark.slow

WAITING = ("first-a", "first-b", "second")
STRICT = ["--json", "--var", "LANGGRAPH_STRICT_MSGPACK=true"]
TYPED = ("order: Any", "order: Order")
COPIES = (
    "\ngraph = ",
    """
from langgraph.checkpoint.memory import InMemorySaver
def copied():
    return graph.compile().with_config(recursion_limit=99)
def given_a_saver_too_late():
    return copied().copy(update={"checkpointer": InMemorySaver()})
graph = """,
)
BUILT = (
    '.add_edge(START, "prep")',
    '.add_edge(START, "prep")\nas_agent, late = copied(), given_a_saver_too_late()',
)


def test_a_class_that_the_state_does_not_name_is_blocked(shop, db):
    result = shop.scan(shop.old, db, *STRICT)
    assert shop.findings(result) == dict.fromkeys(WAITING, ("blocked", ["class-not-allowed"]))


def test_a_copy_such_as_create_agent_returns_keeps_the_list_unless_its_own_saver_lacks_it(shop, db):
    version = shop.version(TYPED, COPIES, BUILT)
    flags = ["--old", f"{version}/app.py:as_agent", "--answer", "true"]
    kept = shop.audit(version, db, *STRICT, *flags, graph="as_agent")
    assert shop.findings(kept) == dict.fromkeys(WAITING, ("ok", []))
    lost = shop.scan(version, db, *STRICT, graph="late")
    assert shop.findings(lost) == dict.fromkeys(WAITING, ("blocked", ["class-not-allowed"]))


def test_a_subgraph_allows_the_classes_of_its_own_state(shop, tmp_path):
    inner = """
class Note(BaseModel):
    text: str
class Inner(State, total=False):
    note: Note
def noted(state: Inner):
    return review(state) if state["note"].text else None
steps = [("write", lambda state: {"note": Note(text="seen")}), ("review", noted)]
gate = StateGraph(Inner).add_sequence(steps).add_edge(START, "write").compile()
graph = """
    shop.old = shop.version(TYPED, ("\ngraph = ", inner))
    db = shop.seed(tmp_path / "strict.sqlite", env={"LANGGRAPH_STRICT_MSGPACK": "true"})
    result = shop.rehearse(shop.old, db, *STRICT, "--answer", "true")
    assert shop.findings(result) == dict.fromkeys(WAITING, ("ok", []))
