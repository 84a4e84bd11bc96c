"""`replayproof cache`"""

import click

from replayproof.cli import options
from replayproof.cli.terminal import say_json, say_line


@click.command("cache")
@click.argument("action", type=click.Choice(["show", "clear"]), default="show")
@options.as_json
def command(action: str, as_json: bool) -> None:
    """Show or clear downloads, bytecode and resolved locks.

    REPLAYPROOF_CACHE moves the folder. Clearing is safe while runs are going on.
    """
    from replayproof.environments import cache

    if action == "clear":
        cache.clear()
    parts = cache.usage()
    if as_json:
        say_json({"folder": str(cache.root()), "parts": parts})
        return
    say_line(str(cache.root()))
    for part in parts:
        say_line(f"  {part.name:<10}{part.bytes / 1e6:>9.1f} MB{part.files:>9} files")
