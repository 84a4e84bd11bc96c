"""Whole projects: several graphs, named paths, an options file that a check writes, and stored threads."""

import shutil
import socket
import subprocess
import sys
import tomllib

import pytest

from support import ROOT, replayproof, write
from support.schemas import validator

APP = """
    import os
    from typing import TypedDict

    from langgraph.graph import START, StateGraph
    from langgraph.types import interrupt


    class State(TypedDict):
        cents: int


    def pay(cents, token): ...


    def review(state):
        if state["cents"] > 1000:
            pay(state["cents"], "deposit")
        if interrupt("Pay?") is True:
            pay(state["cents"], os.environ["BANK_TOKEN"][::-1])


    graph = StateGraph(State).add_node(review).add_edge(START, "review")
"""
PATHS = """
    answer = true
    reject = false
    effects = ["call:app.pay"]

    [paths.small]
    input = { cents = 5 }

    [paths.large]
    input = { cents = 5000 }
"""
QUICK = [
    word
    for each in ("kills", "races", "failures", "streams", "turns", "edits", "forks", "delays")
    for word in ("--skip", each)
]
slow = pytest.mark.slow


@pytest.fixture
def project(tmp_path):
    config = '{"graphs": {"refunds": "./app.py:graph"}, "env": ".env"}'
    files = {"app.py": APP, "langgraph.json": config, ".env": "BANK_TOKEN=open-sesame\n"}
    return write(tmp_path / "shop", files)


def check(project, *arguments):
    return replayproof("check", "langgraph.json", *QUICK, "--json", *arguments, cwd=project)


def violations(result):
    return [each for each in result.json["findings"] if each["verdict"] == "violated"]


@slow
def test_named_paths_run_together_and_an_id_survives_moved_lines_to_be_accepted(project):
    write(project, {"replayproof.toml": PATHS})
    result = check(project)
    validator("check").validate(result.json | {"schema": "replayproof/check/2"})
    found = {each["code"]: each for each in violations(result)}
    assert (result.exit_code, list(found)) == (1, ["effect-repeated"])
    repeated = found["effect-repeated"]
    assert (repeated["path"], repeated["where"]) == ("large", "app.py:17")
    assert {each["path"] for each in result.json["gates"]} == {"small", "large"}

    accept = f'accept = {{ "{repeated["id"]}" = "the bank drops a second deposit" }}\n'
    (project / "replayproof.toml").write_text(accept + (project / "replayproof.toml").read_text())
    (project / "app.py").write_text("# Refunds.\n\n" + (project / "app.py").read_text())
    result = check(project, "--path", "large")
    (moved,) = violations(result)
    assert (result.exit_code, moved["where"], moved["id"]) == (0, "app.py:19", repeated["id"])
    assert moved["reason"] == "the bank drops a second deposit"


def test_a_mistyped_path_is_refused(project):
    result = check(write(project, {"replayproof.toml": PATHS}), "--path", "larg")
    assert (result.exit_code, 'Did you mean "large"' in result.stderr) == (2, True)


@slow
def test_guesses_run_without_secrets_and_are_written_once(project, tmp_path):
    how = ("--effect", "call:app.pay", "--show-values", "--out")

    def saw_the_token(run):
        return any("emases-nepo" in file.read_text() for file in (run / "histories").iterdir())

    assert check(project, "--write-options", *how, tmp_path / "guessed").json["guessed"]
    written = (project / "replayproof.toml").read_text()
    options = tomllib.loads(written)
    assert list(options.pop("paths")) == ["usual", "cents-1001"]
    assert options == {"input": {"cents": 1}, "answers": [True], "rejections": [False]}
    assert check(project, *how, tmp_path / "given").json["guessed"] == []
    assert (saw_the_token(tmp_path / "guessed"), saw_the_token(tmp_path / "given")) == (False, True)
    assert check(project, "--write-options", *how, tmp_path / "again").exit_code == 1  # The deposit repeats.
    assert (project / "replayproof.toml").read_text() == written


@slow
def test_a_key_that_the_app_misses_is_made_up_only_along_with_the_input(project):
    (project / ".env").unlink()
    (project / "app.py").write_text((project / "app.py").read_text() + '\nos.environ["MAIL_API_KEY"]\n')
    result = check(project)
    assert (result.exit_code, result.json["errors"]) == (0, [])
    keys = '{"MAIL_API_KEY": "made-up-key", "BANK_TOKEN": "made-up-key"}'
    assert f"keys that the app asked for: {keys}" in result.json["guessed"]
    refused = check(project, "--input", '{"cents": 5}')
    assert (refused.exit_code, "add --var" in refused.stderr) == (2, True)


