"""The `@scenario` decorator. It registers nothing: a loader finds what a file defines."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from replayproof.errors import InputError
from replayproof.wire.messages import STRICT_MSGPACK

Story = Callable[..., None]


@dataclass(frozen=True)
class Subject:
    """What the processes of a lab load, and with which settings."""

    folder: Path
    graph: str | None = None
    needs: frozenset[str] = frozenset()
    settings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Scenario:
    name: str
    story: Story
    description: str
    folder: Path
    """What the names of graphs, scripts and files are relative to."""
    topic: str
    file: Path | None = None
    """The story's file; `None` for a scenario made in code, which cannot be rerun from a receipt."""
    graph: str | None = None
    needs: frozenset[str] = frozenset()
    tags: tuple[str, ...] = ()
    parameters: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    settings: Mapping[str, str] = field(default_factory=dict)
    packages: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    headline: str | None = None
    optional: bool = False
    control: bool = False
    has_steps: bool = True
    """A story's steps need a release with `interrupt()`. A check's requests do not."""
    hashes: Mapping[str, str] | None = None
    """Recorded in place of sources that must not be copied, such as a user's project."""

    @property
    def subject(self) -> Subject:
        return Subject(self.folder, self.graph, self.needs, self.settings)


def scenario(
    graph: str | None = None,
    *,
    needs: Iterable[str] = (),
    tags: Iterable[str] = (),
    parameters: Mapping[str, Sequence[Any]] | None = None,
    strict_msgpack: bool = False,
    settings: Mapping[str, str] | None = None,
    packages: Iterable[str] = (),
    files: Iterable[str] = (),
    headline: str | None = None,
    optional: bool = False,
    control: bool = False,
) -> Callable[[Story], Scenario]:
    """Make a function of a `Lab` a scenario, named after it and described by its docstring.

    graph       `file.py:attr`, relative to the story. Without one it runs scripts, once per environment.
    needs       Capabilities of the store or the release, without which it is not applicable.
    tags        Words to select it by.
    parameters  One case for each combination; the story takes them as keyword arguments.
    settings    Variables for its processes. They are recorded, so put no secret here.
    strict_msgpack  Sets LANGGRAPH_STRICT_MSGPACK for its processes.
    packages    Requirements to add on top of the lock.
    files       Data files that a rerun needs. Graphs, scripts and the modules beside them are found.
    headline    The question on the report's first screen that it helps to answer.
    optional    Left out of the default run: select it by name, topic or tag.
    control     Its hazards are LangGraph's, in some releases only. On a saver that is not built in, one that
                InMemorySaver does not show too is violated. The story must fit every store: see `Lab.step`.
    """
    if graph is not None and (not isinstance(graph, str) or ":" not in graph):
        raise InputError('Write @scenario("graph_file.py:graph"), or @scenario() for plain scripts.')
    for name, values in (parameters or {}).items():
        if isinstance(values, str) or not values:
            raise InputError(f'The parameter "{name}" needs a list of one or more values.')
    chosen = {STRICT_MSGPACK: "true"} if strict_msgpack else {}

    def define(story: Story) -> Scenario:
        if inspect.iscoroutinefunction(story) or inspect.isgeneratorfunction(story):
            raise InputError(f"{story.__name__} must be a plain function; async stores are driven for it.")
        file = Path(inspect.unwrap(story).__code__.co_filename).resolve()
        return Scenario(
            name=story.__name__,
            story=story,
            description=inspect.cleandoc(story.__doc__ or ""),
            folder=file.parent,
            topic=file.parent.name,
            file=file,
            graph=graph,
            needs=frozenset(_names(needs)),
            tags=_names(tags),
            parameters=dict(parameters or {}),
            settings={**chosen, **(settings or {})},
            packages=_names(packages),
            files=_names(files),
            headline=headline,
            optional=optional,
            control=control,
        )

    return define


def _names(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(sorted(names))
