"""Stands for a mail provider's client."""


def send(subject: str, idempotency_key: str | None = None) -> None:
    print(f"Sent: {subject}")
