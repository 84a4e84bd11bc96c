import pytest

from replayproof.commands.cost import measure
from replayproof.stores import parse_stores
from support import ROOT, replayproof, write
from support.postgres import require_postgres

FULL_DISK = """
    import contextlib
    from langgraph.checkpoint.memory import InMemorySaver

    class Full(InMemorySaver):
        def put(self, *arguments):
            raise OSError("no room at db.internal")

    def saver(folder):
        return contextlib.nullcontext(Full())
"""


def cost_of(bench, store):
    (cost,) = measure(bench, *bench.locks, parse_stores([store]), steps=(10, 50))
    return cost


@pytest.mark.parametrize("store", ["memory", "sqlite-async", f"{ROOT}/examples/savers/plain_saver.py:saver"])
def test_calls_bytes_and_times_are_measured(bench, store):
    cost = cost_of(bench, store)
    assert [each.saver_calls for each in cost.growth] == [
        {"get_tuple": 1, "put": 12, "put_writes": 11},
        {"get_tuple": 1, "put": 52, "put_writes": 51},
    ]
    # Each checkpoint holds every message so far, of 100 characters each.
    messages = 100 * sum(range(51))
    assert messages < cost.growth[1].stored_bytes < 3 * messages
    for spread in (cost.pause_ms, cost.resume_ms):
        assert 0 < spread.low <= spread.median <= spread.high


def test_a_saver_that_raises_costs_a_note_and_not_the_run(bench, tmp_path):
    cost = cost_of(bench, f"{write(tmp_path, {'full.py': FULL_DISK})}/full.py:saver")
    assert (cost.growth, cost.pause_ms) == ([], None)
    assert "OSError" in cost.note
    assert "db.internal" not in cost.note


@pytest.mark.slow
def test_cost_is_reported_and_stays_out_of_the_digest(tmp_path):
    require_postgres()
    command = ["run", "saved_checkpoint_survives_a_kill", "--store", "postgres", "--json"]
    plain = replayproof(*command, cwd=tmp_path)
    costed = replayproof(*command, "--cost", "--out", tmp_path / "run")
    assert (costed.exit_code, costed.json["digest"]) == (0, plain.json["digest"])
    sizes = {each["steps"]: each["stored_bytes"] for each in costed.json["cost"][0]["growth"]}
    assert 0 < sizes[10] < sizes[100] < sizes[1000]
    assert "Bytes stored per step" in (tmp_path / "run" / "report.html").read_text()
