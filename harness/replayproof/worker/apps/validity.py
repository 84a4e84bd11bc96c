"""Whether the state's schema takes back what the nodes have stored. LangGraph validates only on loading."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from replayproof.plays.events import Execution, Invalid
from replayproof.worker.apps.structure import graphs_in, state_of

Writers = Mapping[tuple[str, str], Execution]


def refused_on_loading(graph: Any, error: BaseException, writers: Writers) -> Iterator[Invalid]:
    """If that is why the request raised, in the graph or in any of its subgraphs."""
    if isinstance(error, ValidationError):
        for prefix, inner in graphs_in(graph):
            schemas = getattr(getattr(inner, "builder", None), "schemas", ())
            if any(getattr(schema, "__name__", None) == error.title for schema in schemas):
                yield from _blamed(error, prefix.removesuffix("/"), writers)


def refused_next_time(graph: Any, values: Any, writers: Writers) -> Iterator[Invalid]:
    schema = state_of(getattr(graph, "builder", None))
    is_validated = isinstance(schema, type) and (
        issubclass(schema, BaseModel) or hasattr(schema, "__pydantic_validator__")
    )
    if writers and is_validated and isinstance(values, dict):
        try:
            schema(**values)
        except ValidationError as error:
            yield from _blamed(error, "", writers)
        except Exception:  # A validator of the app's that breaks, which the next turn shows.
            return


def _blamed(error: ValidationError, subgraph: str, writers: Writers) -> Iterator[Invalid]:
    own = {key: by for (graph, key), by in writers.items() if graph == subgraph}
    for key in dict.fromkeys(str(problem["loc"][0]) if problem["loc"] else "" for problem in error.errors()):
        if by := own.get(key) if key else next(reversed(own.values()), None):
            yield Invalid(by, key)
