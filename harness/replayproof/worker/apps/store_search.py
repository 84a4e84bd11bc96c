"""The order of a search in the cross-thread store. `InMemoryStore` alone gives the oldest items first."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any

from langgraph.store.base import SearchOp

Batch = Callable[[Iterable[Any]], list[Any]]


def newest_first(batch: Batch, recency: Callable[[Any], Any] = lambda item: item.updated_at) -> Batch:
    """An `InMemoryStore`'s `batch`, searching as `SqliteStore` and `PostgresStore` do."""

    def unpaged(operation: Any) -> Any:
        is_search = isinstance(operation, SearchOp)
        return operation._replace(limit=sys.maxsize, offset=0) if is_search else operation

    def paged(operation: Any, result: Any) -> Any:
        if not isinstance(operation, SearchOp):
            return result
        return sorted(result, key=recency, reverse=True)[operation.offset :][: operation.limit]

    def ordered(operations: Iterable[Any]) -> list[Any]:
        operations = list(operations)
        return list(map(paged, operations, batch(list(map(unpaged, operations)))))

    return ordered
