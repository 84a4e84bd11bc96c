"""The built-in stores. A new one is a module of `worker.stores`, and its entry in `BUILT_IN`.

That module has `open_storage(session, spec)` and, for `--cost`, `stored_bytes(session)`.
"""

from replayproof.stores.postgres import PostgresServer
from replayproof.stores.servers import SERVERS
from replayproof.stores.store import Store, StoreServer


def _store(
    name: str,
    module: str,
    capabilities: str,
    bytes_are: str,
    *packages: str,
    file: str | None = None,
    server: type[StoreServer] | None = None,
) -> Store:
    has = frozenset({"built-in", f"store:{name}", *capabilities.split()})
    return Store(name, module, has, bytes_are, packages, file, server)


def _sqlite(name: str, capabilities: str, file: str | None = "checkpoints.sqlite") -> Store:
    counted = "the pages that the database grew by"
    return _store(name, "sqlite", capabilities, counted, "langgraph-checkpoint-sqlite", file=file)


def _postgres(name: str, capabilities: str) -> Store:
    counted = "what the tables and their indexes grew by, after compression"
    packages = ("langgraph-checkpoint-postgres", "psycopg[binary]")
    return _store(name, "postgres", capabilities, counted, *packages, server=PostgresServer)


BUILT_IN = {
    store.name: store
    for store in (
        _store("memory", "memory", "sync", "the serialized values that the saver holds"),
        _sqlite("sqlite-memory", "sync", file=None),
        _sqlite("sqlite", "sync durable sqlite-file"),
        _sqlite("sqlite-async", "async durable sqlite-file"),
        _postgres("postgres", "sync durable postgres restartable"),
        _postgres("postgres-async", "async durable postgres restartable"),
    )
}
DEFAULT_STORES = ("memory", "sqlite-memory", "sqlite", "sqlite-async")
USERS_POSTGRES = _postgres("postgresql", "sync durable postgres")
"""What a postgresql:// URL stands for."""
STORE_CAPABILITIES = frozenset(
    name
    for store in (*BUILT_IN.values(), USERS_POSTGRES, *SERVERS.values())
    for name in store.capabilities or ()
)
