"""What follows `--db`. Only `database_reader` hands the address to a process."""

import dataclasses
import os
import re
import urllib.parse
from pathlib import Path

from replayproof.apps.project import existing_file
from replayproof.errors import InputError

_SQLITE_HEADER = b"SQLite format 3\0"
_HOST = r"(?:\[[^\]/@]+\]|[^\[\]:/@?,]*)(?::\d*)?"
# As libpq reads it, but with no "@" in the host or the database's name.
_AFTER_THE_SCHEME = re.compile(rf"(?:[^/@]*@)?+{_HOST}(?:,{_HOST})*(?:/[^?@]*)?(?:\?\w+=.*)?")


@dataclasses.dataclass(frozen=True)
class Database:
    name: str
    """As shown and saved: no password, host or folder."""
    address: str = dataclasses.field(repr=False)
    path: Path | None = dataclasses.field(default=None, repr=False)
    flag: str = "--db"

    @property
    def packages(self) -> dict[str, str]:
        """The requirements that reading it takes, by the name of the package that meets each."""
        if self.path:
            return {"langgraph-checkpoint-sqlite": "langgraph-checkpoint-sqlite"}
        return {
            "langgraph-checkpoint-postgres": "langgraph-checkpoint-postgres",
            "psycopg-binary": "psycopg[binary]",
        }

    @property
    def secrets(self) -> list[str]:
        if self.path:
            return []
        in_front = re.findall(r"^postgresql://[^:/@]*:([^/@]*)@", self.address)
        passwords = [*in_front, *re.findall(r"[?&]password=([^&]*)", self.address)]
        return list(filter(None, [self.address, *passwords, *map(urllib.parse.unquote, passwords)]))

    def is_file(self, value: str, folder: Path) -> bool:
        """Whether a variable's value names this SQLite file. A relative path starts at `folder`."""
        file = folder / _without_sqlite_scheme(value)
        return self.path is not None and os.path.isfile(file) and file.samefile(self.path)


def locate_database(given: str, flag: str = "--db") -> Database:
    given = given.strip()
    scheme, is_url, rest = given.partition("://")
    if is_url and scheme.lower().partition("+")[0] in ("postgres", "postgresql"):
        if not _AFTER_THE_SCHEME.fullmatch(rest):
            # Any part of it may be the password, and the server's client would quote it as a host or port.
            raise InputError(
                f"{flag}: the URL cannot be parsed. Percent-encode its password: / as %2F, @ as %40."
            )
        return Database("postgresql", f"postgresql://{rest}", flag=flag)
    if is_url and re.fullmatch(r"[\w+.-]+", scheme) and not scheme.lower().startswith("sqlite"):
        raise InputError(f"{flag}: only SQLite files and postgresql:// URLs are read, not {scheme}://.")
    has_login = re.search(":.*@", given) and not os.path.isfile(_without_sqlite_scheme(given))
    if has_login or re.search(r"(?i)(password|pwd|dbname)\s*=", given):
        raise InputError(f"{flag}: write PostgreSQL's address as a URL, postgresql://user@host/database.")
    path = existing_file(Path(_without_sqlite_scheme(given)).expanduser(), f"{flag}: ").resolve()
    try:
        with path.open("rb") as file:
            header = file.read(len(_SQLITE_HEADER))
    except OSError as error:
        raise InputError(f"{flag}: cannot read {given}: {error.strerror}.") from None
    if header != _SQLITE_HEADER:
        raise InputError(f"{flag}: {given} is {'not a SQLite database' if header else 'empty'}.")
    return Database(path.name, str(path), path, flag)


def _without_sqlite_scheme(text: str) -> str:
    return text.partition(":///")[2] if text.lower().startswith("sqlite") and ":///" in text else text
