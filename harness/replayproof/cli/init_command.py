import shlex
from pathlib import Path
from typing import Any

import click

from replayproof.cli.terminal import say_line

_FOR_POSTGRES = " --var 'DATABASE_URL={postgres}' --with 'psycopg[binary]'"


@click.command("init")
@click.argument("folder", type=click.Path(path_type=Path), required=False)
@click.option(
    "--door",
    type=click.Choice(["sqlite", "postgres"]),
    help="Write door.py instead: a lock, answers by id and recovery for your server, on this database.",
)
def command(folder: Path | None, door: Any) -> None:
    """Write a working scenario into FOLDER (default: stories) to start from, or a door (default: here)."""
    from replayproof.commands.init import write_door, write_starter

    if door:
        file = write_door(folder or Path(), door)
        say_line(f"Wrote {file}. Send each turn, answer and edit through its Door.")
        through = shlex.quote(f"{file}:Door") + (_FOR_POSTGRES if door == "postgres" else "")
        say_line(f"Test it with: replayproof check GRAPH --through {through}")
        return
    files = write_starter(folder or Path("stories"))
    for file in files:
        say_line(f"Wrote {file}")
    say_line(f"Run it with: replayproof run {shlex.quote(str(files[0]))}")
