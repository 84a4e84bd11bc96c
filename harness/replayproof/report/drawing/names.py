"""Users' names and text, fit to be shown."""

import re

from replayproof.model.receipt import GraphShape

TERMINALS = {"__start__": "start", "__end__": "end"}
# What XML forbids, and what would reorder the text around it.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def node_names(shape: GraphShape) -> list[str]:
    """Each node once, with any that only an edge mentions."""
    ends = (name for edge in shape.edges for name in (edge.source, edge.target))
    return list(dict.fromkeys([*shape.nodes, *ends]))
