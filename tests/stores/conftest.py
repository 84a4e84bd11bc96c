import pytest

from replayproof.catalogue import select
from replayproof.runner.cases import Case
from replayproof.stores import parse_stores
from support import ROOT


@pytest.fixture(scope="package")
def play(bench):
    """The receipt of one case. A store with a colon is a factory of examples/savers."""

    def play(name, store, **parameters):
        (scenario,) = select([name])
        (parsed,) = parse_stores([f"{ROOT}/examples/savers/{store}" if ":" in store else store])
        (evidence,) = bench.run([Case(scenario, tuple(bench.locks), parsed, parameters)])
        return evidence.receipt

    return play
