import contextlib
import itertools
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from replayproof.environments import choose_interpreter, fresh_environment, resolve_lock
from support import replayproof

SHOP = Path(__file__).parent / "shop"


@pytest.fixture(scope="package")
def python_of(tmp_path_factory):
    """The interpreter of an ENV, in which tests play the app that writes the database."""
    built = {}
    with contextlib.ExitStack() as stack:

        def python(env=None, *extras):
            if (env, extras) not in built:
                lock = resolve_lock(env, extras=extras)
                making = fresh_environment(lock, choose_interpreter(lock), tmp_path_factory.mktemp("env"))
                built[env, extras] = stack.enter_context(making).python
            return built[env, extras]

        yield python


class Shop:
    """Versions of the shop app in folders of their own, and audits of them."""

    def __init__(self, folder, python):
        self.folder, self.python, self._numbers = folder, python, itertools.count()
        self.old = self.version()

    def version(self, *edits):
        """Each edit is a piece of the source and its replacement."""
        folder = shutil.copytree(SHOP, self.folder / f"version{next(self._numbers)}")
        source = (folder / "app.py").read_text()
        for before, after in edits:
            assert before in source
            source = source.replace(before, after)
        (folder / "app.py").write_text(source)
        return folder

    def seed_command(self, db, *flags, version=None):
        return [self.python, "-B", (version or self.old) / "seed.py", db, *flags]

    def seed(self, db, *flags, version=None, env=None):
        subprocess.run(
            self.seed_command(db, *flags, version=version), check=True, env=os.environ | (env or {})
        )
        return db

    def audit(self, version, db, *flags, graph="graph"):
        self.out = self.folder / f"out{next(self._numbers)}"
        return replayproof("audit", f"{version}/app.py:{graph}", "--db", db, "--out", self.out, *flags)

    def scan(self, version, db, *flags, graph="graph"):
        return self.audit(version, db, "--no-rehearse", *flags, graph=graph)

    def rehearse(self, version, db, *flags):
        how = ["--old", f"{self.old}/app.py:graph", "--effect", "call:bank.transfer"]
        return self.audit(version, db, *how, *flags)

    def saved_text(self):
        return "".join(file.read_text() for file in self.out.rglob("*") if file.is_file())

    @staticmethod
    def findings(result):
        """Each thread's status and the codes of its reasons."""
        return {
            thread["thread_id"]: (thread["status"], sorted({reason["code"] for reason in thread["reasons"]}))
            for thread in result.json["threads"]
        }


@pytest.fixture
def shop(tmp_path, python_of):
    return Shop(tmp_path, python_of())


@pytest.fixture(scope="module")
def shared_shop(tmp_path_factory, python_of):
    return Shop(tmp_path_factory.mktemp("shop"), python_of())


@pytest.fixture(scope="package")
def seeded(tmp_path_factory, python_of):
    folder = tmp_path_factory.mktemp("seeded")
    return Shop(folder, python_of()).seed(folder / "shop.sqlite")


@pytest.fixture
def db(seeded, tmp_path):
    (tmp_path / "data").mkdir()
    return Path(shutil.copy(seeded, tmp_path / "data"))
