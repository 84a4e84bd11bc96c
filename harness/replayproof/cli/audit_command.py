import sys
from pathlib import Path
from typing import Any

import click

from replayproof.apps.options import AuditOptions
from replayproof.cli import options, sarif
from replayproof.cli.app_options import flags_of, given_options, typed_arguments
from replayproof.cli.terminal import progress


@click.command("audit")
@click.argument("graph")
@click.option(
    "--rehearse/--no-rehearse",
    default=True,
    help="Continue a copy of every thread (the default), or only scan. A scan proves no thread safe.",
)
@flags_of(AuditOptions)
@click.option(
    "--env", "envs", metavar="ENV", multiple=True, help=f"{options.ENV_HELP} Default: the project's lock."
)
@click.option(
    "--shard", metavar="I/N", help="Audit only the I-th of N shares of the threads; `merge` joins them."
)
@click.option("--scheduler", metavar="ADDRESS", help="Audit in shards on this Dask scheduler's workers.")
@click.option(
    "--write-mapping",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Suggest a mapping for the blocked threads, which `migrate` takes. Needs --old.",
)
@options.of_every_run
@click.option("--fail-on", type=click.Choice(["hazard", "change"]), help="Also exit 1 on a warning.")
@options.as_json
@sarif.option
def command(
    graph: str,
    rehearse: bool,
    shard: str | None,
    scheduler: str | None,
    write_mapping: Path | None,
    config: Path | None,
    exact: bool,
    out: Path | None,
    jobs: int | None,
    no_fork: bool,
    timeout: float,
    fail_on: str | None,
    as_json: bool,
    sarif_file: Path | None,
    **given: Any,
) -> None:
    """Tell which stored threads the new code in GRAPH would harm.

    GRAPH is file.py:attr, package.module:attr, langgraph.json#name, or a langgraph.json for all its
    graphs. It scans each thread, and then runs your nodes on a copy of it, confined.
    Exits 1 if a thread is blocked, and 3 if none is but some are unproven.
    """
    from replayproof.cli.audit_summary import conclude
    from replayproof.commands.audit import audit
    from replayproof.runner import Options

    how = Options(exact=exact, jobs=jobs, fork=not no_fork, timeout=timeout, progress=progress)
    result = audit(
        graph,
        given_options(**given),
        rehearse=rehearse,
        shard=shard,
        scheduler=scheduler,
        write_mapping=write_mapping,
        config=config,
        out=out,
        options=how,
        arguments=typed_arguments(),
    )
    sarif.write_audit(sarif_file, result, graph)
    sys.exit(
        conclude(result, fail_on=fail_on, as_json=as_json, arguments=typed_arguments(), mapping=write_mapping)
    )
