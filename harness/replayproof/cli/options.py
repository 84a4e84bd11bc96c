"""Options that several commands share."""

import dataclasses
import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from replayproof.cli.terminal import progress

ENV_HELP = (
    "A lock, requirements file, langgraph.json, project or virtual environment; "
    "a langgraph version, `latest`, `upgraded`, or pins."
)


class _StoreOption(click.Option):
    """Its help lists the built-in stores, which most commands need not import."""

    def get_help_record(self, ctx: click.Context) -> tuple[str, str] | None:
        from replayproof.stores import BUILT_IN, SERVERS

        runs_scenarios = ctx.command.name in ("run", "compare", "bisect")
        servers = f" For scenarios that need a server: {', '.join(SERVERS)}." if runs_scenarios else ""
        self.help = f"{', '.join(BUILT_IN)}, a postgresql:// URL or file.py:factory.{servers} Repeatable."
        return super().get_help_record(ctx)


environments = click.option("--env", "envs", metavar="ENV", multiple=True, help=f"{ENV_HELP} Repeatable.")
stores = click.option("--store", "stores", metavar="STORE", multiple=True, cls=_StoreOption)
extras = click.option(
    "--with", "extras", metavar="REQUIREMENT", multiple=True, help="A package to add on top of the lock."
)
python = click.option("--python", metavar="VERSION_OR_PATH", help="The interpreter of the environment.")
exact = click.option("--exact", is_flag=True, help="Refuse ranges, and any Python but the lock's own.")
out = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="A new or empty folder for the results. Default: a new one under reports/.",
)
jobs = click.option(
    "--jobs", type=click.IntRange(min=1), metavar="N", help="Cases at a time. Default: one per core."
)
no_fork = click.option("--no-fork", is_flag=True, help="Start a cold interpreter for every process.")
timeout = click.option(
    "--timeout",
    type=click.FloatRange(min=0, min_open=True),
    default=60.0,
    show_default=True,
    metavar="SECONDS",
    help="How long one step may take.",
)
fail_on = click.option(
    "--fail-on", type=click.Choice(["hazard", "change"]), help="Also exit 1 on a hazard, or on any change."
)
unconfined = click.option(
    "--permit",
    type=click.Choice(["unconfined"]),
    multiple=True,
    help="Import the graph although the kernel cannot hold it.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document on stdout.")


def of_every_run(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed((extras, python, exact, out, jobs, no_fork, timeout)):
        command = option(command)
    return command


def gathered(command: Callable[..., None]) -> Callable[..., None]:
    """Hands a command the flags that say how to run as one argument, `options`. It goes below them all."""

    @functools.wraps(command)
    def with_options(*, no_fork: bool, **flags: Any) -> None:
        from replayproof.runner import Options

        how = {
            field.name: flags.pop(field.name) for field in dataclasses.fields(Options) if field.name in flags
        }
        command(options=Options(fork=not no_fork, progress=progress, **how), **flags)

    return with_options


def _passed_variables(
    _context: click.Context, _option: click.Parameter, names: tuple[str, ...]
) -> dict[str, str]:
    for name in names:
        if name not in os.environ:
            raise click.BadParameter(
                f"the variable {name.partition('=')[0]} is not set here; give its name only"
            )
    return {name: os.environ[name] for name in names}


passed_variables = click.option(
    "--pass-variable",
    "variables",
    metavar="NAME",
    multiple=True,
    callback=_passed_variables,
    help="Let processes see this environment variable. Its value stays out of receipts. Repeatable.",
)
