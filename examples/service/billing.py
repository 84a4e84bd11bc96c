"""Stands for a payment provider's client."""


def refund(order: int, idempotency_key: str | None = None) -> None:
    print(f"Refunded order {order}, with the key {idempotency_key}")
