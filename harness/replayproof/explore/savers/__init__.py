"""`explore saver`: sequences of saver calls, held against a model of the interface."""

from replayproof.explore.savers import generator, model, simpler, situations, source
from replayproof.explore.savers.calls import features
from replayproof.explore.search import Search

SAVERS = Search(
    generator.generate,
    model.play,
    simpler.simpler,
    features,
    source.script,
    situations.ROUND,
    situations.planned,
)
