"""Each option of `check` and `audit`, declared once. Its flag and its key in the options file derive from it.

`--help` imports this module, so it imports little.
"""

# ruff: noqa: RUF009 (`_option` returns a field with a factory)
import dataclasses
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

Durability = Literal["sync", "async", "exit"]
Skippable = Literal["kills", "races", "failures", "streams", "turns", "edits", "forks", "delays", "search"]
ServerKind = Literal["ag-ui", "aegra", "aegra-redis", "langgraph-dev"]
Permit = Literal["secrets", "subprocesses", "tools", "unconfined"]


class Option(NamedTuple):
    """How an option is written. Its field's type says whether it is a switch, a choice, a count or a list."""

    usage: str = ""
    """The flag, and what follows it in the help. Empty if there is no flag, or all commands have it."""
    help: str = ""
    form: Literal["text", "id", "json", "answer", "file", "place", "function"] = "text"
    """A `place` is a file only if one is there. An `id`, `json` and an `answer` are the user's own data."""
    adds: bool = False
    """A flag adds to the file's value, so that naming one more effect cannot switch the others off."""
    key: str = ""
    """Its key in the file, if that is not the field's name."""
    singular: str = ""
    """Another key, which gives one item of the list."""
    per_path: bool = False
    """A named path may set it."""

    @property
    def flag(self) -> str:
        return self.usage.partition(" ")[0]


def _option(default: Callable[[], Any] | None, *usage_and_help: Any, **how: Any) -> Any:
    metadata = {"option": Option(*usage_and_help, **how)}
    return dataclasses.field(default_factory=default or (lambda: None), metadata=metadata)


def _unset() -> Any:
    """The default where null is a value."""
    import msgspec

    return msgspec.UNSET


@dataclasses.dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class SharedOptions:
    """What both commands need to load the app and to talk to it."""

    answers: list[Any] = _option(
        list,
        "--answer ANSWER",
        "What the human answers: JSON, @FILE, edit:JSON, leave or call:module.function.",
        form="answer",
        singular="answer",
        per_path=True,
    )
    rejections: list[Any] = _option(
        list,
        "--reject ANSWER",
        "How a reviewer says no, in any form that --answer takes.",
        form="answer",
        singular="reject",
        per_path=True,
    )
    then: list[Any] = _option(
        list,
        "--then JSON",
        "The input of a thread's next turn. Default: its own input again.",
        form="json",
        singular="then",
        per_path=True,
    )
    effects: list[str] = _option(
        list,
        "--effect E",
        "What must not happen twice: node:NAME, tool:NAME or call:module.function. "
        "Add :key=ARGUMENT if it takes an idempotency key, and :ungated if it needs no approval.",
        adds=True,
        singular="effect",
    )
    stubs: dict[str, Any] = _option(
        dict,
        "--stub E[=JSON]",
        "Do not run this tool: or call:, and return JSON (default null) in its place.",
        adds=True,
    )
    replies: str | list[Any] | None = _option(
        None, "--replies FILE", "Scripted replies that stand in for the chat model.", "file", per_path=True
    )
    setup: str | None = _option(
        None, "--setup FILE.py:FUNCTION", "Runs in each process before the app is imported.", "function"
    )
    context: Any = _option(_unset, "--context JSON", "The graph's runtime context.", "json", per_path=True)
    configurable: dict[str, Any] = _option(
        dict, "--configurable JSON", 'Entries for config["configurable"].', "json", adds=True
    )
    variables: dict[str, str | int | float | bool] = _option(
        dict,
        "--var NAME[=VALUE]",
        "An environment variable for the app; NAME alone passes on yours.",
        adds=True,
    )
    pass_variables: list[str] = _option(list, adds=True)
    allow: list[str] = _option(
        list,
        "--allow HOST[:PORT]",
        "Let the app connect there. All other connections are refused.",
        adds=True,
    )
    permit: list[Permit] = _option(
        list,
        "--permit",
        "What the app keeps although its tool calls or approvals are made up. "
        "With unconfined, it runs although the kernel cannot hold it.",
        adds=True,
    )
    ignore: list[str] = _option(
        list,
        "--ignore PATH",
        "A value that may differ between runs, such as 'state.messages.*.cost'.",
        adds=True,
    )
    accept: dict[str, str] = _option(
        dict, "--accept ID", "List this finding, but let it fail nothing.", adds=True
    )
    """Why each finding is accepted, by its id."""
    show_values: bool = _option(
        bool, "--show-values", "Put the values that differ in the output and receipts."
    )
    db: str | None = _option(
        None,
        "--db PATH_OR_URL",
        "The stored threads: a SQLite file or a postgresql:// URL. It is only read.",
        "place",
    )
    envs: list[str] = _option(list, form="place", singular="env")
    extras: list[str] = _option(list, adds=True, key="with")
    python: str | None = _option(None)


