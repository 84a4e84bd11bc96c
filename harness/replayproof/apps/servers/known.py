"""The servers that load a graph from langgraph.json: what each needs, and how it is started on loopback."""

from typing import NamedTuple

# Its reaper takes up a run once the lease has lapsed, which by default takes 30 to 45 seconds.
_SHORT_LEASES = {
    "LEASE_DURATION_SECONDS": "3",
    "HEARTBEAT_INTERVAL_SECONDS": "1",
    "REAPER_INTERVAL_SECONDS": "1",
}
_AEGRA = {
    "DATABASE_URL": "{postgres}",
    "AEGRA_CONFIG": "{config}",
    "AUTH_TYPE": "noop",
    "CRON_ENABLED": "false",
    "LOG_LEVEL": "WARNING",
    "REDIS_BROKER_ENABLED": "false",
}


class KnownServer(NamedTuple):
    package: str
    command: str
    variables: dict[str, str]
    recovers_within: float
    """Seconds in which a new process takes up a run that a dead one has left. 0 if it never does."""
    has_replicas: bool
    """True if a request is run by the replica that took it, so that two can be made to race."""
    oldest_python: str


_UVICORN = "python -m uvicorn aegra_api.main:app --host 127.0.0.1 --port {port} --no-access-log"
KNOWN_SERVERS = {
    "aegra": KnownServer("aegra-api", _UVICORN, _AEGRA, 0, has_replicas=True, oldest_python="3.12"),
    "aegra-redis": KnownServer(
        "aegra-api",
        _UVICORN,
        _AEGRA | _SHORT_LEASES | {"REDIS_BROKER_ENABLED": "true", "REDIS_URL": "{redis}"},
        20,
        has_replicas=False,
        oldest_python="3.12",
    ),
    "langgraph-dev": KnownServer(
        "langgraph-cli[inmem]",
        # It would take our hooks for blocking calls of the app's.
        "langgraph dev --config {config} --host 127.0.0.1 --port {port} --no-browser --no-reload "
        "--n-jobs-per-worker 10 --allow-blocking",
        {"LANGGRAPH_CLI_NO_ANALYTICS": "1", "LANGGRAPH_NO_VERSION_CHECK": "1"},
        10,
        has_replicas=False,
        oldest_python="3.11",
    ),
}
