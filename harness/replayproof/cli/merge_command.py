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
    """Join all the shards of one run, audit or search, as folders or zips. Exits as the whole would have."""
    from replayproof.cli.summary import summarise
    from replayproof.receipts import open_run
    from replayproof.runner.fleet.merging import merge

    kind = open_run(shards[0]).manifest.kind
    if kind == "explore":
        from replayproof.cli.explore_summary import summarise_exploration
        from replayproof.commands.explore import merge_explorations

        merged = merge_explorations(*shards, out=out)
        summarise_exploration(merged, as_json=as_json)
        sys.exit(merged.exit_code(fail_on))
    if kind == "audit":
        from replayproof.cli.audit_summary import conclude
        from replayproof.commands.audit import merge_audits

        sys.exit(conclude(merge_audits(*shards, out=out), fail_on=fail_on, as_json=as_json))
    run = merge(*shards, out=out)
    summarise(run, err=as_json)
    if as_json:
        say_json(run.manifest)
    sys.exit(run.exit_code(fail_on))
