"""A manifest: the index of a saved run, with the hash of each file that is evidence."""

from typing import Any

from msgspec import Struct

from replayproof.model.verdicts import Verdict

MANIFEST_SCHEMA = "replayproof/manifest/1"


class ReceiptEntry(Struct, frozen=True):
    case: str
    scenario: str
    store: str
    environments: list[str]
    parameters: dict[str, Any]
    verdict: Verdict
    file: str
    sha256: str
    digest: str


class EnvironmentRecord(Struct, frozen=True):
    name: str
    lock: str
    """The lock's file, relative to the run."""
    requirements_sha256: str | None
    pins: dict[str, str]
    python: str
    python_note: str | None = None
    """Set if the lock was published on another Python than the one used."""
    installed: dict[str, str] = {}
    lacks: list[str] = []
    """Capabilities that this release does not have."""
    error: str | None = None
    """Why nothing could run in it."""


class StoreRecord(Struct, frozen=True):
    name: str
    capabilities: list[str]
    factory: str | None = None
    """`file.py:function` of a user's saver."""


class Spread(Struct, frozen=True):
    median: float
    low: float
    high: float
    samples: int


class Growth(Struct, frozen=True):
    """What one thread has cost after `steps` steps."""

    steps: int
    saver_calls: dict[str, int]
    stored_bytes: int | None
    """`None` if the store's size cannot be read."""


class StoreCost(Struct, frozen=True):
    environment: str
    store: str
    growth: list[Growth] = []
    pause_ms: Spread | None = None
    resume_ms: Spread | None = None
    note: str | None = None
    """How bytes were counted, or why something was not measured."""


class Shard(Struct, frozen=True):
    index: int
    total: int


class Manifest(Struct, frozen=True, kw_only=True):
    schema: str
    kind: str
    """The command that wrote it: `run`, `compare`, `bisect`, `check`, `audit`, `migrate` or `explore`."""
    digest: str
    counts: dict[Verdict, int]
    partial: bool
    """True if it stopped before all `planned` cases had a receipt."""
    planned: int
    plan: str
    """A hash of the whole list of cases and their sources, which shards and resumed runs must share.
    For a migration it is a random id, which each checkpoint that it appends has too."""
    shard: Shard | None = None
    selectors: list[str] = []
    harness: str
    started: str
    seconds: float
    environments: list[EnvironmentRecord]
    stores: list[StoreRecord]
    not_tested: list[str] = []
    """Limits of this run, in sentences, beyond those that hold for every run."""
    cost: list[StoreCost] = []
    seals: int = 1
    """From 2 on, a whole run has its reports, and each one's seal covers its name and this manifest.
    Before, a seal covers only its text and the run's digest, and reports may be missing."""
    files: dict[str, str]
    """SHA-256 by path of the locks, sources and any other evidence beside the receipts."""
    receipts: list[ReceiptEntry]
