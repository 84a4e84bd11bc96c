"""The options of `check` and `audit`, from replayproof.toml or [tool.replayproof] and from flags."""

import dataclasses
import json
import os
import urllib.parse
from collections.abc import Mapping
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any

import msgspec

from replayproof.apps.effects import NamedEffect, parse_effect
from replayproof.apps.models.replies import Reply, read_replies
from replayproof.apps.options import OPTIONS, AppOptions
from replayproof.apps.project import Project, as_variable, existing_file
from replayproof.apps.shapes import convert
from replayproof.errors import InputError
from replayproof.plays.conversation import ModelScript
from replayproof.textfiles import read_json, read_text, read_toml
from replayproof.wire.watching import EFFECT_KINDS


@dataclasses.dataclass(frozen=True)
class AppSettings:
    """`AppOptions`, with those that need it read and checked."""

    options: AppOptions = dataclasses.field(repr=False)
    effects: tuple[NamedEffect, ...] = ()
    stubs: dict[str, Any] = dataclasses.field(default_factory=dict)
    variables: dict[str, str] = dataclasses.field(default_factory=dict, repr=False)
    allowed: tuple[tuple[str, int | None], ...] = ()
    replies: tuple[Reply, ...] = ()
    then_automatic: bool = False
    """The replies leave other requests to the automatic model."""
    config_file: Path | None = None


def load_settings(
    project: Project,
    given: AppOptions | None = None,
    config: str | Path | None = None,
    path: str | None = None,
) -> AppSettings:
    """`given` goes on top of the named `path`, and that on top of the config file."""
    config = existing_file(Path(config)) if config else _config_of(project.root)
    written, given = _read_options(config) if config else AppOptions(), given or AppOptions()
    if path is not None:
        written = _merged(written, AppOptions(**(given.paths or written.paths)[path]))
    options = _merged(written, given)
    variables = {**project.variables, **{name: as_variable(text) for name, text in options.variables.items()}}
    for name in options.pass_variables:
        if name not in os.environ:
            raise InputError(f'The variable "{name}" is not set.\nExport it, or give --var {name}=VALUE.')
        variables[name] = os.environ[name]
    if bad := [name for name, text in variables.items() if not name or "=" in name or "\0" in name + text]:
        raise InputError(f'"{bad[0]}" cannot be an environment variable.')
    options = dataclasses.replace(
        options,
        setup=options.setup and _absolute(options.setup, "--setup", "function"),
        through=options.through and _absolute(options.through, "--through", "object"),
        expect=[_absolute(function, "--expect", "function") for function in options.expect],
    )
    script = read_replies(options.replies) if options.replies else ModelScript()
    return AppSettings(
        options=options,
        effects=_effects(options.effects),
        stubs={_stubbed(name): value for name, value in options.stubs.items()},
        variables=variables,
        allowed=tuple(map(parse_address, options.allow)),
        replies=script.replies,
        then_automatic=script.automatic,
        config_file=config,
    )


def parse_address(text: str) -> tuple[str, int | None]:
    """`HOST`, `HOST:PORT`, a URL, or the path of a Unix socket."""
    text = text.strip()
    if text.startswith("@"):  # An abstract socket.
        return text, None
    if text.startswith(("/", "./")):
        return os.path.abspath(text), None
    try:
        url = urllib.parse.urlsplit(text if "://" in text else f"//{text}")
        if url.hostname and not set(url.hostname) & set("*, "):
            return url.hostname, url.port or {"http": 80, "https": 443}.get(url.scheme)
    except ValueError:
        pass
    raise InputError(f'--allow: "{text}" is not an address.\nWrite HOST, HOST:PORT or a Unix socket\'s path.')


def _config_of(root: Path) -> Path | None:
    own, shared = root / "replayproof.toml", root / "pyproject.toml"
    in_pyproject = shared.is_file() and _table(read_toml(shared)) is not None
    if own.exists() and in_pyproject:
        raise InputError(f"Both {own} and [tool.replayproof] in {shared} hold options.\nKeep one.")
    return own if own.exists() else shared if in_pyproject else None


def _table(document: dict[str, Any]) -> Any:
    tools = document.get("tool")
    return tools.get("replayproof") if isinstance(tools, dict) else None


def _read_options(path: Path) -> AppOptions:
    document = read_toml(path)
    table = _table(document)
    if path.name != "pyproject.toml" and table is not None and len(document) > 1:
        raise InputError(f"{path} has options both inside and outside [tool.replayproof].\nUse one place.")
    if table is None:
        table = {} if path.name == "pyproject.toml" else document
    written = _spelled_out(table, path)
    if isinstance(paths := written.get("paths"), dict):
        written["paths"] = {name: _spelled_out(options, path) for name, options in paths.items()}
    if "accept" in written:
        written["accept"] = _acceptances(written["accept"], path)
    types = {field.name: field.type for field in dataclasses.fields(AppOptions)}
    path_shape = _shape({name: types[name] for name, option in OPTIONS.items() if option.per_path})
    shape = _shape(types | {"paths": GenericAlias(dict, (str, path_shape))})
    # TOML's dates become the text that JSON would hold.
    options = _anchored(convert(msgspec.to_builtins(written), shape, str(path), read_text(path)), path)
    options["paths"] = {name: _anchored(table, path) for name, table in options.get("paths", {}).items()}
    return AppOptions(**options)


