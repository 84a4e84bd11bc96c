import contextlib
import dataclasses
from pathlib import Path
from typing import get_args

import pytest

from replayproof.apps import loading
from replayproof.apps.launch import running
from replayproof.apps.options import AppOptions, Skippable
from replayproof.apps.project import locate
from replayproof.apps.settings import load_settings
from replayproof.commands.check import CheckRun
from replayproof.commands.check.run import check_on
from replayproof.runner import Options, Workbench, locks_for
from replayproof.stores import parse_stores
from support.postgres import require_postgres

SHOP = Path(__file__).parent / "shop"
TOKEN = "s3cr3t-t0ken"


@dataclasses.dataclass
class Checked:
    run: CheckRun

    @property
    def exit_code(self):
        return self.run.exit_code()

    @property
    def errors(self):
        return "\n".join(self.run.summary.errors)

    @property
    def notes(self):
        return "\n".join(self.run.manifest.not_tested)

    def codes(self, verdict):
        return {each.code for each in self.run.findings if each.verdict == verdict}

    def only(self, code):
        (finding,) = [each for each in self.run.findings if each.code == code]
        return finding

    def source_at(self, where):
        file, _, line = where.partition(":")
        return (SHOP / file).read_text().splitlines()[int(line) - 1].strip()

    def cases(self, verdict):
        return {entry.scenario for entry in self.run.manifest.receipts if entry.verdict == verdict}

    def saved_text(self):
        return "".join(file.read_text() for file in self.run.path.rglob("*") if file.is_file())


@pytest.fixture(scope="session")
def check(tmp_path_factory):
    """Checks an app of the shop, with the mishaps in `tries`. One environment serves them all.

    Tests that ask for the same check share its run, unless they ask for it `anew`.
    """
    yield from checking(tmp_path_factory, Options())


@pytest.fixture(scope="session")
def check_with_postgres(tmp_path_factory):
    require_postgres()
    yield from checking(tmp_path_factory, Options(extras=parse_stores(["postgres"])[0].packages))


def checking(tmp_path_factory, options):
    done = {}
    model = locate(f"{SHOP}/sound.py:plain")
    with running(model, load_settings(model, AppOptions(variables={"SHOP_TOKEN": TOKEN}))) as app:
        options = loading.run_options(app, options)
    with Workbench(options, locks_for([], [], [], options)) as bench:

        def run(graph, store="sqlite", tries=(), plan=None, anew=False, **given):
            key = repr([graph, store, tries, plan, sorted(given.items())])
            if anew:
                return played(graph, store, tries, plan, given)
            if key not in done:
                done[key] = played(graph, store, tries, plan, given)
            return done[key]

        def played(graph, store, tries, plan, given):
            skip = [] if tries == "all" else [each for each in get_args(Skippable) if each not in tries]
            given = AppOptions(**{"input": {"order": 7}, "answers": [True], "skip": skip, **given})
            project = locate(f"{SHOP}/{graph}")
            with contextlib.chdir(SHOP), running(project, load_settings(project, given)) as app:
                out = tmp_path_factory.mktemp("run")
                return Checked(check_on(bench, [(app, None)], parse_stores([store]), out, plan))

        yield run
