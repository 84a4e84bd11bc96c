import contextlib

import pytest

from replayproof.explore.stories import generated_cases_agree_with_their_oracle
from replayproof.explore.workers import Workers
from replayproof.stores import parse_stores
from support import ROOT


@pytest.fixture
def on_store(bench):
    """The workers of a new lab. A store with a colon is a factory of examples/savers."""
    with contextlib.ExitStack() as labs:

        def on_store(name):
            (store,) = parse_stores([f"{ROOT}/examples/savers/{name}" if ":" in name else name])
            subject = generated_cases_agree_with_their_oracle.subject
            lab = labs.enter_context(bench.lab(subject, next(iter(bench.locks)), store))
            return Workers(lab)

        yield on_store
