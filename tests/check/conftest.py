import dataclasses
from pathlib import Path

import pytest

from replayproof.apps import loading
from replayproof.apps.launch import running
from replayproof.apps.options import AppOptions, load_settings
from replayproof.apps.project import locate
from replayproof.commands.check.checking import check_on
from replayproof.commands.check.summary import problems_of
from replayproof.runner import Options, Run, Workbench, locks_for
from replayproof.stores import parse_stores

SHOP = Path(__file__).parent / "shop"
TOKEN = "s3cr3t-t0ken"


@dataclasses.dataclass
class Checked:
    run: Run

    @property
    def exit_code(self):
        return self.run.exit_code()

    @property
    def scenarios(self):
        return {entry.scenario for entry in self.run.manifest.receipts}

    def found(self, verdict):
        return [line for each in problems_of(self.run.path) if each.verdict == verdict for line in each.found]

    def cases(self, verdict):
        return {entry.scenario for entry in self.run.manifest.receipts if entry.verdict == verdict}

    def saved_text(self):
        return "".join(file.read_text() for file in self.run.path.rglob("*") if file.is_file())


@pytest.fixture(scope="session")
def check(tmp_path_factory):
    """Checks an app of the shop. One environment and its fork servers serve them all."""
    model = locate(f"{SHOP}/sound.py:plain")
    with running(model, load_settings(model, AppOptions(variables={"SHOP_TOKEN": TOKEN}))) as app:
        options = loading.run_options(app, Options())
    with Workbench(options, locks_for([], [], [], options)) as bench:

        def run(graph, store="sqlite", **given):
            usual = {"input": {"order": 7}, "answers": [True], "skip": ["kills", "races"]}
            project = locate(f"{SHOP}/{graph}")
            with running(project, load_settings(project, AppOptions(**{**usual, **given}))) as app:
                return Checked(check_on(bench, app, parse_stores([store]), tmp_path_factory.mktemp("run")))

        yield run