def _shape(types: Mapping[str, Any]) -> type[msgspec.Struct]:
    """What a table of these options must look like. Each number among them is a count."""
    count = Annotated[int, msgspec.Meta(ge=1)]
    fields = [(name, count if type_ == int | None else type_, msgspec.UNSET) for name, type_ in types.items()]
    keys = {name: OPTIONS[name].key or name.replace("_", "-") for name in types}
    return msgspec.defstruct("OptionsTable", fields, rename=keys, forbid_unknown_fields=True)


def _spelled_out(table: Any, path: Path) -> dict[str, Any]:
    plurals = {option.singular: name for name, option in OPTIONS.items() if option.singular}
    written: dict[str, Any] = {}
    for key, value in convert(table, dict[str, Any], str(path)).items():
        name = key.lower().replace("_", "-")
        if plural := plurals.get(name):
            is_one = OPTIONS[plural].form == "answer" or not isinstance(value, list)
            name, value = plural.replace("_", "-"), [value] if is_one else value
        if name in written:
            raise InputError(f'{path}: "{key}" and another key both give "{name}".\nKeep one.')
        written[name] = value
    return written


def _acceptances(written: Any, path: Path) -> dict[Any, Any]:
    """A table of reasons by id, or a list of tables that each have an `id` and a `reason`."""
    if isinstance(written, dict) and "id" not in written:
        pairs = list(written.items())
    else:
        entries = written if isinstance(written, list) else [written]
        pairs = [
            (entry.get("id"), entry.get("reason")) if isinstance(entry, dict) else (entry, None)
            for entry in entries
        ]
    for finding, reason in pairs:
        if not isinstance(finding, str) or not isinstance(reason, str) or not reason.strip():
            raise InputError(
                f"{path}: each accepted finding needs its id and a reason.\n"
                f'Write: accept = {{ {json.dumps(str(finding or "ID"))} = "why this is acceptable" }}'
            )
    return dict(pairs)


def _anchored(table: msgspec.Struct, config: Path) -> dict[str, Any]:
    """The options that a table sets. Files that they name are relative to the config file."""

    def anchored(name: str, written: Any) -> Any:
        form = OPTIONS[name].form
        if not isinstance(written, str) or not written or form in ("text", "id"):
            return written
        if form in ("json", "answer"):
            if written.startswith("edit:@"):
                return f"edit:{json.dumps(anchored(name, written.removeprefix('edit:')))}"
            return read_json(f"@{config.parent / written[1:]}", str(config)) if written[0] == "@" else written
        is_word = {"envs": written in ("latest", "default"), "stores": ":" not in written}.get(name)
        file = written.partition("#")[0].partition(":")[0]
        is_file = "://" not in written and (file.endswith(".py") or os.path.exists(config.parent / file))
        return (
            os.path.join(config.parent, written) if form == "file" or (is_file and not is_word) else written
        )

    blank = AppOptions()
    return {
        name: [anchored(name, item) for item in value]
        if getattr(blank, name) == []
        else anchored(name, value)
        for name, value in msgspec.structs.asdict(table).items()
        if value is not msgspec.UNSET
    }


def _merged(written: AppOptions, given: AppOptions) -> AppOptions:
    changes: dict[str, Any] = {}
    blank = AppOptions()
    for name, option in OPTIONS.items():
        old, new = getattr(written, name), getattr(given, name)
        if option.adds:
            changes[name] = {**old, **new} if isinstance(old, Mapping) else [*old, *new]
        elif new != getattr(blank, name):
            changes[name] = new
    return dataclasses.replace(written, **changes)


def _effects(written: list[str]) -> tuple[NamedEffect, ...]:
    """The last mention of an effect decides its key."""
    return tuple({effect.name: effect for effect in map(parse_effect, written)}.values())


def _stubbed(written: str) -> str:
    name = parse_effect(written).name
    if not EFFECT_KINDS[name.partition(":")[0]].wraps:
        raise InputError(f"{json.dumps(written)} cannot be stubbed.\nName one tool: or call:.")
    return name


def _absolute(written: str, flag: str, what: str) -> str:
    source, _, name = written.rpartition(":")
    if not source or not name:
        raise InputError(f'"{written}" names no {flag[2:]} {what}.\nWrite file.py:{what}.')
    if not source.endswith(".py"):
        return written
    return f"{existing_file(Path(source).expanduser(), f'{flag}: ')}:{name}"
