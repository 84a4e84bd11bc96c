"""From what follows `--store` to a Store."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qs, unquote

from replayproof.errors import InputError, suggestion

URL_STORE = "postgresql"


@dataclass(frozen=True)
class Store:
    name: str
    """As shown and saved: no password and no absolute path."""
    kind: str
    """The module of `worker.stores` that opens it."""
    capabilities: frozenset[str] | None
    """`None` for a factory, until a worker has imported it."""
    packages: tuple[str, ...] = ()
    factory_file: Path | None = None
    factory_name: str | None = None
    url: str | None = field(default=None, repr=False)

    @property
    def secrets(self) -> list[str]:
        """Text that must reach no receipt."""
        if self.url is None:
            return []
        # By hand, because urlsplit refuses some URLs that PostgreSQL takes, such as one with several hosts.
        account, _, address = self.url.partition("://")[2].rpartition("@")
        query = parse_qs(self.url.partition("?")[2])
        passwords = [account.partition(":")[2], *query.get("password", []), os.environ.get("PGPASSWORD", "")]
        servers = address.partition("/")[0].partition("?")[0].split(",")
        hosts = [*(unquote(server.rsplit(":", 1)[0]) for server in servers if server), *query.get("host", [])]
        # A host may be a plain word, so it is hidden only in the two forms in which the driver prints it.
        printed = [form for host in hosts for form in (f"host={host}", f'"{host}"')]
        return list(filter(None, [self.url, *passwords, *map(unquote, passwords), *printed]))


def _built_in(name: str, kind: str, capabilities: str, *packages: str) -> tuple[str, Store]:
    return name, Store(name, kind, frozenset({"built-in", f"store:{name}", *capabilities.split()}), packages)


_SQLITE = "langgraph-checkpoint-sqlite"
_POSTGRES = ("langgraph-checkpoint-postgres", "psycopg[binary]")
BUILT_IN = dict(
    [
        _built_in("memory", "memory", "sync"),
        _built_in("sqlite-memory", "sqlite", "sync", _SQLITE),
        _built_in("sqlite", "sqlite", "sync durable sqlite-file", _SQLITE),
        _built_in("sqlite-async", "sqlite", "async durable sqlite-file", _SQLITE),
        _built_in("postgres", "postgres", "sync durable postgres restartable", *_POSTGRES),
        _built_in("postgres-async", "postgres", "async durable postgres restartable", *_POSTGRES),
    ]
)
DEFAULT_STORES = ("memory", "sqlite-memory", "sqlite", "sqlite-async")


def parse_stores(texts: Sequence[str]) -> list[Store]:
    stores = list(dict.fromkeys(_parse(text) for text in texts or DEFAULT_STORES))
    names = [store.name for store in stores]
    if names.count(URL_STORE) > 1:
        raise InputError("A run takes one postgresql:// URL, because receipts name no server. Make two runs.")
    for name in names:
        if names.count(name) > 1:
            raise InputError(f'Two stores would both be called "{name}". Rename one file or factory.')
    return stores


def _parse(text: str) -> Store:
    if text in BUILT_IN:
        return BUILT_IN[text]
    if text.startswith(("postgresql://", "postgres://")):
        _, store = _built_in(URL_STORE, "postgres", "sync durable postgres", *_POSTGRES)
        return replace(store, url=text)
    if "://" in text or "password=" in text:  # Not repeated in the message: it may hold a password.
        raise InputError(
            "The only address that --store takes is a URL that starts with postgresql://. "
            "For another database, give file.py:factory."
        )
    file, _, factory = text.rpartition(":")
    if text.endswith(".py") or (file.endswith(".py") and not factory):
        raise InputError(f"--store {text}: name the factory too, as in {text.rstrip(':')}:factory.")
    if not file.endswith(".py"):
        raise InputError(
            f'There is no store "{text}".{suggestion(text, BUILT_IN)} '
            f"Choose from {', '.join(BUILT_IN)}, or give a postgresql:// URL or file.py:factory."
        )
    path = Path(file).resolve()
    if not path.is_file():
        raise InputError(f"--store {text}: there is no file {file}.")
    return Store(f"{path.name}:{factory}", "factory", None, factory_file=path, factory_name=factory)
