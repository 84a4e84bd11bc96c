"""Stands for a mail provider's client."""


def send(subject: str) -> None:
    print(f"Sent: {subject}")
