"""Keeps the database that is read out of the app's reach: no variable names it, and no --allow covers it."""

import contextlib
import ipaddress
import os
import re
import socket
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from replayproof.apps.database import Database
from replayproof.apps.launch import App
from replayproof.apps.loading import UnloadableApp
from replayproof.apps.project import read_env_file
from replayproof.apps.settings import AppSettings
from replayproof.apps.workarounds import with_settings
from replayproof.confinement.refusals import Refusal
from replayproof.errors import HarnessError, InputError
from replayproof.wire.audits import PRIVATE_DATABASE, Server

_THROWAWAY = "{postgres}"
# No server listens in a folder that cannot exist.
_NO_FOLDER = "/dev/null"
_NO_SOCKET = f"{_NO_FOLDER}/.s.PGSQL"
_URL = re.compile(r"(postgres(?:ql)?(?:\+\w+)?)://", re.IGNORECASE)
_KEYWORDS = re.compile(r"(?:^|\s)(?:dbname|hostaddr)\s*=|(?:^|\s)host\s*=.*\suser\s*=")
_THIS_MACHINE = "this machine"


def refuse_allowed_server(
    database: Database, servers: Sequence[Server], allowed: Iterable[tuple[str, int | None]]
) -> None:
    for host, port in allowed:
        if any(_covers(host, port, server) for server in servers):
            raise InputError(
                f"--allow {f'{host}:{port}' if port else host} would let the app write to the PostgreSQL "
                f"server of {database.flag}.\nLeave it out, or name another port. An app that needs a "
                f"database gets a throwaway one with --var 'NAME={_THROWAWAY}'."
            )


def kept_from(app: App, databases: Sequence[Database]) -> App:
    withheld = withheld_variables(app.settings, app.project.root, databases)
    return with_settings(app, variables=app.settings.variables | withheld)


def withheld_variables(settings: AppSettings, root: Path, databases: Sequence[Database]) -> dict[str, str]:
    """What the app gets in place of each variable that may lead to these, also one that is only in `.env`."""
    withheld = {}
    for name, text in {**read_env_file(root / ".env"), **settings.variables}.items():
        for database in databases if _THROWAWAY not in text else ():
            if database.is_file(text, root):
                scheme, is_url, _ = text.partition(":///")
                withheld[name] = f"{f'{scheme}:///' if is_url else ''}{{case}}/{PRIVATE_DATABASE}"
            elif not database.path and (text in database.secrets or _names_a_closed_server(text, settings)):
                url = _URL.match(text)
                withheld[name] = f"{url[1] if url else 'postgresql'}:///withheld?host={_NO_FOLDER}"
    return withheld


@contextlib.contextmanager
def explaining_withheld(app: App) -> Iterator[None]:
    """For an app that fails to load because it dials what it got in place of its database."""
    try:
        yield
    except UnloadableApp as error:
        names, failure = _withheld_in(app.settings.variables), error.failure
        said = f"{failure.refusal} {failure.text} {failure.trace}"
        if not names or not any(sign in said for sign in (_NO_SOCKET, "PoolTimeout")):
            raise
        raise HarnessError(
            f"{app.project.name} connects to PostgreSQL as it is imported, and the database that is read is "
            f"kept from it (it was in {', '.join(names)}).\n{_remedy(names)}"
        ) from None


def told(refusal: Refusal, variables: dict[str, str]) -> str:
    """What follows "was", with the option that helps."""
    if names := withheld_behind(refusal, variables):
        return f"refused the PostgreSQL database in {', '.join(names)}. {_remedy(names)}"
    return f"refused {refusal}. {refusal.remedy}"


def withheld_behind(refusal: Refusal, variables: dict[str, str]) -> list[str]:
    """The variables that led to an audited database, if that is what was refused."""
    return _withheld_in(variables) if refusal.target.startswith(_NO_SOCKET) else []


def _withheld_in(variables: dict[str, str]) -> list[str]:
    return [name for name, text in variables.items() if text.endswith(f"host={_NO_FOLDER}")]


def _remedy(names: list[str]) -> str:
    return f"Give it a throwaway one: --var '{names[0]}={_THROWAWAY}'."


def _names_a_closed_server(text: str, settings: AppSettings) -> bool:
    """One server has many names, so every address counts but those of the servers that --allow opens."""
    if not (_URL.match(text) or _KEYWORDS.search(text)):
        return False
    port = re.search(r"(?::|port\s*=\s*)(\d+)(?:[/?&\s]|$)", text.rpartition("@")[2])
    return not any(
        re.search(rf"[@/=\[]{re.escape(host)}(?:[\]:/?&\s]|$)", text, re.IGNORECASE)
        and allowed_port in (None, int(port[1]) if port else 5432)
        for host, allowed_port in settings.allowed
    )


def _covers(host: str, port: int | None, server: Server) -> bool:
    if host.startswith("/"):
        # A server has a socket of this name in each folder that its settings list.
        name = f".s.PGSQL.{server.port}"
        is_its_socket = Path(os.path.realpath(host)).name == name or os.path.exists(Path(host, name))
        return is_its_socket and _THIS_MACHINE in _machines(server.host)
    return port in (None, server.port) and bool(_machines(host) & _machines(server.host))


def _machines(host: str) -> set[str]:
    if host.startswith(("/", "@")):
        return {_THIS_MACHINE}
    found = {host.lower().rstrip(".")}
    with contextlib.suppress(OSError, UnicodeError):
        for entry in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM):
            address = ipaddress.ip_address(entry[4][0])
            address = getattr(address, "ipv4_mapped", None) or address
            found.add(_THIS_MACHINE if _is_own(address) else str(address))
    return found


def _is_own(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> bool:
    """Only this machine's own addresses can be bound. Nothing is sent."""
    if address.is_loopback or address.is_unspecified:
        return True
    try:
        with socket.socket(socket.AF_INET if address.version == 4 else socket.AF_INET6) as probe:
            probe.bind((str(address), 0))
    except OSError:
        return False
    return True
