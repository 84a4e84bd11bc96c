from pathlib import Path
from typing import Any

import click

from replayproof.cli import options
from replayproof.cli.terminal import progress, say_json, say_line


@click.command("graph")
@click.argument("graph")
@click.option(
    "-o", "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Where to write."
)
@click.option("--env", metavar="ENV", help=options.ENV_HELP)
@options.extras
@options.python
@options.exact
@options.passed_variables
@options.unconfined
@options.as_json
def command(graph: str, out: Path, env: str | None, permit: Any, as_json: bool, **how: Any) -> None:
    """Draw a compiled graph as SVG, Mermaid and JSON, on this machine. Conditional edges are dashed.

    GRAPH is file.py:attr, package.module:attr or langgraph.json#name. It is imported; no node runs.
    """
    from replayproof.commands.graph import draw
    from replayproof.runner import Options

    files = draw(graph, out, env=env, permit=permit, options=Options(progress=progress, **how))
    if as_json:
        say_json({"files": list(map(str, files))})
    else:
        for file in files:
            say_line(f"Wrote {file}")
