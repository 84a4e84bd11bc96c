import contextlib
import dataclasses

import pytest

from replayproof.apps import loading
from replayproof.apps.launch import running
from replayproof.apps.options import AppOptions
from replayproof.apps.project import locate
from replayproof.apps.settings import load_settings
from replayproof.runner import Options, Workbench, locks_for
from replayproof.stores import parse_stores
from support import write

# Evaluates the expression that it is started with, so that one app serves many tests.
EVALUATOR = """
    import os, shutil, socket, sqlite3, subprocess, sys, tempfile
    from pathlib import Path
    from typing import Any, TypedDict

    from langgraph.graph import START, StateGraph

    HERE = Path(__file__).resolve().parent


    class State(TypedDict):
        code: str
        value: Any


    def evaluate(state):
        try:
            return {"value": eval(state["code"])}
        except Exception as error:
            return {"value": f"{type(error).__name__}: {error}"}


    graph = StateGraph(State).add_node(evaluate).add_edge(START, "evaluate")
"""


@dataclasses.dataclass
class Opened:
    app: object
    lab: object
    process: object = None

    def restart(self):
        self.process = self.app.process(self.lab, "app")

    def __call__(self, code):
        if self.process is None:
            self.restart()
        return self.process.start({"code": code}).value["value"]


@pytest.fixture
def project(tmp_path):
    return write(tmp_path / "repository" / "shop", {"app.py": EVALUATOR, "replayproof.toml": ""})


@contextlib.contextmanager
def opener(folder, **options):
    model = locate(f"{write(folder, {'app.py': ''})}/app.py:graph")
    with running(model, load_settings(model)) as app:
        options = loading.run_options(app, Options(**options))
    with Workbench(options, locks_for([], [], [], options)) as bench:

        @contextlib.contextmanager
        def open_app(graph, store="sqlite", fields=None, **given):
            project = locate(str(graph))
            with running(project, load_settings(project, AppOptions(**given))) as app:
                app = dataclasses.replace(app, **(fields or {}))
                with bench.lab(app.subject, next(iter(bench.locks)), parse_stores([store])[0]) as lab:
                    yield Opened(app, lab)

        yield open_app


@pytest.fixture(scope="session")
def opened(tmp_path_factory):
    """Opens an app in a case of its own. One environment and its fork servers serve them all."""
    with opener(tmp_path_factory.mktemp("model")) as open_app:
        yield open_app


@pytest.fixture(scope="module")
def with_packages(tmp_path_factory):
    """Like `opened`, in an environment of its own."""
    with contextlib.ExitStack() as stack:
        folder = tmp_path_factory.mktemp("model")
        yield lambda packages: stack.enter_context(opener(folder, extras=tuple(packages), timeout=300))
