"""`explore graphs`: generated graphs and plans, held against the same graph never paused and never failed."""

from replayproof.explore.graphs import generator, oracle, script, simpler
from replayproof.explore.graphs.features import features
from replayproof.explore.search import Search

GRAPHS = Search(generator.generate, oracle.play, simpler.simpler, features, script.script)
