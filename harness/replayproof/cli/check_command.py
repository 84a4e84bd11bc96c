import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replayproof.cli import options
from replayproof.cli.app_options import app_options, given_options
from replayproof.cli.terminal import note, say, say_json

if TYPE_CHECKING:
    from replayproof.runner import Run


@click.command("check")
@click.argument("graph")
@click.option("--input", metavar="JSON", help="What starts a thread, inline or as @FILE.")
@click.option(
    "--reject",
    "rejections",
    metavar="JSON",
    multiple=True,
    help="The answer with which a reviewer says no. Repeatable, as --answer is.",
)
@app_options
@click.option(
    "--durability", type=click.Choice(["sync", "async", "exit"]), help="As your app passes it to invoke."
)
@click.option(
    "--pauses", type=click.IntRange(min=1), metavar="N", help="Stop after N pauses, if the graph never ends."
)
@click.option(
    "--skip", type=click.Choice(["kills", "races"]), multiple=True, help="Leave these out. Repeatable."
)
@options.environments
@options.stores
@options.of_every_run
@options.fail_on
@options.as_json
def command(
    graph: str,
    config: Path | None,
    exact: bool,
    out: Path | None,
    jobs: int | None,
    no_fork: bool,
    timeout: float,
    fail_on: Any,
    as_json: bool,
    **flags: Any,
) -> None:
    """Put your own graph through restarts, rejections, kills and races.

    GRAPH is file.py:attr, package.module:attr or langgraph.json#name. Each --answer goes to one
    question, and the last to all that follow.

    This runs your nodes for real, many times. Their connections are refused unless you --allow
    them, but that is a guard, not a sandbox.
    """
    from replayproof.commands.check import check_app
    from replayproof.runner import Options

    how = Options(exact=exact, jobs=jobs, fork=not no_fork, timeout=timeout, progress=note)
    run = check_app(graph, given_options(**flags), config=config, out=out, options=how)
    _summarise(run, err=as_json)
    if as_json:
        say_json(run.manifest)
    sys.exit(run.exit_code(fail_on))


def _summarise(run: "Run", *, err: bool) -> None:
    from replayproof.cli.summary import say_counts
    from replayproof.commands.check.summary import problems_of

    manifest = run.manifest
    for problem in problems_of(run.path):
        for line in problem.found:
            say(f"{problem.verdict}: {line}", verdict=problem.verdict, err=err)
        for line in (f"Seen in: {problem.seen_in}", *problem.advice):
            say(f"  {line}", err=err)
    for line in manifest.not_tested:
        say(f"note: {line}", err=err)
    say_counts(manifest, err=err)
    say(f"Report: {run.report}", err=err)
