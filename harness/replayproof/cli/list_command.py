import contextlib
import sys

import click

from replayproof.cli import options
from replayproof.cli.terminal import note, say_json, say_line


@click.command("list")
@click.argument("selectors", nargs=-1, metavar="[SELECTOR]...")
@click.option("--all", "everything", is_flag=True, help="Also those that run only when selected.")
@options.as_json
def command(selectors: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Show the scenarios that `run` would run. Builds no environment."""
    from replayproof.catalogue import built_in, select

    with contextlib.redirect_stdout(sys.stderr):
        scenarios = list(built_in()) if everything and not selectors else select(selectors)
    if as_json:
        listed = [
            {
                "name": each.name,
                "topic": each.topic,
                "tags": each.tags,
                "needs": sorted(each.needs),
                "optional": each.optional,
                "description": each.description,
            }
            for each in scenarios
        ]
        say_json({"scenarios": listed})
        return
    for topic in dict.fromkeys(each.topic for each in scenarios):
        say_line(topic)
        for each in scenarios:
            if each.topic == topic:
                say_line(f"  {each.name}" + (f"  [{', '.join(each.tags)}]" if each.tags else ""))
    left_out = [] if selectors or everything else [each for each in built_in() if each.optional]
    more = f"; --all shows {len(left_out)} more that run only when selected" if left_out else ""
    note(f"{len(scenarios)} scenario{'s' * (len(scenarios) != 1)}{more}")
