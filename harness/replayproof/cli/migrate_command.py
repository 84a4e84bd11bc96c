import sys
from pathlib import Path
from typing import Any

import click

from replayproof.apps.options import AuditOptions
from replayproof.cli import options
from replayproof.cli.app_options import flags_of, given_options, typed_arguments
from replayproof.cli.terminal import progress, say, say_line


@click.command("migrate")
@click.argument("graph")
@click.option(
    "--mapping",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="TOML with [nodes], [keys], [values] and [defaults]. `audit --write-mapping` suggests one.",
)
@click.option("--apply", is_flag=True, help="Append the proven threads' new checkpoints to --db.")
@click.option(
    "--undo",
    type=click.Path(path_type=Path),
    metavar="RUN",
    help="Give the threads that RUN moved back to the old code.",
)
@flags_of(AuditOptions)
@click.option(
    "--env", "envs", metavar="ENV", multiple=True, help=f"{options.ENV_HELP} Default: the project's lock."
)
@options.of_every_run
@click.option("--fail-on", type=click.Choice(["hazard", "change"]), help="Also exit 1 on a warning.")
@options.as_json
def command(
    graph: str,
    mapping: Path | None,
    apply: bool,
    undo: Path | None,
    config: Path | None,
    exact: bool,
    out: Path | None,
    jobs: int | None,
    no_fork: bool,
    timeout: float,
    fail_on: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Move stored threads from the --old code to the new code in GRAPH.

    It moves a copy of each thread that needs it, and rehearses that against the old code. Without --apply
    it changes nothing. With it, it appends rows for the proven threads, so first stop all that runs them.
    Exits 1 if a thread is refused, or if the old code went on with a moved one.
    """
    from replayproof.cli.audit_summary import print_json, say_findings
    from replayproof.commands.migrate import migrate
    from replayproof.report.audit.migration_page import remarks
    from replayproof.runner import Options

    result = migrate(
        graph,
        given_options(**given),
        mapping=mapping,
        undo=undo,
        apply=apply,
        config=config,
        out=out,
        options=Options(exact=exact, jobs=jobs, fork=not no_fork, timeout=timeout, progress=progress),
        arguments=typed_arguments(),
    )
    summary = result.summary
    say_findings(result, remarks(summary), err=as_json)
    if summary.outcomes["moved"] and not undo:
        say_line(f"To take it back, give --undo {result.path} in place of --mapping.", err=as_json)
    say_line(f"Report: {result.report}", err=as_json)
    verdict, sentence = result.headline()
    counts = ", ".join(f"{count:,} {fate}" for fate, count in summary.outcomes.items() if count)
    say(f"\n{sentence} ({counts or 'none judged'}).", verdict=verdict, err=as_json)
    if as_json:
        print_json(result)
    sys.exit(result.exit_code(fail_on_warning=fail_on is not None))


_FLAGS = {flag.name: flag for flag in command.params if isinstance(flag, click.Option)}
_FLAGS["db"].help = "The stored threads: a SQLite file or a postgresql:// URL. Only --apply writes to it."
_FLAGS["sample"].hidden = True