@slow
def test_every_graph_is_checked_also_beside_one_that_cannot_be_loaded(project):
    config = '{"graphs": {"refunds": "./app.py:graph", "old": "./old.py:graph"}, "env": ".env"}'
    result = check(write(project, {"langgraph.json": config, "old.py": "import retired\n"}))
    assert result.exit_code == 3
    assert result.json["errors"][0].startswith('graph "old": ') and "retired" in result.stderr
    held = {each["parameters"].get("graph") for each in result.json["receipts"] if each["verdict"] == "holds"}
    assert held == {"refunds", None}


@slow
def test_the_example_agent_needs_no_option(tmp_path):
    project = shutil.copytree(ROOT / "examples/agent", tmp_path / "agent")
    (project / "replayproof.toml").unlink()
    result = replayproof("check", "langgraph.json", "--skip", "streams", "--json", cwd=project)
    assert (result.exit_code, result.json["errors"]) == (0, []), result.output
    table = result.json["gates"][0]
    stops = dict(
        zip((each["effect"] for each in table["calls"]), table["questions"][0]["stops"], strict=True)
    )
    assert stops["tool:refund_order"]
    assert any("killed_at_every_point" in each["seen_in"] for each in result.json["findings"])


@slow
def test_a_stored_thread_is_the_whole_conversation(project):
    store = """
        from app import graph
        from langgraph.checkpoint.sqlite import SqliteSaver
        from langgraph.types import Command

        with SqliteSaver.from_conn_string("threads.db") as saver:
            app, config = graph.compile(saver), {"configurable": {"thread_id": "42"}}
            app.invoke({"cents": 5000}, config)
            app.invoke(Command(resume=True), config)
    """
    write(project, {"store.py": store})
    subprocess.run([sys.executable, "-B", "store.py"], cwd=project, env={"BANK_TOKEN": "x"}, check=True)
    result = check(project, "--from-thread", "42", "--db", "threads.db", "--effect", "call:app.pay")
    assert [(each["code"], each["where"]) for each in violations(result)] == [
        ("effect-repeated", "app.py:17")
    ]


AGENT = """
    import threading

    from langchain.agents import create_agent
    from langchain_openai import ChatOpenAI


    def search(text: str) -> str:
        "Waits for a model that it cannot download."
        threading.Event().wait()


    def greet(name: str) -> str:
        "Greets."
        return "Hello."


    graph = create_agent(ChatOpenAI(model="gpt-5", max_retries=0), TOOLS)
"""
OWN_MODEL = """
    import itertools

    import langchain_openai
    from langchain_core.language_models import GenericFakeChatModel

    def nothing(): ...

    def model():
        class Model(GenericFakeChatModel):
            def bind_tools(self, tools, **options):
                return self

        langchain_openai.ChatOpenAI = lambda **options: Model(messages=itertools.repeat("Hello."))
"""


def check_agent(project, tools, *arguments):
    write(project, {"app.py": AGENT.replace("TOOLS", tools), "fakes.py": OWN_MODEL})
    with socket.create_server(("127.0.0.1", 0)) as listener:  # Beside a setup it may get no stand-in.
        address = f"OPENAI_BASE_URL=http://127.0.0.1:{listener.getsockname()[1]}/v1"
        return check(
            project, "--env", ROOT / "examples/agent/requirements.lock", "--var", address, *arguments
        )


@slow
def test_a_tool_that_hangs_on_a_made_up_call_is_stubbed(project):
    result = check_agent(project, "[search, greet]", "--timeout", "20")
    assert (result.exit_code, result.json["errors"]) == (0, []), result.output
    assert 'stubs for the tools that failed: {"tool:search": "Done."}' in result.json["guessed"]


@slow
@pytest.mark.parametrize(("setup", "stands_in"), [("nothing", True), ("model", False)])
def test_the_model_is_made_up_beside_a_setup_only_if_that_brings_none(project, setup, stands_in):
    result = check_agent(project, "[greet]", "--setup", f"fakes.py:{setup}")
    assert (result.exit_code, result.json["errors"]) == (0, []), result.output
    assert any(each.startswith("the model") for each in result.json["guessed"]) == stands_in
