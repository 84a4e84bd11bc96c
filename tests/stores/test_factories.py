import re

import pytest

from replayproof.catalogue import select
from replayproof.errors import InputError
from replayproof.runner.cases import Case
from replayproof.stores import parse_stores
from support import receipts, replayproof, write

FACTORY = """
    import contextlib
    from langgraph.checkpoint.memory import InMemorySaver

    def saver(folder):
        return contextlib.closing(Saver())

    class Saver(InMemorySaver):
        def close(self):
            pass

    saver.capabilities = {declared}
"""


def capabilities(bench, folder, declared):
    write(folder, {"mine.py": FACTORY.format(declared=declared)})
    (store,) = parse_stores([f"{folder}/mine.py:saver"])
    bench.prepare([Case(*select(["wait_survives_a_restart"]), tuple(bench.locks), store)])
    return bench.stores[store.name].capabilities


@pytest.mark.parametrize(
    ("declared", "has"),
    [
        ('{"sync"}', ["sync"]),
        ('["async"]', ["async"]),
        ('{"durable"}', ["durable", "sync"]),
        ("()", ["sync"]),
    ],
)
def test_a_factory_that_names_no_way_to_drive_it_gets_that_of_its_kind(bench, tmp_path, declared, has):
    assert capabilities(bench, tmp_path, declared) == has


@pytest.mark.parametrize("declared", ['"durable"', "True", "[1]"])
def test_capabilities_that_are_no_set_of_names_are_refused(bench, tmp_path, declared):
    # A string would be read letter by letter, and every restart skipped as not applicable.
    with pytest.raises(InputError, match="must be a set of names"):
        capabilities(bench, tmp_path, declared)


BROKEN = """
    import contextlib, os
    from langgraph.checkpoint.memory import InMemorySaver

    @contextlib.contextmanager
    def refuses(folder):
        raise ConnectionError(f"nobody answers at {os.environ['ADDRESS']}")
        yield

    class ConnectsLate(InMemorySaver):
        def get_tuple(self, config):
            raise ConnectionError(f"nobody answers at {os.environ['ADDRESS']}")

    def connects_late(folder):
        return contextlib.nullcontext(ConnectsLate())
"""


@pytest.mark.parametrize("factory", ["refuses", "connects_late"])
def test_a_factory_that_cannot_open_is_one_error_and_no_violation(tmp_path, factory):
    write(tmp_path, {"mine.py": BROKEN})
    options = ("--store", f"mine.py:{factory}", "--pass-variable", "ADDRESS", "--out", "run")
    result = replayproof("run", "saver", *options, cwd=tmp_path, env={"ADDRESS": "private-host"})
    assert (result.exit_code, [each["verdict"] for each in receipts(tmp_path / "run")]) == (3, ["error"])
    told = f"--store mine.py:{factory} cannot be opened: ConnectionError: nobody answers at <secret>"
    assert result.output.count(told) == 1, result.output


def test_a_receipt_names_the_database_and_its_version(bench, play, tmp_path):
    (server,) = play("limit_of_zero_lists_nothing", "sqlite").run.servers
    assert re.fullmatch(r"SQLite 3\.\d+\.\d+", server)

    named = "    saver.server = lambda opened: f'{type(opened).__name__}base 2.1'"
    write(tmp_path, {"mine.py": FACTORY.format(declared='{"sync"}') + named})
    (store,) = parse_stores([f"{tmp_path}/mine.py:saver"])
    (evidence,) = bench.run([Case(*select(["limit_of_zero_lists_nothing"]), tuple(bench.locks), store)])
    assert evidence.receipt.run.servers == ["Saverbase 2.1"]
