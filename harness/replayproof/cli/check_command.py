import sys
from pathlib import Path
from typing import Any

import click

from replayproof.apps.options import CheckOptions
from replayproof.cli import options, sarif
from replayproof.cli.app_options import flags_of, given_options, typed_arguments
from replayproof.cli.terminal import progress, say_json


@click.command("check")
@click.argument("graph")
@flags_of(CheckOptions)
@click.option(
    "--path", "paths", metavar="NAME", multiple=True, help="Only this path of the options file. Repeatable."
)
@click.option(
    "--plan", metavar="ID", help="Play only the plan that a finding names, or the plans of one case."
)
@click.option(
    "--write-options",
    is_flag=True,
    help="Save the guesses, and the paths that the search finds, in the options file.",
)
@options.environments
@options.stores
@options.of_every_run
@options.fail_on
@options.as_json
@sarif.option
def command(
    graph: str,
    config: Path | None,
    paths: tuple[str, ...],
    plan: str | None,
    write_options: bool,
    exact: bool,
    out: Path | None,
    jobs: int | None,
    no_fork: bool,
    timeout: float,
    fail_on: Any,
    as_json: bool,
    sarif_file: Path | None,
    **flags: Any,
) -> None:
    """Put your own graph through rejections, restarts, kills, races and what else its users will do.

    GRAPH is file.py:attr, package.module:attr, langgraph.json#name, or langgraph.json for all its
    graphs. What you do not give is guessed. Each --answer goes to one question, and the last to all
    that follow.

    This runs your nodes for real, many times, on a copy of the project. Their connections are
    refused unless you --allow them.
    """
    import msgspec

    from replayproof.apps.command_line import replay_command
    from replayproof.cli.check_summary import CheckPrinter
    from replayproof.commands.check import check_app
    from replayproof.runner import Options

    how = Options(exact=exact, jobs=jobs, fork=not no_fork, timeout=timeout, progress=progress)
    arguments = typed_arguments()
    printer = CheckPrinter(arguments, err=as_json)
    run = check_app(
        graph,
        given_options(**flags),
        config=config,
        out=out,
        options=how,
        paths=paths,
        plan=plan,
        write_options=write_options,
        arguments=arguments,
        on_findings=printer.findings,
    )
    printer.ending(run)
    if as_json:
        summary = msgspec.to_builtins(run.summary)
        for finding in summary["findings"]:
            finding["replay"] = replay_command(arguments, finding["plan"])
        say_json(summary | msgspec.to_builtins(run.manifest))
    sarif.write_check(sarif_file, run, graph)
    sys.exit(run.exit_code(fail_on))
