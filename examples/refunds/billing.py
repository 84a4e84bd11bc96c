"""Stands for a payment provider's client."""


def refund(order, idempotency_key=None):
    print(f"Refunded order {order}")
