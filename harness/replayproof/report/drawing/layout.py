"""Where the nodes and edges of a graph go, top to bottom.

Nodes take the even rows. An edge takes a place of its own in every row that it crosses, which
keeps it clear of nodes and of other edges and makes room for its label. fast-sugiyama orders the rows.
"""

import collections
import graphlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass

_GAP = 18.0
# Beyond this, untangling takes long and the drawing is a thicket either way.
_MOST_PLACES_TO_UNTANGLE = 1500


@dataclass(frozen=True)
class NodePlace:
    x: float
    row: int


@dataclass(frozen=True)
class EdgeRoute:
    """An edge between two different nodes, given by their positions in the list of nodes."""

    source: int
    target: int
    label_width: float


@dataclass(frozen=True)
class Layout:
    nodes: list[NodePlace]
    routes: list[list[NodePlace]]
    """For each link, from its source to its target. The label goes on the second place."""
    width: float
    rows: int


def lay_out(node_widths: Sequence[float], links: Sequence[EdgeRoute]) -> Layout:
    rows = _node_rows(len(node_widths), links)
    widths = list(node_widths)
    routes = []
    for link in links:
        first, last = rows[link.source], rows[link.target]
        step = 1 if last > first else -1
        crossed = range(first + step, last, step)
        routes.append([link.source, *range(len(rows), len(rows) + len(crossed)), link.target])
        rows += crossed
        widths += [link.label_width] + [0.0] * (len(crossed) - 1)
    steps = [
        (a, b) if rows[a] < rows[b] else (b, a) for route in routes for a, b in itertools.pairwise(route)
    ]

    xs: dict[int, float] = {}
    right = 0.0
    for group in _rough_positions(steps, rows):
        spread = _spread(group, rows, widths)
        shift = right - min(x - widths[place] / 2 for place, x in spread.items())
        xs |= {place: x + shift for place, x in spread.items()}
        right = max(xs[place] + widths[place] / 2 for place in group) + _GAP
    places = [NodePlace(xs[place], row) for place, row in enumerate(rows)]
    return Layout(
        nodes=places[: len(node_widths)],
        routes=[[places[place] for place in route] for route in routes],
        width=max(right - _GAP, 0),
        rows=max(rows, default=0) + 1,
    )


def _node_rows(nodes: int, links: Sequence[EdgeRoute]) -> list[int]:
    """Each node below all that lead to it. A link that closes a loop runs upwards."""
    targets: list[list[int]] = [[] for _ in range(nodes)]
    for link in links:
        targets[link.source].append(link.target)
    above: dict[int, list[int]] = {}
    for root in range(nodes):
        if root in above:
            continue
        above[root] = []
        trail = {root: iter(targets[root])}
        while trail:
            node = next(reversed(trail))
            target = next(trail[node], None)
            if target is None:
                trail.popitem()
            elif target not in above:
                above[target] = [node]
                trail[target] = iter(targets[target])
            elif target not in trail:
                above[target].append(node)
    rows = [0] * nodes
    for node in graphlib.TopologicalSorter(above).static_order():
        rows[node] = max((rows[earlier] + 2 for earlier in above[node]), default=0)
    return rows


def _rough_positions(steps: list[tuple[int, int]], rows: list[int]) -> list[dict[int, float]]:
    """A horizontal position in any unit for each place, by connected part of the graph."""
    is_chain = len(set(rows)) == len(rows)
    if is_chain or len(rows) > _MOST_PLACES_TO_UNTANGLE:
        taken: dict[int, itertools.count[int]] = collections.defaultdict(itertools.count)
        return [{place: next(taken[row]) for place, row in enumerate(rows)}] if rows else []

    from fast_sugiyama import from_edges

    parts = from_edges(steps, ranking_type="minimize") if steps else []
    groups = [{int(place): float(x) for place, (x, _) in positions} for positions, *_ in parts]
    alone = set(range(len(rows))).difference(*groups)
    return sorted(groups + [{place: 0.0} for place in alone], key=min)


def _spread(rough: dict[int, float], rows: list[int], widths: list[float]) -> dict[int, float]:
    """Keep what was aligned aligned, with columns just far enough apart that nothing in a row touches."""
    columns = collections.defaultdict(list)
    for place, x in sorted(rough.items()):
        columns[x].append(place)
    free_from: dict[int, float] = {}
    spread: dict[int, float] = {}
    x = 0.0
    for _, column in sorted(columns.items()):
        x = max([x, *(free_from[rows[p]] + widths[p] / 2 for p in column if rows[p] in free_from)])
        for place in column:
            spread[place] = max(x, free_from.get(rows[place], -widths[place]) + widths[place] / 2)
            free_from[rows[place]] = spread[place] + widths[place] / 2 + _GAP
        x += _GAP
    return spread
