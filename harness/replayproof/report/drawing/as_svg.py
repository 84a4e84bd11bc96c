"""A graph's shape as SVG, with conditional edges dashed."""

import collections
import itertools
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from html import escape

from replayproof.model.receipt import Edge, GraphShape
from replayproof.report.drawing.layout import EdgeRoute, NodePlace, lay_out
from replayproof.report.drawing.names import TERMINALS, node_names, printable

_ROW, _NODE_HEIGHT, _MARGIN, _ARROW, _LOOP = 32, 28, 8, 7, 26
_LETTER_WIDTH = 7.3
_LONGEST_LABEL = 44
_INK, _PAPER, _NODE = "#24292f", "#ffffff", "#eef1f5"


@dataclass(frozen=True)
class Figure:
    """The inside of an `<svg>`. A page can restyle `edge`, `ink`, `node`, `marked` and `paper`."""

    markup: str
    width: int
    height: int
    description: str


def svg(shape: GraphShape) -> str:
    drawn = figure(shape)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{drawn.width}" height="{drawn.height}" '
        f'viewBox="0 0 {drawn.width} {drawn.height}" role="img">\n'
        f"<desc>{_text(drawn.description)}</desc>\n"
        f'<rect width="100%" height="100%" fill="{_PAPER}"/>\n{drawn.markup}\n</svg>\n'
    )


def figure(shape: GraphShape, marked: Collection[str] = ()) -> Figure:
    names = sorted(node_names(shape), key=lambda name: name != "__start__")
    index = {name: at for at, name in enumerate(names)}
    between = [edge for edge in shape.edges if edge.source != edge.target]
    looping = [edge for edge in shape.edges if edge.source == edge.target]
    loops = {edge.source: _one_loop([e for e in looping if e.source == edge.source]) for edge in looping}
    widths = {name: _width(TERMINALS.get(name, name)) + 24 for name in names}
    loop_room = {name: 2 * (_LOOP + _width(edge.label or "")) for name, edge in loops.items()}
    layout = lay_out(
        [widths[name] + loop_room.get(name, 0) for name in names],
        [EdgeRoute(index[edge.source], index[edge.target], _width(edge.label or "")) for edge in between],
    )
    routes = list(zip(between, layout.routes, strict=True))
    ports = _ports(layout.routes, dict(zip(layout.nodes, widths.values(), strict=True)))
    parts = [
        *(_edge(edge, route, ports) for edge, route in routes),
        *(_edge_label(edge.label, *_centre(route[1])) for edge, route in routes if edge.label),
        *(_loop(edge, layout.nodes[index[name]], widths[name]) for name, edge in loops.items()),
        *(
            _node(name, place, widths[name], name in marked)
            for name, place in zip(names, layout.nodes, strict=True)
        ),
    ]
    font = 'font-family="ui-monospace, Menlo, Consolas, monospace" font-size="12" text-anchor="middle"'
    return Figure(
        markup="\n".join([f"<g {font}>", *parts, "</g>"]),
        width=round(layout.width) + 2 * _MARGIN,
        height=(layout.rows - 1) * _ROW + _NODE_HEIGHT + 2 * _MARGIN,
        description="; ".join(
            f"{edge.source} {'may lead' if edge.conditional else 'leads'} to {edge.target}"
            for edge in shape.edges
        ),
    )


