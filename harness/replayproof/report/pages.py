"""Pages with one look, in which whatever a template prints is escaped."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup, escape

from replayproof import __version__
from replayproof.receipts import SavedRun
from replayproof.receipts.page_parts import parts_listing, remove_other_parts
from replayproof.receipts.seal import write_sealed
from replayproof.report import run_links, wording
from replayproof.report.drawing.names import printable

_PIECES_AT_A_TIME = 50
_CODE = re.compile(r"`([^`\n]+)`|(?<![^\s(])(--[a-z][a-z-]*\b)")
_MORE = re.compile(r"\band [\d,]+ more\b(?: lines)?")


def prose(text: str) -> Markup:
    """A sentence with its `backticked` spans and its --flags as code. All of it is escaped first."""
    return Markup(_CODE.sub(r"<code>\1\2</code>", str(escape(text))))


def rest_at(text: str, href: str) -> Markup:
    """Text that may have been cut short, in which "and 3 more" links to the whole."""
    return Markup(_MORE.sub(lambda more: f'<a href="{escape(href)}">{more[0]}</a>', str(escape(text))))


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
        prose=prose,
        rest_at=rest_at,
        href=run_links.href,
        shell_words=run_links.shell_words,
        shown=wording.shown,
        check_label=wording.check_label,
        clipped=wording.clipped,
        counted=wording.counted,
        listed=wording.listed,
        store_label=wording.store_label,
        store_noun=wording.store_noun,
        parameters_label=wording.parameters_label,
    )
    environment.globals.update(
        marks=wording.MARKS,
        version=__version__,
        shown_pair=wording.shown_pair,
        wanted_and_observed=wording.wanted_and_observed,
    )
    return environment


def write_page(
    path: Path, template: str, /, *runs: SavedRun, page_parts: Sequence[str] = (), **context: Any
) -> Path:
    """Render `template`, which extends "base.html", and seal it to its runs and its parts."""
    pieces = map(str.encode, rendered(template, context))
    write_sealed(path, itertools.chain(pieces, [parts_listing(page_parts)]), runs)
    remove_other_parts(path, page_parts)
    return path


def rendered(template: str, context: dict[str, Any]) -> Iterator[str]:
    stream = templates().get_template(template).stream(context)
    stream.enable_buffering(_PIECES_AT_A_TIME)
    return map(printable, stream)
