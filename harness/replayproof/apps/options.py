"""The options of `check` and `audit`, from replayproof.toml or [tool.replayproof] and from flags."""

import dataclasses
import json
import os
import urllib.parse
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import UNSET, Struct

from replayproof.apps.effects import NamedEffect, parse_effect
from replayproof.apps.models.replies import Reply, read_replies
from replayproof.apps.project import Project, as_variable, existing_file
from replayproof.apps.shapes import convert
from replayproof.errors import InputError
from replayproof.textfiles import read_json, read_text, read_toml
from replayproof.wire.watching import EFFECT_KINDS

Durability = Literal["sync", "async", "exit"]


Skippable = Literal["kills", "races", "failures", "streams", "turns", "edits", "forks", "delays"]


Permit = Literal["secrets", "subprocesses", "tools", "unconfined"]


class PathOptions(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """One named way through the app. What it leaves out comes from the top of the file."""

    input: Any = UNSET
    then: list[Any] = []
    answers: list[Any] = []
    rejections: list[Any] = []
    replies: str | None = None
    expect: list[str] = []
    context: Any = UNSET
    pauses: Annotated[int, msgspec.Meta(ge=1)] | None = None


class AppOptions(Struct, frozen=True, forbid_unknown_fields=True, rename="kebab"):
    """As they are written in a config file. Flags and Python callers give the same."""

    input: Any = UNSET
    answers: list[Any] = []
    rejections: list[Any] = []
    effects: list[str] = []
    stubs: dict[str, Any] = {}
    context: Any = UNSET
    configurable: dict[str, Any] = {}
    variables: dict[str, str | int | float | bool] = {}
    pass_variables: list[str] = []
    allow: list[str] = []
    replies: str | None = None
    setup: str | None = None
    ignore: list[str] = []
    show_values: bool = False
    durability: Durability | None = None
    pauses: Annotated[int, msgspec.Meta(ge=1)] | None = None
    skip: list[Skippable] = []
    envs: list[str] = []
    stores: list[str] = []
    extras: list[str] = msgspec.field(default_factory=list, name="with")
    python: str | None = None
    db: str | None = None
    old: str | None = None
    old_env: str | None = None
    serializer: str | None = None
    sample: Annotated[int, msgspec.Meta(ge=1)] | None = None
    threads: list[str] = []
    then: list[Any] = []
    expect: list[str] = []
    through: str | None = None
    accept: dict[str, str] = {}
    """Why each finding is accepted, by its id."""
    paths: dict[str, PathOptions] = {}
    permit: list[Permit] = []
    """What an app keeps in strict mode, and whether it may run where the kernel cannot hold it."""
    from_thread: str | None = None
    finished: bool = False
    old_answers: list[Any] = []
    old_rejections: list[Any] = []
    store_db: str | None = None
    """The database of the cross-thread store, if that is not `db`."""
    show_source: bool = False


_Options = TypeVar("_Options", AppOptions, PathOptions)


@dataclasses.dataclass(frozen=True)
class AppSettings:
    """`AppOptions`, with those that need it read and checked."""

    options: AppOptions = dataclasses.field(repr=False)
    effects: tuple[NamedEffect, ...] = ()
    stubs: dict[str, Any] = dataclasses.field(default_factory=dict)
    variables: dict[str, str] = dataclasses.field(default_factory=dict, repr=False)
    allowed: tuple[tuple[str, int | None], ...] = ()
    replies: tuple[Reply, ...] = ()
    config_file: Path | None = None


# A flag adds to these, so that naming one more effect cannot switch the others off.
_ADDED_TO = (
    *("effects", "stubs", "configurable", "variables", "pass_variables"),
    *("allow", "ignore", "extras", "expect", "accept", "permit"),
)
_SINGULAR = {
    "answer": "answers",
    "reject": "rejections",
    "old-answer": "old-answers",
    "old-reject": "old-rejections",
    "effect": "effects",
    "env": "envs",
    "store": "stores",
    "then": "then",
    "expect": "expect",
}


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
        written = _merged(written, AppOptions(**msgspec.structs.asdict((given.paths or written.paths)[path])))
    options = _merged(written, given)
    variables = {**project.variables, **{name: as_variable(text) for name, text in options.variables.items()}}
    for name in options.pass_variables:
        if name not in os.environ:
            raise InputError(f'The variable "{name}" is not set.\nExport it, or give --var {name}=VALUE.')
        variables[name] = os.environ[name]
    if bad := [name for name, text in variables.items() if not name or "=" in name or "\0" in name + text]:
        raise InputError(f'"{bad[0]}" cannot be an environment variable.')
    options = msgspec.structs.replace(
        options,
        setup=options.setup and _absolute(options.setup, "--setup", "function"),
        through=options.through and _absolute(options.through, "--through", "object"),
        expect=[_absolute(each, "--expect", "function") for each in options.expect],
    )
    return AppSettings(
        options=options,
        effects=_effects(options.effects),
        stubs={_stubbed(name): value for name, value in options.stubs.items()},
        variables=variables,
        allowed=tuple(map(parse_address, options.allow)),
        replies=tuple(read_replies(Path(options.replies).expanduser())) if options.replies else (),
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
        written["paths"] = {name: _spelled_out(each, path) for name, each in paths.items()}
    if "accept" in written:
        written["accept"] = _acceptances(written["accept"], path)
    # TOML's dates become the text that JSON would hold.
    return _anchored(convert(msgspec.to_builtins(written), AppOptions, str(path), read_text(path)), path)


def _spelled_out(table: Any, path: Path) -> dict[str, Any]:
    written: dict[str, Any] = {}
    for key, value in convert(table, dict[str, Any], str(path)).items():
        name = key.lower().replace("_", "-")
        if name in _SINGULAR:
            is_one = name.endswith(("answer", "reject")) or not isinstance(value, list)
            name, value = _SINGULAR[name], [value] if is_one else value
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
            (each.get("id"), each.get("reason")) if isinstance(each, dict) else (each, None)
            for each in entries
        ]
    for finding, reason in pairs:
        if not isinstance(finding, str) or not isinstance(reason, str) or not reason.strip():
            raise InputError(
                f"{path}: each accepted finding needs its id and a reason.\n"
                f'Write: accept = {{ {json.dumps(str(finding or "ID"))} = "why this is acceptable" }}'
            )
    return dict(pairs)


def _anchored(options: AppOptions, config: Path) -> AppOptions:
    """Files that a config file names are relative to it."""

    def value(written: Any) -> Any:
        if isinstance(written, str) and written.startswith("edit:@"):
            return f"edit:{json.dumps(value(written.removeprefix('edit:')))}"
        if isinstance(written, str) and written.startswith("@"):
            return read_json(f"@{config.parent / written[1:]}", str(config))
        return written

    def path(written: Any) -> Any:
        file = str(written).partition("#")[0].partition(":")[0]
        names_a_file = "://" not in str(written) and (
            file.endswith(".py") or os.path.exists(config.parent / file)
        )
        return os.path.join(config.parent, written) if written and names_a_file else written

    def of_a_path(written: _Options) -> _Options:
        return msgspec.structs.replace(
            written,
            input=value(written.input),
            then=list(map(value, written.then)),
            context=value(written.context),
            answers=list(map(value, written.answers)),
            rejections=list(map(value, written.rejections)),
            replies=written.replies and str(config.parent / written.replies),
            expect=list(map(path, written.expect)),
        )

    return msgspec.structs.replace(
        of_a_path(options),
        paths={name: of_a_path(each) for name, each in options.paths.items()},
        through=path(options.through),
        setup=path(options.setup),
        envs=[each if each in ("latest", "default") else path(each) for each in options.envs],
        stores=[path(each) if ":" in each else each for each in options.stores],
        db=path(options.db),
        serializer=path(options.serializer),
        old=path(options.old),
        old_env=path(options.old_env),
        old_answers=list(map(value, options.old_answers)),
        old_rejections=list(map(value, options.old_rejections)),
        store_db=path(options.store_db),
    )


def _merged(written: AppOptions, given: AppOptions) -> AppOptions:
    changes, blank = {}, AppOptions()
    for name in AppOptions.__struct_fields__:
        old, new = getattr(written, name), getattr(given, name)
        if name in _ADDED_TO:
            changes[name] = {**old, **new} if isinstance(old, Mapping) else [*old, *new]
        elif new != getattr(blank, name):
            changes[name] = new
    return msgspec.structs.replace(written, **changes)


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