def _node(name: str, place: NodePlace, width: float, is_marked: bool) -> str:
    x, y = _centre(place)
    kind, fill, corner = ("paper", _PAPER, _NODE_HEIGHT // 2) if name in TERMINALS else ("node", _NODE, 5)
    kind += " marked" * is_marked
    return (
        f'<g><title>{_text(name)}</title><rect class="{kind} edge" x="{x - width / 2:.1f}" '
        f'y="{y - _NODE_HEIGHT / 2:.0f}" width="{width:.1f}" height="{_NODE_HEIGHT}" rx="{corner}" '
        f'fill="{fill}" stroke="{_INK}"/>{_words(TERMINALS.get(name, name), x, y)}</g>'
    )


def _edge(edge: Edge, route: list[NodePlace], ports: dict[tuple[NodePlace, NodePlace], float]) -> str:
    down = 1 if route[-1].row > route[0].row else -1
    reach = down * _NODE_HEIGHT / 2
    (from_x, from_y), (to_x, to_y) = _centre(route[0]), _centre(route[-1])
    first = from_x + ports[route[0], route[1]], from_y + reach
    tip_x, tip_y = to_x + ports[route[-1], route[-2]], to_y - reach
    points = [first]
    for place in route[1:-1]:
        x, y = _centre(place)
        # Straight through a row of nodes, so that no bend cuts a neighbour's corner.
        points += [(x, y)] if place.row % 2 else [(x, y - reach), (x, y + reach)]
    points.append((tip_x, tip_y - down * _ARROW))
    curves = "".join(
        f"C{x0:.1f} {(y0 + y1) / 2:.1f} {x1:.1f} {(y0 + y1) / 2:.1f} {x1:.1f} {y1:.1f}"
        for (x0, y0), (x1, y1) in itertools.pairwise(points)
    )
    head = f"M{tip_x:.1f} {tip_y:.1f}l-4 {-down * _ARROW}h8z"
    return _arrow(edge, f"M{first[0]:.1f} {first[1]:.1f}{curves}", head)


def _ports(
    routes: list[list[NodePlace]], widths: dict[NodePlace, float]
) -> dict[tuple[NodePlace, NodePlace], float]:
    """How far off its centre a node meets each edge: side by side, so that arrowheads stay apart."""
    sides = collections.defaultdict(list)
    for route in routes:
        for node, neighbour in ((route[0], route[1]), (route[-1], route[-2])):
            sides[node, neighbour.row].append(neighbour)
    offsets = {}
    for (node, _), neighbours in sides.items():
        apart = min((widths[node] - 12) / len(neighbours), 24)
        for at, neighbour in enumerate(sorted(neighbours, key=lambda place: place.x)):
            offsets[node, neighbour] = (at - (len(neighbours) - 1) / 2) * apart
    return offsets


def _one_loop(loops: list[Edge]) -> Edge:
    labels = ", ".join(loop.label for loop in loops if loop.label)
    return Edge(loops[0].source, loops[0].target, all(loop.conditional for loop in loops), labels)


def _loop(edge: Edge, place: NodePlace, width: float) -> str:
    x, y = _centre(place)
    x += width / 2
    line = f"M{x:.1f} {y - 7:.1f}c{_LOOP} -6 {_LOOP} 14 {_ARROW} 14"
    arrow = _arrow(edge, line, f"M{x:.1f} {y + 7:.1f}l{_ARROW} -4v8z")
    return arrow + (_edge_label(edge.label, x + _LOOP + _width(edge.label) / 2, y) if edge.label else "")


def _arrow(edge: Edge, line: str, head: str) -> str:
    dashes = ' stroke-dasharray="4 3"' if edge.conditional else ""
    return (
        f'<path class="edge" d="{line}" fill="none" stroke="{_INK}"{dashes}/>'
        f'<path class="ink" d="{head}" fill="{_INK}"/>'
    )


def _edge_label(label: str, x: float, y: float) -> str:
    width = _width(label)
    return (
        f'<rect class="paper" x="{x - width / 2:.1f}" y="{y - 7:.0f}" width="{width:.1f}" height="14" '
        f'fill="{_PAPER}"/>{_words(label, x, y)}'
    )


def _words(text: str, x: float, y: float) -> str:
    return f'<text class="ink" x="{x:.1f}" y="{y + 4:.0f}" fill="{_INK}">{escape(_label(text))}</text>'


def _centre(place: NodePlace) -> tuple[float, float]:
    return _MARGIN + place.x, _MARGIN + _NODE_HEIGHT / 2 + place.row * _ROW


def _label(text: str) -> str:
    shown, half = printable(text), _LONGEST_LABEL // 2
    return shown if len(shown) <= _LONGEST_LABEL else f"{shown[: half - 1]}…{shown[-half:]}"


def _width(text: str) -> float:
    return _LETTER_WIDTH * sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in _label(text))


def _text(text: str) -> str:
    return escape(printable(text))
