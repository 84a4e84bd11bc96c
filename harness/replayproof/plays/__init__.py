"""Plan, play, judge: the loop that `check` and rehearsals share.

A plan is a list of moves. The driver plays it on a host and returns a history, and checkers turn
histories into faults. All of it is standard library only and runs on Python 3.10, so that the
driver can steer real processes from the controller, or run beside the graph inside a worker.
"""
