import sys
from pathlib import Path
from typing import Any

import click

from replayproof.cli import options
from replayproof.cli.terminal import say_json


@click.command("merge")
@click.argument("shards", nargs=-1, required=True, metavar="SHARD...", type=click.Path(path_type=Path))
@options.out
@options.fail_on
@options.as_json
def command(shards: tuple[Path, ...], out: Path | None, fail_on: Any, as_json: bool) -> None:
    """Join all the shards of one run, as folders or zips. Exits as the whole run would have."""
    from replayproof.cli.summary import summarise
    from replayproof.runner.fleet.merging import merge

    run = merge(*shards, out=out)
    summarise(run, err=as_json)
    if as_json:
        say_json(run.manifest)
    sys.exit(run.exit_code(fail_on))
