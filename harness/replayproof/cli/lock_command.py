"""`replayproof lock`"""

from pathlib import Path

import click

from replayproof.cli import options
from replayproof.cli.terminal import note, say, say_json
from replayproof.errors import InputError


@click.command("lock")
@click.argument("env")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The file to write. Default: stdout.",
)
@options.extras
@options.python
@options.exact
@options.as_json
def command(
    env: str, output: Path | None, extras: tuple[str, ...], python: str | None, exact: bool, as_json: bool
) -> None:
    """Write a complete hashed lock.

    ENV is a requirements or lock file, a folder holding one, a langgraph version, `latest`, or pins.
    With --python, the lock names that Python as the one it was published on.
    """
    from replayproof.environments.locks import saved_lock
    from replayproof.environments.resolving import lock_file_text
    from replayproof.receipts.atomic import write_text

    if output and output.name in ("uv.lock", "poetry.lock", "pylock.toml", "pyproject.toml"):
        raise InputError(f"{output} is another tool's file, in another format.\nWrite to requirements.lock.")
    lock = saved_lock(lock_file_text(env, extras=extras, python=python, exact=exact), env)
    if output:
        write_text(output, lock.text)
        note(f"Locked {len(lock.pins)} packages in {output}")
    if as_json:
        say_json({"file": output and str(output), "python": lock.python, "pins": lock.pins})
    elif not output:
        say(lock.text.rstrip("\n"))
