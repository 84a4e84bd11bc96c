"""A graph's shape as a Mermaid flowchart."""

import re

from replayproof.model.receipt import GraphShape
from replayproof.report.drawing.names import TERMINALS, node_names, printable

# Labels are read as HTML and as Markdown, where an underscore is only harmless inside a word.
_MAY_BE_MARKUP = re.compile(r"[^\w :]|(?<![^\W_])_|_(?![^\W_])")


def mermaid(shape: GraphShape) -> str:
    # A user's name is never an id: one called "end" or "click" would be a keyword.
    ids = {name: name if name in TERMINALS else f"n{at}" for at, name in enumerate(node_names(shape))}
    lines = [
        f"{node_id}([{_label(TERMINALS[name])}])" if name in TERMINALS else f"{node_id}[{_label(name)}]"
        for name, node_id in ids.items()
    ]
    for edge in shape.edges:
        arrow = "-.->" if edge.conditional else "-->"
        label = f"|{_label(edge.label)}|" if edge.label else ""
        lines.append(f"{ids[edge.source]} {arrow}{label} {ids[edge.target]}")
    return "flowchart TD\n" + "".join(f"    {line}\n" for line in lines)


def _label(text: str) -> str:
    escaped = _MAY_BE_MARKUP.sub(lambda found: f"#{ord(found[0])};", printable(text))
    return f'"{escaped or " "}"'
