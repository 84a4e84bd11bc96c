"""The stores under test: their names and capabilities, and what a case needs to open one."""

from replayproof.stores.built_in import BUILT_IN, DEFAULT_STORES, STORE_CAPABILITIES
from replayproof.stores.host import StoreHost
from replayproof.stores.names import parse_stores
from replayproof.stores.servers import DEFAULT_SERVERS, SERVER, SERVERS
from replayproof.stores.store import Lease, Store

__all__ = [
    "BUILT_IN",
    "DEFAULT_SERVERS",
    "DEFAULT_STORES",
    "SERVER",
    "SERVERS",
    "STORE_CAPABILITIES",
    "Lease",
    "Store",
    "StoreHost",
    "parse_stores",
]
