"""A workflow that fills a basket through tasks, asks, and orders what is in it."""

from typing import Any

from langgraph.func import entrypoint, task
from langgraph.types import interrupt

from replayproof.worker import effect


@task
def put_in(basket: list[str], item: str) -> None:
    basket.append(item)


@task
def fetch(item: str) -> str:
    return item


def graph() -> Any:
    @entrypoint()
    def shop(wish: dict[str, Any]) -> None:
        basket: list[str] = []
        for item in wish["items"]:
            if wish["in_place"]:
                put_in(basket, item).result()
            else:
                basket.append(fetch(item).result())
        if interrupt(basket):
            effect("order", items=basket)

    return shop
