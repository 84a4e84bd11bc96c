"""The scan of an audit, which runs beside the user's graph and runs no node.

A stored thread is a position (`position`) and some values (`decoding`). A graph is an outline
(`outline`), with the names that its code spells (`code_names`). `scan` holds the one against the other, by
the rules in the modules that open with "Rules on". No fault that leaves here quotes a stored value.
"""
