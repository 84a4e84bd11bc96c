"""`explore graphs`: generated graphs and plans, held against the same graph never paused and never failed."""

from replayproof.explore.graphs import generator, playing, script, simpler
from replayproof.explore.graphs.features import features
from replayproof.explore.search import Search

GRAPHS = Search(generator.generate, playing.play, simpler.simpler, features, script.script)
