"""Apps are loaded in a real worker, on one shared environment."""

import json
import textwrap

import pytest

from replayproof.apps import loading
from replayproof.apps.launch import running
from replayproof.apps.project import graph_names, locate
from replayproof.apps.settings import load_settings
from replayproof.errors import HarnessError, InputError
from replayproof.runner import Options, Workbench, locks_for
from replayproof.stores import parse_stores

HEAD = """
from __future__ import annotations
import dataclasses, importlib, typing
from langgraph.graph import START, StateGraph
from langgraph.types import interrupt

class State(typing.TypedDict, total=False):
    seen: typing.Any

def one_node(node, **options):
    return StateGraph(State, **options).add_node("only", node).add_edge(START, "only").compile()
"""


@pytest.fixture
def write(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return tmp_path

    return write


@pytest.fixture
def seen(bench, write):
    """What the graph of a served app leaves in its state."""

    def seen(source, **config):
        config = {"dependencies": ["."], "graphs": {"shop": "./app.py:graph"}, **config}
        root = write({"app.py": HEAD + textwrap.dedent(source), "langgraph.json": config})
        project, (store,) = locate(f"{root}/langgraph.json"), parse_stores(["sqlite"])
        with (
            running(project, load_settings(project, None, None)) as app,
            bench.lab(app.subject, "default", store) as lab,
        ):
            app, _ = loading.load(app, lab)
            process = app.process(lab, "first")
            process.start({})
            return process.state().values["seen"]

    return seen


def test_a_factory_gets_the_runtime_and_the_config_by_any_name(seen):
    source = """
    def graph(rt: ServerRuntime, settings):
        name = settings["configurable"]["graph_id"]
        told = [rt.execution_runtime.access_context, rt.store is not None, name]
        return one_node(lambda state: {"seen": told})
    """
    assert seen(source) == ["threads.create_run", True, "shop"]


def test_a_factory_that_fails_for_a_run_gives_its_graph_for_reading_aloud(seen, caplog):
    source = """
    def graph(runtime: ServerRuntime):
        if runtime.execution_runtime:
            raise ConnectionError("no sandbox")
        return one_node(lambda state: {"seen": runtime.access_context})
    """
    assert seen(source) == "threads.read"
    assert "ConnectionError: no sandbox" in caplog.text


def test_a_context_with_defaults_needs_no_option(seen):
    source = """
    @dataclasses.dataclass
    class Limits:
        most: int = 5
    graph = one_node(lambda state, runtime: {"seen": runtime.context.most}, context_schema=Limits)
    """
    assert seen(source) == 5


def test_an_async_node_is_found_behind_wrappers_without_asking_them(seen):
    source = """
    from langchain_core.runnables import RunnableLambda
    class Touchy(RunnableLambda):
        def __getattr__(self, name):
            raise (RuntimeError if name in ("coroutine", "tools_by_name") else AttributeError)(name)
    async def act(state):
        return {"seen": "async"}
    graph = one_node(RunnableLambda(act).with_retry().with_fallbacks([Touchy(lambda state: {})]))
    """
    assert seen(source) == "async"


@pytest.mark.slow
def test_an_agent_whose_middleware_is_only_async_is_driven_so(write):
    source = """
    from langchain.agents import create_agent
    from langchain.agents.middleware import wrap_model_call
    from langchain_core.language_models import FakeListChatModel
    @wrap_model_call
    async def passing(request, handler):
        return await handler(request)
    graph = create_agent(FakeListChatModel(responses=["hello"]), middleware=[passing])
    """
    project = locate(f"{write({'app.py': textwrap.dedent(source)})}/app.py:graph")
    options, (store,) = Options(extras=("langchain",)), parse_stores(["sqlite"])
    (lock,) = locks_for([], [], [], options)
    with (
        Workbench(options, [lock]) as bench,
        running(project, load_settings(project, None, None)) as app,
        bench.lab(app.subject, lock.name, store) as lab,
    ):
        assert app.process(lab, "first").start({"messages": ["hi"]}).raised is None


def test_the_module_answers_to_the_servers_names(seen):
    source = """
    def found(name):
        try:
            return importlib.import_module(name).State is State
        except ImportError:
            return False
    names = ["app", "__app", "__deps__shop__app", "__deps__outer-x__src__app", "__old", "__deps__a__b__app"]
    graph = one_node(lambda state: {"seen": [found(name) for name in names]})
    """
    assert seen(source) == [True, True, True, True, False, False]


@pytest.mark.parametrize(("allowed", "kind"), [([["__app", "Order"]], "Order"), (None, "dict")])
def test_the_serde_of_langgraph_json_applies(seen, allowed, kind):
    source = """
    @dataclasses.dataclass
    class Order:
        number: int
    def probe(state, config):
        serde = config["configurable"]["__pregel_checkpointer"].serde
        back = serde.loads_typed(serde.dumps_typed(Order(1)))
        return {"seen": [type(back).__name__, serde.dumps_typed(object())[0]]}
    graph = one_node(probe)
    """
    assert seen(source, checkpointer={"serde": {"allowed_msgpack_modules": allowed}}) == [kind, "pickle"]


def test_a_worker_has_a_proxy_variable_so_that_macos_is_never_asked(seen):
    source = """
    from urllib.request import getproxies_environment
    graph = one_node(lambda state: {"seen": list(getproxies_environment())})
    """
    assert seen(source) == ["no"]


def test_a_load_error_shows_the_users_frames(seen, write):
    write({"billing.py": "def connect():\n    return 1 / 0\n"})
    with pytest.raises(InputError) as caught:
        seen("import billing\nbilling.connect()")
    assert str(caught.value).splitlines() == [
        "langgraph.json#shop cannot be loaded (billing.py, line 2): ZeroDivisionError: division by zero",
        "  app.py, line 13: billing.connect()",
        "  billing.py, line 2: return 1 / 0",
    ]


def test_a_failure_in_our_own_code_says_so(seen):
    with pytest.raises(HarnessError, match="a fault in replayproof, not in your app"):
        seen("graph = one_node(lambda state: {})\ngraph.get_subgraphs = None")


def test_a_langgraph_json_stands_for_each_of_its_graphs(write):
    config = str(write({"langgraph.json": {"graphs": {"a": "a:g", "b": "b:g"}}}) / "langgraph.json")
    assert graph_names(config) == [f"{config}#a", f"{config}#b"]
    assert graph_names(f"{config}#b") == [f"{config}#b"]


def test_a_lock_above_counts_only_within_the_repository(write):
    root = write({"requirements.txt": "langgraph", "svc/app.py": "", "svc/replayproof.toml": ""})
    assert locate(f"{root}/svc/app.py:graph").env() == f"{root}/requirements.txt"
    write({"svc/.git": ""})
    assert locate(f"{root}/svc/app.py:graph").env() is None


def test_an_env_that_drops_a_package_is_warned_of(write):
    root = write({"app.py": "", "requirements.txt": "langgraph<1\ndeepagents"})
    project, told = locate(f"{root}/app.py:graph"), []
    with running(project, load_settings(project, None, None)) as app:
        (lock,) = loading.app_locks(app, ["default"], Options(progress=told.append))
    assert told == [
        "warning: default lacks the project's deepagents.",
        f"warning: default has langgraph {lock.pins['langgraph']}, where the project asks for <1.",
    ]
