"""Apps are loaded in a real worker, on one shared environment."""

import json
import textwrap

import pytest

from replayproof.apps import loading
from replayproof.apps.launch import running
from replayproof.apps.options import AppOptions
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
ASSISTANT_OF_SHOP = "d0519622-ebf6-5f53-8f40-87311efbb70e"  # As langgraph-api 0.16.7 derives it.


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

    def seen(source, given=None, file="langgraph.json", named=None, **config):
        config = {"dependencies": ["."], "graphs": {"shop": "./app.py:graph"}, **config}
        root = write({"app.py": HEAD + textwrap.dedent(source), file: config})
        project, (store,) = locate(f"{root}/{named or file}"), parse_stores(["sqlite"])
        with (
            running(project, load_settings(project, given, None)) as app,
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


@pytest.mark.parametrize("named", ["langgraph.json", "app.py:graph"])
def test_a_context_with_defaults_needs_no_option(seen, named):
    source = """
    @dataclasses.dataclass
    class Limits:
        most: int = 5
    graph = one_node(lambda state, runtime: {"seen": runtime.context.most}, context_schema=Limits)
    """
    assert seen(source, named=named) == 5


def test_a_served_graph_is_only_driven_asynchronously(seen):
    source = """
    from langchain_core.runnables import RunnableLambda
    async def act(state):
        return {"seen": "async"}
    graph = one_node(RunnableLambda(lambda state: {"seen": "sync"}, afunc=act))
    """
    assert seen(source) == "async"


def test_a_run_is_told_its_graph_and_its_assistant(seen):
    source = """
    def told(state, config, runtime):
        info, metadata = runtime.server_info, config["metadata"]
        return {"seen": [info.graph_id, info.assistant_id, metadata["graph_id"], metadata["assistant_id"]]}
    graph = one_node(told)
    """
    graph_id, assistant, *in_metadata = seen(source)
    assert [graph_id, assistant] == in_metadata == ["shop", ASSISTANT_OF_SHOP]


@pytest.mark.parametrize(
    ("file", "option", "configurable"),
    [
        ("langgraph.json", "context", {"most": 9, "graph_id": "shop"}),
        ("langgraph.json", "configurable", {"most": 9, "other": 1, "graph_id": "shop"}),
        ("aegra.json", "context", {"user_id": "anonymous"}),
        ("aegra.json", "configurable", {"most": 9, "other": 1, "user_id": "anonymous"}),
    ],
)
def test_context_and_configurable_are_mirrored_as_each_server_does(seen, file, option, configurable):
    source = """
    @dataclasses.dataclass
    class Limits:
        most: int
    def told(state, config, runtime):
        keys = config["configurable"].keys() & {"most", "other", "graph_id", "user_id"}
        return {"seen": [runtime.context.most, {key: config["configurable"][key] for key in keys}]}
    graph = one_node(told, context_schema=Limits)
    """
    assert seen(source, AppOptions(**{option: {"most": 9, "other": 1}}), file) == [9, configurable]


def test_the_server_replaces_the_graphs_saver_with_its_serializer_and_its_store(seen):
    source = """
    from langgraph.checkpoint.memory import InMemorySaver
    from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
    from langgraph.store.memory import InMemoryStore
    class OwnSerializer(JsonPlusSerializer): ...
    def told(state, config, runtime):
        serde = config["configurable"]["__pregel_checkpointer"].serde
        return {"seen": [type(serde).__name__, runtime.store.get(("limits",), "most")]}
    graph = one_node(told)
    graph.checkpointer, graph.store = InMemorySaver(serde=OwnSerializer()), InMemoryStore()
    graph.store.put(("limits",), "most", {"cents": 5})
    """
    assert seen(source) == ["JsonPlusSerializer", None]


def test_a_server_takes_no_object_for_a_graph(seen):
    with pytest.raises(InputError, match='"graph" is a SimpleNamespace'):
        seen("import types\ngraph = types.SimpleNamespace(graph=one_node(lambda state: {}))")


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
    assert seen(source, named="app.py:graph") == "async"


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


def test_trusted_certificates_are_read_before_the_first_handshake_and_no_sooner(seen):
    source = """
    import _ssl, certifi, ssl
    context = ssl.create_default_context(cafile=certifi.where())
    def has_any():
        return _ssl._SSLContext.cert_store_stats(context)["x509_ca"] > 0
    had_any = has_any()
    context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_hostname="localhost")
    graph = one_node(lambda state: {"seen": [had_any, has_any()]})
    """
    assert seen(source) == [False, True]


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


def test_javascript_graphs_are_left_out_by_name(write):
    graphs = {"ui": "./ui.ts:graph", "a": "a:g", "bot": {"path": "./bot.mjs"}}
    config = str(write({"langgraph.json": {"graphs": graphs}}) / "langgraph.json")
    assert graph_names(config) == [f"{config}#a"]
    assert locate(config).left_out()[0].endswith("left out: ui, bot.")
    with pytest.raises(InputError, match='graph "ui" is in TypeScript'):
        locate(f"{config}#ui")
    with pytest.raises(InputError, match="has no Python graph"):
        graph_names(str(write({"langgraph.json": {"graphs": {"ui": graphs["ui"]}}}) / "langgraph.json"))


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
