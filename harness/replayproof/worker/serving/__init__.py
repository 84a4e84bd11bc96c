"""The code that stands between a request and the graph: the user's door, or a real server.

A server runs inside the worker, so the same hooks see its graph and the same confinement holds it.
"""
