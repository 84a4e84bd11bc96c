"""One run done in pieces: in shards, after an interruption, or on a Dask cluster.

However it is cut, a run has the digest that it would have had in one piece.
"""
