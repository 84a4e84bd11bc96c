"""Which features a graph uses, and which regressions that makes its own."""

import json

import pytest

from receipts.made_up import HOLDS, VIOLATED, case, replayproof, save
from replayproof.commands.compare.graph_use import features_of
from replayproof.runner import Options, Workbench, locks_for
from replayproof.story.definition import Subject
from replayproof.wire.usage import ListUsedFeatures
from support import write
from support.schemas import validator

APP = {
    "replayproof.toml": "",
    "desk.py": """
        from langgraph.graph import START, StateGraph
        from langgraph.types import interrupt as pause

        class Desk:
            def ask(self):
                return pause("Pay?")

        inner = StateGraph(dict).add_node("inner", lambda state: state).add_edge(START, "inner").compile()
    """,
    "app.py": """
        from typing import Annotated, TypedDict
        import desk
        from langchain_core.messages import AIMessage
        from langchain_core.language_models import FakeListChatModel
        from langchain_core.tools import tool
        from langgraph.channels import UntrackedValue
        from langgraph.channels.delta import DeltaChannel
        from langgraph.func import entrypoint, task
        from langgraph.graph import START, StateGraph
        from langgraph.prebuilt import ToolNode
        from langgraph.types import Send, interrupt

        def only(node, state=dict, **how):
            return StateGraph(state).add_node("only", node, **how).add_edge(START, "only")

        class Channels(TypedDict):
            log: Annotated[list, DeltaChannel(lambda held, new: held)]
            scratch: Annotated[str, UntrackedValue]

        @tool
        def delegate() -> str:
            "Hands over."
            return desk.inner.invoke({})

        @task
        def work():
            pass

        @entrypoint()
        def workflow(given):
            return given

        def imports_late(state):
            from desk import Desk
            return Desk().ask()

        DESK, MODEL = desk.Desk(), FakeListChatModel(responses=["hi"])
        plain = only(lambda state: [MODEL, AIMessage] and state)
        asks = only(lambda state: DESK.ask())
        asks_late = only(imports_late)
        nested = only(desk.inner)
        tools = only(ToolNode([delegate]))
        channels = only(lambda state: state, Channels, defer=True)
        sends = only(lambda state: state).add_conditional_edges("only", lambda state: [Send("only", {})])
        with_a_task = only(lambda state: work().result())
    """,
}
USED = {
    "plain": [],
    "asks": ["interrupt()"],
    "asks_late": ["interrupt()"],
    "nested": ["subgraphs"],
    "tools": ["ToolNode", "subgraphs"],
    "channels": ["DeltaChannel", "UntrackedValue", "deferred nodes"],
    "sends": ["Send"],
    "with_a_task": ["the functional API"],
    "workflow": ["the functional API"],
}


@pytest.mark.slow
def test_features_are_found_wherever_the_graph_reaches_and_nowhere_else(tmp_path):
    subject, options = Subject(write(tmp_path, APP), "app.py:plain"), Options()
    with Workbench(options, locks_for([], [], [], options)) as bench, bench.lab(subject, "default") as lab:
        found = {name: lab.process(name, f"app.py:{name}").request(ListUsedFeatures()) for name in USED}
    assert found == USED


@pytest.mark.parametrize(
    ("scenario", "features"),
    [
        ("subgraph_goes_on_after_its_router_fails", ["subgraphs"]),
        ("finished_task_in_a_subgraph_is_reused", ["subgraphs", "the functional API"]),
        ("second_answer_by_id_reaches_its_question", ["interrupt()"]),
        ("rejection_at_a_breakpoint_stops_the_action", []),
        ("stable_key_sends_once_across_a_kill", []),
        ("a_users_own_story", []),
    ],
)
def test_what_a_scenario_is_about(scenario, features):
    assert features_of(scenario) == features


@pytest.mark.slow
def test_regressions_are_sorted_by_whether_they_touch_the_graph_and_all_still_fail(tmp_path):
    names = ["answer_can_carry_an_edit", "deferred_node_waits_out_a_restart", "tuple_comes_back_unchanged"]
    save(tmp_path / "old", [case(name, HOLDS) for name in [*names, "unchanged"]])
    save(tmp_path / "new", [*(case(name, HOLDS, VIOLATED) for name in names), case("unchanged", HOLDS)])
    graph, out = f"{write(tmp_path / 'project', APP)}/app.py:asks", tmp_path / "out"
    result = replayproof(
        "compare", tmp_path / "old", tmp_path / "new", "--graph", graph, "--out", out, "--json"
    )
    assert result.exit_code == 1, result.output
    validator("comparison").validate(json.loads(result.stdout))
    regressions = json.loads(result.stdout)["graph"]["regressions"]
    assert {one["scenario"]: one["touches"] for one in regressions} == dict(
        zip(names, [True, False, True], strict=True)
    )
    told = f"Touching what it uses: {names[0]} (interrupt()), {names[2]} (any graph)."
    assert told in result.stderr
    assert told in (out / "report.html").read_text()