@dataclasses.dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class CheckOptions(SharedOptions):
    input: Any = _option(
        _unset,
        "--input JSON",
        "What starts a thread, inline or as @FILE. Default: made from its schema.",
        form="json",
        per_path=True,
    )
    from_thread: str | None = _option(
        None,
        "--from-thread ID",
        "Take the input, the model's replies and the answers from this thread of --db.",
        form="id",
    )
    expect: list[str] = _option(
        list,
        "--expect FILE.py:FUNCTION",
        "Your own assertion on each run.",
        form="function",
        adds=True,
        singular="expect",
        per_path=True,
    )
    through: str | None = _option(
        None,
        "--through FILE.py:OBJECT",
        "Your own start and resume functions, with their lock or guard.",
        form="function",
    )
    server_kind: ServerKind | None = _option(None, "--server", "Send each request through this real server.")
    server: dict[str, Any] = _option(dict, adds=True)
    """The routes of an ASGI app, or more about the `--server`."""
    durability: Durability | None = _option(None, "--durability", "As your app passes it to invoke.")
    pauses: int | None = _option(
        None, "--pauses N", "Stop after N pauses, if the graph never ends.", per_path=True
    )
    skip: list[Skippable] = _option(list, "--skip", "Leave these out.")
    search_plays: int | None = _option(
        None, "--search-plays N", "How many conversations the search may try. Default: 200."
    )
    show_source: bool = _option(
        bool, "--show-source", "Save the lines around each finding, and show them in the report."
    )
    stores: list[str] = _option(list, form="place", singular="store")
    paths: dict[str, dict[str, Any]] = _option(dict)
    """Named ways through the app, each with the options that it sets."""


@dataclasses.dataclass(frozen=True, kw_only=True, init=False, repr=False, eq=False)
class AuditOptions(SharedOptions):
    old: str | None = _option(None, "--old GRAPH", "The code that the threads were started under.", "place")
    old_env: str | None = _option(
        None, "--old-env ENV", "The old code's pins. Default: its own lock, or else the new code's.", "place"
    )
    old_answers: list[Any] = _option(
        list,
        "--old-answer ANSWER",
        "What the old code's callers send in place of each --answer.",
        form="answer",
        singular="old-answer",
    )
    old_rejections: list[Any] = _option(
        list,
        "--old-reject ANSWER",
        "What they send in place of each --reject.",
        "answer",
        singular="old-reject",
    )
    finished: bool = _option(
        bool, "--finished", "Also judge finished threads. A rehearsal sends them a next turn."
    )
    sample: int | None = _option(None, "--sample N", "Rehearse only so many threads of each kind.")
    threads: list[str] = _option(list, "--thread GLOB", "Only threads with such an id.")
    serializer: str | None = _option(
        None,
        "--serializer FILE.py:ATTR",
        "The saver's serializer, if GRAPH has no saver of its own.",
        "place",
    )
    store_db: str | None = _option(
        None,
        "--store-db PATH_OR_URL",
        "The database of the cross-thread store, if not --db. It is only read.",
        form="place",
    )


@dataclasses.dataclass(frozen=True, kw_only=True)
class AppOptions(CheckOptions, AuditOptions):
    """The options of both commands, since one file serves both. Each command ignores the other's."""


OPTIONS: dict[str, Option] = {
    field.name: field.metadata["option"] for field in dataclasses.fields(AppOptions)
}
