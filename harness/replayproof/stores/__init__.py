"""The stores under test: their names and capabilities, and what a case needs to open one."""

from replayproof.stores.host import Lease, StoreHost
from replayproof.stores.names import DEFAULT_STORES, Store, parse_stores

__all__ = ["DEFAULT_STORES", "Lease", "Store", "StoreHost", "parse_stores"]
