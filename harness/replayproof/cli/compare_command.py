"""`replayproof compare`"""

import contextlib
import sys
from typing import TYPE_CHECKING, Any

import click

from replayproof.cli import options
from replayproof.cli.terminal import one_line, say, say_json, say_line

if TYPE_CHECKING:
    from replayproof.commands.compare import ReleaseComparison

_MOST_PACKAGES = 12


@click.command("compare")
@click.argument("old")
@click.argument("new")
@click.argument("selectors", nargs=-1, metavar="[SELECTOR]...")
@options.stores
@options.of_every_run
@options.passed_variables
@options.fail_on
@options.as_json
@click.option("--no-across", is_flag=True, help="Take no thread across the upgrade or a rollback. Quicker.")
@click.option(
    "--graph", metavar="GRAPH", help="Your graph: say which regressions touch features that it uses."
)
@options.unconfined
@options.gathered
def command(
    old: str, new: str, selectors: tuple[str, ...], fail_on: Any, as_json: bool, no_across: bool, **what: Any
) -> None:
    """Show what changes between two releases, and across the upgrade and a rollback.

    OLD and NEW are each an ENV (a lock file, a folder, a langgraph version, pins, `latest`, `default`,
    `upgraded`) or a saved run.

    Exits 1 if anything got worse, and 3 if anything could not be compared.
    """
    from replayproof.commands.compare import compare
    from replayproof.model.comparison import COMPARISON_MARKDOWN

    with contextlib.redirect_stdout(sys.stderr):  # What a story prints is no part of the result.
        done = compare(old, new, *selectors, across=not no_across, **what)
    _summarise(done.comparison, err=as_json)
    say_line(f"Report: {done.report}", err=as_json)
    say_line(f"Markdown: {done.path / COMPARISON_MARKDOWN}", err=as_json)
    if as_json:
        say_json(done.comparison)
    sys.exit(done.comparison.exit_code(fail_on))


def _summarise(comparison: "ReleaseComparison", *, err: bool) -> None:
    from replayproof.report.releases.comparison_outline import brief_lines, headline, label, remarks, sections

    say_line(f"From {label(comparison.old)} to {label(comparison.new)}", err=err)
    for package in comparison.packages[:_MOST_PACKAGES]:
        say(f"  {package.name} {package.old or 'absent'} -> {package.new or 'absent'}", err=err)
    if len(comparison.packages) > _MOST_PACKAGES:
        say(f"  ... and {len(comparison.packages) - _MOST_PACKAGES} more packages", err=err)
    for section in sections(comparison):
        say(f"\n{section.title}", verdict=section.tone, err=err)
        say("\n".join(map(one_line, brief_lines(section.scenarios))), err=err)
    tone, sentence = headline(comparison)
    say(f"\n{sentence}", verdict=tone, err=err)
    say("\n".join([*map(one_line, remarks(comparison)), f"Digest: {comparison.digest}"]), err=err)
