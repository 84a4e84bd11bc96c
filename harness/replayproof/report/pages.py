"""Self-contained pages with one look, in which whatever a template prints is escaped."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import jinja2

from replayproof import __version__
from replayproof.receipts import SavedRun
from replayproof.receipts.seal import write_sealed
from replayproof.report import wording
from replayproof.report.drawing.names import printable

_PIECES_AT_A_TIME = 50


@functools.cache
def templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("replayproof.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
        optimized=False,  # Folding constants costs more than it saves in one rendering.
    )
    environment.filters.update(
        shown=wording.shown,
        check_label=wording.check_label,
        clipped=wording.clipped,
        counted=wording.counted,
        listed=wording.listed,
        store_label=wording.store_label,
        parameters_label=wording.parameters_label,
    )
    environment.globals.update(
        marks=wording.MARKS,
        version=__version__,
        shown_pair=wording.shown_pair,
        wanted_and_observed=wording.wanted_and_observed,
    )
    return environment


def write_page(path: Path, template: str, /, *runs: SavedRun, **context: Any) -> Path:
    """Render `template`, which extends "base.html", and seal it to the runs that it shows."""
    stream = templates().get_template(template).stream(context)
    stream.enable_buffering(_PIECES_AT_A_TIME)
    write_sealed(path, _encoded(stream), runs)
    return path


def _encoded(pieces: Iterable[str]) -> Iterator[bytes]:
    return (printable(piece).encode() for piece in pieces)
