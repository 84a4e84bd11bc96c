"""`replayproof bisect`"""

import contextlib
import sys
from typing import TYPE_CHECKING, Any

import click

from replayproof.cli import options
from replayproof.cli.terminal import say_json, say_line

if TYPE_CHECKING:
    from replayproof.commands.bisect import Bisection


@click.command("bisect")
@click.argument("selector", required=False, metavar="[SCENARIO]")
@click.option(
    "--script", metavar="FILE", help="A plain script; its exit code and stdout are the observation."
)
@click.option("--from", "first", required=True, metavar="VERSION", help="The earlier end.")
@click.option("--to", "last", required=True, metavar="VERSION", help="The later end, or `latest`.")
@click.option(
    "--package", default="langgraph", show_default=True, metavar="NAME", help="The package to sweep."
)
@click.option("--env", metavar="ENV", help="Hold every other package at this environment.")
@click.option("--every", is_flag=True, help="Try each release instead of searching by halves.")
@click.option("--with-yanked", is_flag=True, help="Also try yanked releases.")
@options.stores
@options.of_every_run
@options.passed_variables
@click.option("--fail-on", type=click.Choice(["change"]), help="Exit 1 if there is a change.")
@options.as_json
@options.gathered
def command(fail_on: str | None, as_json: bool, **what: Any) -> None:
    """Find the release, and the package, where a scenario or a script changed its behaviour.

    Exits 0 when it has an answer, "no change" included.
    """
    from replayproof.commands.bisect import bisect

    with contextlib.redirect_stdout(sys.stderr):  # What a story prints is no part of the result.
        done = bisect(**what)
    _summarise(done.bisection, err=as_json)
    say_line(f"Report: {done.report}", err=as_json)
    if as_json:
        say_json(done.bisection)
    sys.exit(1 if fail_on and done.bisection.changes else 0)


def _summarise(bisection: "Bisection", *, err: bool) -> None:
    from replayproof.report.releases.comparison_outline import brief_lines, rows_by_scenario

    say_line(bisection.headline, err=err)
    for change in bisection.changes:
        say_line(change.sentence, verdict="hazard", err=err)
        for line in brief_lines(rows_by_scenario(change.differences)):
            say_line(line, err=err)
    say_line(f"Tested: {', '.join(bisection.tested)}", err=err)
    for version, reason in bisection.skipped_because.items():
        say_line(f"Skipped {version}: {' '.join(reason.split())[:300]}", err=err)
    for line in bisection.notes:
        say_line(line, err=err)
