"""Runs the catalogue, the sweep and `explore saver` on published savers, for docs/choosing-a-store.md.

Each saver gets a throwaway server on loopback, which micromamba or uv installs. A finished part is kept, and
an interrupted one goes on. Once every saver has results, the page's tables are written again.
"""

import contextlib
import shutil
import sys
from pathlib import Path

import click
import table
from parts import PARTS, is_finished, perform
from published import SAVERS, Saver

from replayproof import api
from replayproof.cli.terminal import note, say, stop_on_signals
from replayproof.wire.messages import PRELOAD

ROOT = Path(__file__).resolve().parents[3]


def survey(saver: Saver, parts: list[str], results: Path, jobs: int | None) -> None:
    for part in parts:
        out = results / saver.name / part
        if is_finished(out):
            continue
        note(f"{saver.name}: {part}")
        with contextlib.ExitStack() as servers:
            variables = {PRELOAD: ",".join(saver.imports)}
            if saver.server:
                programs = saver.server.install(Path(sys.prefix, "servers"))
                variables |= servers.enter_context(saver.server.running(programs))
            options = api.Options(extras=saver.requirements, jobs=jobs, variables=variables, progress=note)
            perform(part, saver, out, options)


@click.command(help=__doc__)
@click.option("--saver", "names", type=click.Choice([each.name for each in SAVERS]), multiple=True)
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True)
@click.option("--again", is_flag=True, help="Discard what is kept of the chosen savers and parts.")
@click.option("--table-only", is_flag=True, help="Run nothing.")
@click.option("--jobs", type=click.IntRange(1))
@click.option("--results", type=click.Path(path_type=Path), default=ROOT / "reports/savers")
@click.option(
    "--page", type=click.Path(exists=True, path_type=Path), default=ROOT / "docs/choosing-a-store.md"
)
def main(
    names: tuple[str, ...],
    parts: tuple[str, ...],
    again: bool,
    table_only: bool,
    jobs: int | None,
    results: Path,
    page: Path,
) -> None:
    chosen = [each for each in SAVERS if each.name in names or not names]
    try:
        with stop_on_signals():
            for saver in [] if table_only else chosen:
                for part in (parts or PARTS) if again else ():
                    shutil.rmtree(results / saver.name / part, ignore_errors=True)
                survey(saver, list(parts or PARTS), results, jobs)
        rows = [table.Row(each, results / each.name) for each in SAVERS if (results / each.name).exists()]
        say(tables := table.tables(rows))
    except api.ReplayproofError as error:
        raise click.ClickException(str(error)) from None
    if doubts := [doubt for row in rows for doubt in row.doubts()]:
        raise click.ClickException("\n".join([*doubts, "So the page stays as it is."]))
    if len(rows) == len(SAVERS) and not any(row.missing for row in rows):
        table.replace_in(page, tables)
        note(f"Wrote {page}")


if __name__ == "__main__":
    main()
