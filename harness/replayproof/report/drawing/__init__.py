"""A graph's shape as SVG, Mermaid and JSON, drawn locally."""

import json
from pathlib import Path

import msgspec

from replayproof.model.receipt import GraphShape
from replayproof.report.drawing.as_mermaid import mermaid
from replayproof.report.drawing.as_svg import svg

__all__ = ["mermaid", "svg", "write_drawing"]


def write_drawing(shape: GraphShape, folder: Path, stem: str) -> list[Path]:
    texts = {
        folder / f"{stem}.svg": svg(shape),
        folder / f"{stem}.mmd": mermaid(shape),
        folder / f"{stem}.json": json.dumps(msgspec.to_builtins(shape), indent=2) + "\n",
    }
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        path.write_text(text, encoding="utf-8")
    return list(texts)
