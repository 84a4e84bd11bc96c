"""A workflow that asks about each payee in turn, and pays those that are approved."""

from typing import Any

from langgraph.func import entrypoint, task
from langgraph.types import interrupt

from replayproof.worker import effect


@task
def pay(payee: str) -> None:
    effect("pay", payee=payee)


def graph() -> Any:
    @entrypoint()
    def payroll(payees: list[str]) -> None:
        for payee in payees:
            if interrupt(payee):
                pay(payee).result()

    return payroll
