"""From what follows `--store` to a Store."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from replayproof.errors import InputError, suggestion
from replayproof.stores.built_in import BUILT_IN, DEFAULT_STORES, USERS_POSTGRES
from replayproof.stores.servers import SERVERS
from replayproof.stores.store import Store


def parse_stores(texts: Sequence[str]) -> list[Store]:
    stores = list(dict.fromkeys(_parse(text) for text in texts or DEFAULT_STORES))
    names = [store.name for store in stores]
    if names.count(USERS_POSTGRES.name) > 1:
        raise InputError("A run takes one postgresql:// URL, because receipts name no server. Make two runs.")
    for name in names:
        if names.count(name) > 1:
            raise InputError(f'Two stores would both be called "{name}". Rename one file or factory.')
    return stores


def _parse(text: str) -> Store:
    if text in BUILT_IN:
        return BUILT_IN[text]
    if text in SERVERS:
        raise InputError(
            f'"{text}" is a server, which only scenarios that need one take as their store.\n'
            f"Run those with: replayproof run servers --store {text}. For your own app, see check --server."
        )
    if text.startswith(("postgresql://", "postgres://")):
        return replace(USERS_POSTGRES, url=text)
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
            f'There is no store "{text}".{suggestion(text, [*BUILT_IN, *SERVERS])} '
            f"Choose from {', '.join(BUILT_IN)}, or give a postgresql:// URL or file.py:factory."
        )
    path = Path(file).resolve()
    if not path.is_file():
        raise InputError(f"--store {text}: there is no file {file}.")
    counted = "what the files in the case's folder grew by; data on a server is not seen"
    return Store(f"{path.name}:{factory}", "factory", None, counted, factory_file=path, factory_name=factory)
