"""Which of a thread's subgraph checkpoints belong to which task."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from replayproof.worker.compat.planning import below


class Namespaces:
    def __init__(self, namespaces: list[str], load: Callable[[str], Any]) -> None:
        """`load` returns the latest checkpoint tuple of a namespace."""
        self._all, self._load = namespaces, load

    def children(self, saved: Any, task: Any) -> list[str]:
        """The namespaces of the subgraphs that this very task has called."""
        own = below(saved, f"{task.name}:{task.id}")
        lasting = _without_ids(own)  # A subgraph with `checkpointer=True` keeps one for all its calls.
        found = [
            each
            for each in self._all
            if each in (own, lasting) or each.startswith(f"{own}|") or _is_later_call(each, lasting)
        ]
        # What lies below one of them is that subgraph's business, except for the node's later calls.
        return [
            each
            for each in found
            if not any(each.startswith(f"{up}|") and not each[len(up) + 1].isdigit() for up in found)
            and (":" in each or self._is_child_of(each, saved))
        ]

    def _is_child_of(self, namespace: str, saved: Any) -> bool:
        parents = self._load(namespace).metadata.get("parents") or {}
        return saved.checkpoint["id"] in parents.values()

    def was_entered_under_another_id(self, saved: Any, task: Any, tasks: list[Any]) -> bool:
        prefix, planned = below(saved, f"{task.name}:"), {each.id for each in tasks}
        ids = (each.removeprefix(prefix) for each in self._all if each.startswith(prefix))
        return any(
            self._is_child_of(prefix + each, saved) for each in ids if "|" not in each and each not in planned
        )


def _without_ids(namespace: str) -> str:
    return "|".join(part.partition(":")[0] for part in namespace.split("|") if not part.isdigit())


def _is_later_call(namespace: str, first: str) -> bool:
    return namespace.startswith(f"{first}|") and namespace[len(first) + 1 :].isdigit()
