import sys
from pathlib import Path
from typing import Any

import click

from replayproof.cli import options, sarif
from replayproof.cli.terminal import progress


@click.command("explore")
@click.argument("search", type=click.Choice(["graphs", "saver"]))
@click.option(
    "--seed", type=int, default=0, show_default=True, metavar="N", help="Another seed gives other cases."
)
@click.option(
    "--cases",
    type=int,
    metavar="N",
    help="How many, on each store in each environment. Default: 100 graphs, or 375 call sequences.",
)
@click.option("--minutes", type=float, metavar="N", help="Search for this long instead.")
@click.option(
    "--accept", metavar="ID", multiple=True, help="List this finding, but let it fail nothing. Repeatable."
)
@options.environments
@options.stores
@options.of_every_run
@options.passed_variables
@click.option("--fail-on", type=click.Choice(["hazard"]), help="Also exit 1 on a known hazard.")
@options.as_json
@sarif.option
@click.option("--shard", metavar="I/N", help="Search only the I-th of N shares; `merge` joins them.")
@click.option("--scheduler", metavar="ADDRESS", help="Send the cases to this Dask scheduler.")
def command(
    search: Any,
    extras: tuple[str, ...],
    python: str | None,
    exact: bool,
    jobs: int | None,
    no_fork: bool,
    timeout: float,
    variables: dict[str, str],
    fail_on: Any,
    as_json: bool,
    sarif_file: Path | None,
    **what: Any,
) -> None:
    """Search for faults that nobody wrote a scenario for.

    `graphs` generates graphs and plays pauses, failures and kills on them. `saver` generates calls to a
    saver. Each fault is shrunk to a script that needs only LangGraph and the saver. The stores are sqlite
    and sqlite-async unless you name others. With two --env, `graphs` also switches release at a pause.
    """
    from replayproof.cli.explore_summary import summarise_exploration, tell
    from replayproof.commands.explore import explore
    from replayproof.model.exploration import ExploreFinding
    from replayproof.runner import Options

    told: list[str] = []

    def on_finding(finding: ExploreFinding, folder: Path) -> None:
        told.append(finding.id)
        tell(finding, folder, err=as_json)

    how = Options(
        extras=extras,
        python=python,
        exact=exact,
        jobs=jobs,
        fork=not no_fork,
        timeout=timeout,
        variables=variables,
        progress=progress,
    )
    run = explore(search, options=how, on_finding=on_finding, **what)
    summarise_exploration(run, as_json=as_json, already_told=told)
    sarif.write_exploration(sarif_file, run)
    sys.exit(run.exit_code(fail_on))
