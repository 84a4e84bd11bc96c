"""The flags of `check` and `audit`, made from the options that `apps.options` declares."""

import dataclasses
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin

import click

from replayproof.apps.options import OPTIONS, AppOptions, SharedOptions
from replayproof.errors import InputError

F = TypeVar("F", bound=Callable[..., Any])

_config = click.option(
    "--config",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Options in TOML. Default: the project's replayproof.toml or [tool.replayproof].",
)


def flags_of(group: type[SharedOptions]) -> Callable[[F], F]:
    """Adds `config`, which is for `load_settings`, and the flags that `given_options` takes."""

    def decorate(command: F) -> F:
        command = _config(command)
        shared, fields = len(dataclasses.fields(SharedOptions)), dataclasses.fields(group)
        for field in reversed(fields[shared:] + fields[:shared]):
            if OPTIONS[field.name].flag:
                command = _flag(field.name, field.type)(command)
        return command

    return decorate


def _flag(name: str, annotation: Any) -> Callable[[F], F]:
    option, inner = OPTIONS[name], next(iter(get_args(annotation)), None)
    collection = get_origin(annotation)
    repeats = collection is list or (collection is dict and option.form != "json")
    how: dict[str, Any] = {"is_flag": True} if annotation is bool else {"multiple": repeats}
    if get_origin(inner) is Literal:
        how["type"] = click.Choice(get_args(inner))
    elif inner is int:
        how["type"] = click.IntRange(min=1)
    text = f"{option.help} Repeatable." if repeats else option.help
    return click.option(option.flag, name, metavar=option.usage.partition(" ")[2] or None, help=text, **how)


def given_options(
    *, stubs: tuple[str, ...], variables: tuple[str, ...], accept: tuple[str, ...], **flags: Any
) -> AppOptions:
    """`flags` are named like the fields of `AppOptions`."""
    from replayproof.apps.answers import from_flag
    from replayproof.textfiles import read_json

    def read(name: str, given: Any) -> Any:
        if isinstance(given, tuple):
            return [read(name, item) for item in given]
        reader = {"json": read_json, "answer": from_flag}.get(OPTIONS[name].form)
        return reader(given, OPTIONS[name].flag) if reader else given

    options = {name: read(name, given) for name, given in flags.items() if given is not None}
    if not isinstance(options.get("configurable", {}), dict):
        raise InputError('--configurable: expected a JSON object, such as {"user_id": "7"}.')
    split_stubs = [stub.partition("=") for stub in stubs]
    split_variables = [variable.partition("=") for variable in variables]
    return AppOptions(
        accept=dict.fromkeys(accept, ""),
        stubs={name: read_json(value, f"--stub {name}") if has else None for name, has, value in split_stubs},
        variables={name: value for name, has_value, value in split_variables if has_value},
        pass_variables=[name for name, has_value, _ in split_variables if not has_value],
        **options,
    )


def typed_arguments() -> list[str]:
    """The command line with each flag and its value as one word, so that a flag alone is a switch."""
    parameters = click.get_current_context().command.params
    options = [parameter for parameter in parameters if isinstance(parameter, click.Option)]
    with_values = {flag for option in options if not option.is_flag for flag in option.opts}
    words = iter(sys.argv[1:])
    return [f"{word}={next(words, '')}" if word in with_values else word for word in words if word != "--"]
