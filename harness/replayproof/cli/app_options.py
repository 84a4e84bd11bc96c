"""The options that `check` and `audit` share, because both load the user's own app."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from replayproof.errors import InputError

if TYPE_CHECKING:
    from replayproof.apps.options import AppOptions

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = (
    click.option(
        "--answer",
        "answers",
        metavar="ANSWER",
        multiple=True,
        help="What the human answers: JSON, @FILE, edit:JSON, leave or call:module.function. Repeatable.",
    ),
    click.option(
        "--effect",
        "effects",
        metavar="E",
        multiple=True,
        help="What must not happen twice: node:NAME, tool:NAME or call:module.function. "
        "Add :key=ARGUMENT if it takes an idempotency key, and :ungated if it needs no approval. Repeatable.",
    ),
    click.option(
        "--stub",
        "stubs",
        metavar="E[=JSON]",
        multiple=True,
        help="Do not run this tool: or call:, and return JSON (default null) in its place. Repeatable.",
    ),
    click.option("--replies", metavar="FILE", help="Scripted replies that stand in for the chat model."),
    click.option(
        "--setup", metavar="FILE.py:FUNCTION", help="Runs in each process before the app is imported."
    ),
    click.option("--context", metavar="JSON", help="The graph's runtime context."),
    click.option("--configurable", metavar="JSON", help='Entries for config["configurable"].'),
    click.option(
        "--var",
        "variables",
        metavar="NAME[=VALUE]",
        multiple=True,
        help="An environment variable for the app; NAME alone passes on yours. Repeatable.",
    ),
    click.option(
        "--allow",
        metavar="HOST[:PORT]",
        multiple=True,
        help="Let the app connect there. All other connections are refused. Repeatable.",
    ),
    click.option(
        "--permit",
        type=click.Choice(["secrets", "subprocesses", "tools", "unconfined"]),
        multiple=True,
        help="What the app keeps although its tool calls or approvals are made up. "
        "With unconfined, it runs although the kernel cannot hold it. Repeatable.",
    ),
    click.option(
        "--ignore",
        metavar="PATH",
        multiple=True,
        help="A value that may differ between runs, such as 'state.messages.*.cost'. Repeatable.",
    ),
    click.option(
        "--show-values", is_flag=True, help="Put the values that differ in the output and receipts."
    ),
    click.option(
        "--config",
        type=click.Path(path_type=Path),
        metavar="FILE",
        help="Options in TOML. Default: the project's replayproof.toml or [tool.replayproof].",
    ),
)


def app_options(command: F) -> F:
    """Adds `config`, which is for `load_settings`, and the flags that `given_options` takes."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def thread_options(command: F) -> F:
    """Adds the flags that `apps.models.threads.from_thread` reads, for `given_options`."""
    source = "The SQLite file or postgresql:// URL that holds that thread. It is only read."
    thread = "Take the input, the model's replies and the answers from this stored thread."
    command = click.option("--db", metavar="DB", help=source)(command)
    return click.option("--from-thread", metavar="ID", help=thread)(command)


def given_options(
    *,
    answers: tuple[str, ...],
    stubs: tuple[str, ...],
    context: str | None,
    configurable: str | None,
    variables: tuple[str, ...],
    input: str | None = None,
    rejections: tuple[str, ...] = (),
    then: tuple[str, ...] = (),
    accept: tuple[str, ...] = (),
    **others: Any,
) -> "AppOptions":
    """`others` are flags named like fields of `AppOptions`, such as `effects`, `envs` or `db`."""
    from msgspec import UNSET

    from replayproof.apps.answers import from_flag
    from replayproof.apps.options import AppOptions
    from replayproof.textfiles import read_json

    entries = {} if configurable is None else read_json(configurable, "--configurable")
    if not isinstance(entries, dict):
        raise InputError('--configurable: expected a JSON object, such as {"user_id": "7"}.')
    split_stubs = [stub.partition("=") for stub in stubs]
    split_variables = [variable.partition("=") for variable in variables]
    others = {name: list(value) if isinstance(value, tuple) else value for name, value in others.items()}
    return AppOptions(
        input=UNSET if input is None else read_json(input, "--input"),
        answers=[from_flag(answer, "--answer") for answer in answers],
        rejections=[from_flag(rejection, "--reject") for rejection in rejections],
        then=[read_json(each, "--then") for each in then],
        accept=dict.fromkeys(accept, ""),
        stubs={name: read_json(value, f"--stub {name}") if has else None for name, has, value in split_stubs},
        context=UNSET if context is None else read_json(context, "--context"),
        configurable=entries,
        variables={name: value for name, has_value, value in split_variables if has_value},
        pass_variables=[name for name, has_value, _ in split_variables if not has_value],
        **others,
    )
