"""The servers that `--store` takes. A scenario that needs `server` runs on each, as others do on a store."""

from replayproof.stores.store import Store

SERVER = "server"
_SQLITE_SERVICE = ("fastapi", "uvicorn", "langgraph-checkpoint-sqlite")


def _server(name: str, capabilities: str, *packages: str) -> Store:
    # A server keeps its own saver, so the one that its worker opens is the cheapest, and stays empty.
    has = frozenset({SERVER, f"store:{name}", *capabilities.split()})
    return Store(name, "memory", has, "not counted", packages)


SERVERS = {
    server.name: server
    for server in (
        _server("langgraph-dev", "", "langgraph-cli[inmem]"),
        _server("aegra", "replicas", "aegra-api"),
        _server("aegra-redis", "", "aegra-api"),
        _server("fastapi", "replicas", *_SQLITE_SERVICE),
        _server("ag-ui", "replicas", "ag-ui-langgraph", *_SQLITE_SERVICE),
    )
}
DEFAULT_SERVERS = ("fastapi", "ag-ui")
"""Those that need neither PostgreSQL nor a later Python."""
