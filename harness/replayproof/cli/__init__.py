"""The command line. It parses and prints; the work lives in the layers below."""

import importlib
import sys
from typing import Any

import click

from replayproof import __version__
from replayproof.errors import ReplayproofError, suggestion

# Each command is `command` in the module of its name, imported on use so that `--help` stays quick.
COMMANDS = {
    "run": "Run scenarios and write receipts and a report.",
    "list": "Show scenarios. Builds no environment.",
    "init": "Write a working scenario to start from.",
    "compare": "Show what changes between two releases or saved runs.",
    "bisect": "Find the release where behaviour changed.",
    "check": "Put your own graph through restarts, kills and races.",
    "audit": "Tell which stored threads new code would harm.",
    "migrate": "Move stored threads to new code, each proven on a copy.",
    "explore": "Search generated graphs or saver calls for unknown faults.",
    "verify": "Check a saved run.",
    "report": "Render HTML again from receipts alone.",
    "archive": "Pack a saved run into one reproducible zip.",
    "merge": "Join the shards of one run.",
    "lock": "Write a complete hashed lock.",
    "graph": "Draw a compiled graph as SVG, Mermaid and JSON.",
    "cache": "Show or clear downloads, bytecode and resolved locks.",
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            if ctx.resilient_parsing:
                return None
            ctx.fail(f'There is no command "{cmd_name}".{suggestion(cmd_name, COMMANDS)}')
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}_command").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        from replayproof.cli.terminal import fail, stop_on_signals
        from replayproof.wire.values import TooDeepError

        try:
            with stop_on_signals():
                return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except ReplayproofError as error:
            fail(str(error), error.exit_code)
        except TooDeepError as error:  # Outside a story, the controller encodes only what the user gave.
            fail(f"{error}.\nFlatten the value.", 2)
        except KeyboardInterrupt:
            fail("interrupted", 3)
        except OSError as error:
            fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 3)
        except Exception:
            # Python's own exit code for a crash is 1, which here would read as a finding.
            sys.excepthook(*sys.exc_info())
            fail("replayproof itself failed; the traceback above is worth a bug report", 3)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="replayproof")
def main() -> None:
    """Does a paused or crashed LangGraph run come back, and what runs twice?

    Exit codes: 0 all is well, 1 something is violated, worse or blocked, 2 bad input, 3 could not judge.
    """
