"""What the terminal shows of a search."""

import textwrap
from collections.abc import Collection
from pathlib import Path

import msgspec

from replayproof.cli.terminal import say, say_json, say_line
from replayproof.commands.explore import ExploreRun
from replayproof.findings.grouping import unmatched_acceptances
from replayproof.model.exploration import ExploreFinding
from replayproof.report.exploration_page import headline, label, told

_WIDTH = 110


def tell(finding: ExploreFinding, folder: Path, *, err: bool) -> None:
    say(_first_line(finding), verdict=None if finding.accepted else finding.verdict, err=err)
    for line in told(finding):
        say(
            textwrap.fill(
                line, _WIDTH, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False
            ),
            err=err,
        )
    say_line(f"  Script: {folder / finding.script}", err=err)
    say(err=err)


def summarise_exploration(run: ExploreRun, *, as_json: bool, already_told: Collection[str] = ()) -> None:
    summary, err = run.summary, as_json
    for finding in summary.findings:
        if finding.id not in already_told:
            tell(finding, run.path, err=err)
    # A later, plainer case may have joined two that were told apart.
    if superseded := sorted({*already_told} - {finding.id for finding in summary.findings}):
        say(f"note: {', '.join(superseded)} turned out to be another form of a finding above.", err=err)
    for shrunk in summary.unconfirmed:
        say_line(
            f"unconfirmed: {shrunk.detail}, but not each time that {run.path / shrunk.script} ran.", err=err
        )
    for unmatched in unmatched_acceptances(sorted({*summary.accept}), summary.findings):
        say_line(f"note: The acceptance of {unmatched} matches no finding.", err=err)
    for error in summary.errors:
        for line in error.splitlines():
            say(f"error: {line}", verdict="error", err=err)
    verdict, sentence = headline(summary, run.manifest)
    say(f"{sentence}, in {run.manifest.seconds:.0f} s.", verdict=verdict, err=err)
    if shard := run.manifest.shard:
        say(f"Only shard {shard.index} of {shard.total}: `replayproof merge` joins them.", err=err)
    elif not run.manifest.partial:
        say(f"Digest of --seed {summary.seed} --cases {summary.cases}: {run.manifest.digest}", err=err)
    say_line(f"Report: {run.report}", err=err)
    if as_json:
        say_json(msgspec.to_builtins(summary) | msgspec.to_builtins(run.manifest))


def _first_line(finding: ExploreFinding) -> str:
    return f"{label(finding)}: {textwrap.shorten(finding.summary, 300)} [{finding.code} {finding.id}]"
