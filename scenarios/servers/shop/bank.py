def pay(cents: int, key: str) -> None:
    """The harness notes each call. A provider that honours keys would pay once for each key."""
