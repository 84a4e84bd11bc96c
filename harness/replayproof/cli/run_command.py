import contextlib
import sys
from pathlib import Path
from typing import Any

import click

from replayproof.cli import options
from replayproof.cli.terminal import say_json


@click.command("run")
@click.argument("selectors", nargs=-1, metavar="[SELECTOR]...")
@options.environments
@options.stores
@options.of_every_run
@options.passed_variables
@options.fail_on
@options.as_json
@click.option("--sweep", is_flag=True, help="Add the crash sweep: a SIGKILL at every point.")
@click.option(
    "--cost", is_flag=True, help="Also measure saver calls, bytes stored, and pause and resume time."
)
@click.option(
    "--shard", metavar="I/N", help="Run only the I-th of N shares of the cases; `merge` joins them."
)
@click.option(
    "--resume",
    is_flag=False,
    flag_value="",
    metavar="[DIR]",
    help="Go on with the interrupted run in DIR, or in --out, keeping its verified receipts.",
)
@click.option("--scheduler", metavar="ADDRESS", help="Send the cases to this Dask scheduler.")
@options.gathered
def command(
    selectors: tuple[str, ...],
    envs: tuple[str, ...],
    out: Path | None,
    fail_on: Any,
    as_json: bool,
    resume: str | None,
    **what: Any,
) -> None:
    """Run scenarios, and write receipts and a report.

    A SELECTOR is a topic, a tag, a scenario's name or a glob, or the path of a story file or folder.
    With none, the built-in catalogue runs.
    """
    from replayproof.cli.summary import summarise
    from replayproof.commands.run import run as run_scenarios

    if fail_on == "change" and len(envs) < 2 and resume is None:
        raise click.UsageError("--fail-on change needs two or more --env. For saved runs, use `compare`.")
    if resume and out is None:
        out = Path(resume)
    elif resume and Path(resume) != out:  # `--out DIR --resume core`: the word is a selector.
        selectors = (resume, *selectors)
    with contextlib.redirect_stdout(sys.stderr):  # What a story prints is no part of the result.
        run = run_scenarios(*selectors, envs=envs, out=out, resume=resume is not None, **what)
    summarise(run, err=as_json)
    if as_json:
        say_json(run.manifest)
    sys.exit(run.exit_code(fail_on))
