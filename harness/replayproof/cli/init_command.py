import shlex
from pathlib import Path

import click

from replayproof.cli.terminal import say_line


@click.command("init")
@click.argument("folder", type=click.Path(path_type=Path), default="stories")
def command(folder: Path) -> None:
    """Write a working scenario into FOLDER (default: stories) to start from."""
    from replayproof.commands.init import write_starter

    files = write_starter(folder)
    for file in files:
        say_line(f"Wrote {file}")
    say_line(f"Run it with: replayproof run {shlex.quote(str(files[0]))}")
