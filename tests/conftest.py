import pytest

from replayproof.runner import Options, Workbench, locks_for


@pytest.fixture(scope="session")
def bench():
    """One environment and its fork servers, for every test that needs no other."""
    options = Options()
    with Workbench(options, locks_for([], [], [], options)) as workbench:
        yield workbench
