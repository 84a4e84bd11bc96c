import sys
from pathlib import Path
from typing import Any

import click

from replayproof.cli import options, sarif
from replayproof.cli.app_options import app_options, given_options, thread_options
from replayproof.cli.terminal import progress, say_json


@click.command("check")
@click.argument("graph")
@click.option(
    "--input", metavar="JSON", help="What starts a thread, inline or as @FILE. Default: made from its schema."
)
@click.option(
    "--then",
    metavar="JSON",
    multiple=True,
    help="The next turn's input. Repeatable. Default: the first again.",
)
@click.option(
    "--reject",
    "rejections",
    metavar="ANSWER",
    multiple=True,
    help="How a reviewer says no, in any form that --answer takes. Repeatable, as --answer is.",
)
@click.option(
    "--expect", metavar="FILE.py:FUNCTION", multiple=True, help="Your own assertion on each run. Repeatable."
)
@click.option(
    "--through",
    metavar="FILE.py:OBJECT",
    help="Your own start and resume functions, with their lock or guard.",
)
@click.option(
    "--accept", metavar="ID", multiple=True, help="List this finding, but let it fail nothing. Repeatable."
)
@click.option(
    "--path", "paths", metavar="NAME", multiple=True, help="Only this path of the options file. Repeatable."
)
@click.option(
    "--plan", metavar="ID", help="Play only the plan that a finding names, or the plans of one case."
)
@click.option(
    "--show-source", is_flag=True, help="Save the lines around each finding, and show them in the report."
)
@click.option(
    "--write-options", is_flag=True, help="Save what was guessed as the project's replayproof.toml."
)
@thread_options
@app_options
@click.option(
    "--durability", type=click.Choice(["sync", "async", "exit"]), help="As your app passes it to invoke."
)
@click.option(
    "--pauses", type=click.IntRange(min=1), metavar="N", help="Stop after N pauses, if the graph never ends."
)
@click.option(
    "--skip",
    type=click.Choice(["kills", "races", "failures", "streams", "turns", "edits", "forks", "delays"]),
    multiple=True,
    help="Leave these out. Repeatable.",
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
    printer = CheckPrinter(sys.argv[1:], err=as_json)
    run = check_app(
        graph,
        given_options(**flags),
        config=config,
        out=out,
        options=how,
        paths=paths,
        plan=plan,
        write_options=write_options,
        arguments=sys.argv[1:],
        on_findings=printer.findings,
    )
    printer.ending(run)
    if as_json:
        summary = msgspec.to_builtins(run.summary)
        for finding in summary["findings"]:
            finding["replay"] = replay_command(sys.argv[1:], finding["plan"])
        say_json(summary | msgspec.to_builtins(run.manifest))
    sarif.write_check(sarif_file, run, graph)
    sys.exit(run.exit_code(fail_on))
