"""Moving stored threads to other code, without running a node.

A move is a sibling of the thread's latest checkpoint, at every depth, under the new names. `mover` makes its
rows in the process that has the new code. `standings` and `appending` run in the one that has the database.
"""
