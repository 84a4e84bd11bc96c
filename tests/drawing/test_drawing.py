import itertools
import json
import re
from xml.etree import ElementTree

from hypothesis import given, settings
from hypothesis import strategies as st

from receipts.made_up import SHAPE
from replayproof.model.receipt import Edge, GraphShape
from replayproof.report.drawing import mermaid, svg, write_drawing

MARKUP = '</text><script>alert("x")</script>"] --> `b`\n\x00\x1b[2J&amp;'
names = st.sampled_from(["__start__", "__end__", "a", "end", "tools", "sub:review", "承認する", "x" * 90])
edges = st.builds(Edge, names, names, st.booleans(), st.sampled_from([None, "yes", "a long label"]))
shapes = st.builds(
    GraphShape,
    st.lists(names, unique=True),
    st.lists(edges, max_size=14, unique_by=lambda e: (e.source, e.target)),
)


def boxes(picture):
    """Left, top, right and bottom by node name."""
    found = {}
    for group in picture.findall(".//{*}g[{*}title]"):
        x, y, width, height = (float(group.find("{*}rect").get(key)) for key in ("x", "y", "width", "height"))
        found[group.find("{*}title").text] = (x, y, x + width, y + height)
    return found


def lines(picture):
    return picture.findall(".//{*}path[@class='edge']")


def test_three_files_are_written(tmp_path):
    paths = write_drawing(SHAPE, tmp_path / "new", "app.v2")
    assert [path.name for path in paths] == ["app.v2.svg", "app.v2.mmd", "app.v2.json"]
    assert json.loads(paths[2].read_text())["nodes"] == SHAPE.nodes
    assert 'n1 -.->|"approved"| n2\n    n1 -.-> __end__\n    n2 --> __end__\n' in paths[1].read_text()


def test_a_loop_does_not_turn_the_flow_upside_down():
    flow = ["__start__", "agent", "tools", "review", "__end__"]
    shape = GraphShape(
        flow[::-1], [Edge("review", "agent"), *(Edge(*pair) for pair in itertools.pairwise(flow))]
    )
    drawn = boxes(ElementTree.fromstring(svg(shape)))
    assert sorted(drawn, key=lambda name: drawn[name][1]) == flow


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(shapes)
def test_any_graph_is_drawn_whole_without_overlap_and_always_alike(shape):
    text = svg(shape)
    picture = ElementTree.fromstring(text)
    drawn = boxes(picture)
    assert set(drawn) == {
        *shape.nodes,
        *(name for edge in shape.edges for name in (edge.source, edge.target)),
    }
    dashed = [line.get("stroke-dasharray") is not None for line in lines(picture)]
    assert sorted(dashed) == sorted(edge.conditional for edge in shape.edges)
    for left, top, right, bottom in drawn.values():
        assert 0 <= left < right <= int(picture.get("width"))
        assert 0 <= top < bottom <= int(picture.get("height"))
    for one, other in itertools.combinations(drawn.values(), 2):
        assert one[1] != other[1] or one[2] < other[0] or other[2] < one[0]
    assert svg(shape) == text


def test_a_graph_where_anything_may_follow_anything_is_still_drawn():
    nodes = [f"n{number}" for number in range(25)]
    shape = GraphShape(nodes, [Edge(*pair, True) for pair in itertools.permutations(nodes, 2)])
    assert len(lines(ElementTree.fromstring(svg(shape)))) == 600


def test_markup_in_names_stays_text():
    shape = GraphShape([MARKUP, "end"], [Edge(MARKUP, "end", True, MARKUP)])
    picture = ElementTree.fromstring(svg(shape))
    assert picture.find(".//{*}script") is None
    assert MARKUP.replace("\x00", "\\x00").replace("\x1b", "\\x1b") in boxes(picture)
    label = r'"(?:[\w :]|#\d+;)+"'
    assert re.fullmatch(
        rf'flowchart TD\s+n0\[{label}\]\s+n1\["end"\]\s+n0 -\.->\|{label}\| n1\n', mermaid(shape)
    )
