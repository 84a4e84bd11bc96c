"""What nodes return, and what the state makes of it."""

from __future__ import annotations

import contextlib
import copy
import functools
from collections.abc import Sequence
from numbers import Number
from typing import Any, NamedTuple

from langgraph.channels.binop import BinaryOperatorAggregate

from replayproof.plays.events import Doubled, Execution, Routed, Started
from replayproof.worker.apps.witness import Witness
from replayproof.worker.compat.resuming import Command


class _Update(NamedTuple):
    by: Execution
    value: Any
    is_echo: bool


class UpdateWatch:
    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._latest: dict[str, list[_Update]] = {}
        self._watches_reducers = False
        self.writers: dict[tuple[str, str], Execution] = {}
        """In this request, by subgraph and key: the last node to write it. The latest comes last."""

    def begin(self) -> None:
        self.writers.clear()
        self._latest.clear()
        if self._witness.request.inspects and not self._watches_reducers:
            self._watch_reducers()

    def returned(self, by: Execution, given: Any, outputs: Any) -> None:
        witness, graph = self._witness, by.node.rpartition("/")[0]
        for output in outputs if type(outputs) in (list, tuple) else [outputs]:
            if isinstance(output, Command) and getattr(output, "goto", None):
                targets = output.goto if isinstance(output.goto, list | tuple) else [output.goto]
                witness.see(Routed(by, [str(getattr(target, "node", target)) for target in targets]))
            update = _fields(output.update if isinstance(output, Command) else output)
            for key in update:
                self.writers.pop((graph, str(key)), None)
                self.writers[graph, str(key)] = by
            if update and witness.request.inspects:
                self._keep(by, _fields(given), update)

    def _keep(self, by: Execution, given: dict[Any, Any], update: dict[Any, Any]) -> None:
        """Until the step ends, and its reducers run."""
        events = self._witness.seen().events
        ran_a_graph = any(
            isinstance(event, Started) and event.parent == by.task and not event.is_sent for event in events
        )
        is_whole = len(given) > 1 and given.keys() <= update.keys()
        for key in update.keys() & given.keys():
            is_same_list = update[key] is given[key] and isinstance(given[key], list)
            self._latest.setdefault(key, []).append(
                _Update(by, update[key], is_whole or ran_a_graph or is_same_list)
            )

    def _watch_reducers(self) -> None:
        self._watches_reducers, update = True, BinaryOperatorAggregate.update

        @functools.wraps(update)
        def watched(channel: Any, values: Sequence[Any]) -> Any:
            before = None
            kept = self._latest.get(getattr(channel, "key", ""), []) if values else []
            own = [entry for entry in kept if any(entry.value is value for value in values)]
            if own and not _is_empty(channel):
                before = copy.copy(channel.get())  # A reducer may extend it in place.
            changed = update(channel, values)
            for entry in own:
                kept[:] = [other for other in kept if other is not entry]
                with contextlib.suppress(Exception):  # The app's values may refuse to be compared.
                    if _was_added_to_itself(before, entry.value, channel.get()):
                        self._saw_doubled(entry, channel, before)
            return changed

        BinaryOperatorAggregate.update = watched  # type: ignore[assignment,method-assign]

    def _saw_doubled(self, update: _Update, channel: Any, before: Any) -> None:
        witness, after = self._witness, channel.get()
        witness.see(
            Doubled(update.by, channel.key, witness.portable(before), witness.portable(after), update.is_echo)
        )
        if channel.key == witness.request.undoubles:
            channel.value = after - before if isinstance(after, Number) else after[len(before) :]


def _is_empty(channel: Any) -> bool:
    try:
        return not channel.get()
    except Exception:  # It was never written, or its value has no truth.
        return True


def _was_added_to_itself(before: Any, update: Any, after: Any) -> bool:
    if isinstance(before, list | tuple | str):
        return update[: len(before)] == before and len(after) >= 2 * len(before)
    if isinstance(before, bool | dict | set | None):
        return False
    return bool(abs(update) >= abs(before) and abs(after) >= abs(before + update) > abs(update))


def _fields(state: Any) -> dict[Any, Any]:
    if isinstance(state, dict):
        return state
    is_record = hasattr(type(state), "model_fields") or hasattr(type(state), "__dataclass_fields__")
    return dict(getattr(state, "__dict__", {})) if is_record else {}
