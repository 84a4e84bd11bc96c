"""Measures each piece of work beside its baseline, for the tables in docs/speed.md.

    python benchmarks/speed [--repeats N] [ROW...]

Exits 1 if a target is missed. Run it on a machine that is doing nothing else.
"""

import os
import platform
import sys
import tempfile
from pathlib import Path

import audit_rows
import click
import cpu_rows
import explore_rows
import rows
from pairs import HEADING

from replayproof.environments import choose_interpreter, fresh_environment, resolve_lock

ROWS = rows.ROWS | cpu_rows.ROWS | explore_rows.ROWS | audit_rows.ROWS


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(ROWS)))
@click.option("--repeats", type=click.IntRange(min=1), default=3, help="Short rows take five times as many.")
def main(names: tuple[str, ...], repeats: int) -> None:
    lock = resolve_lock(None)
    interpreter = choose_interpreter(lock)
    click.echo(
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}; "
        f"harness on Python {platform.python_version()}, environment on {interpreter.version}\n\n{HEADING}"
    )
    missed = False
    with (
        tempfile.TemporaryDirectory() as scratch,
        fresh_environment(lock, interpreter, Path(scratch)) as environment,
    ):
        bench = rows.Bench(Path(scratch), environment, repeats)
        for name in names or ROWS:
            for row in ROWS[name](bench):
                click.echo(row.as_markdown())
                missed |= not row.is_met
    sys.exit(missed)


main()
