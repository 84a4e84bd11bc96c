"""The one process that is told where the user's database is. It never imports the app."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from replayproof.apps.database import Database
from replayproof.apps.database_reach import refuse_allowed_server
from replayproof.apps.settings import AppSettings
from replayproof.errors import HarnessError, InputError
from replayproof.runner.scrubbing import Scrubber
from replayproof.story import Lab
from replayproof.wire.audits import DatabaseAccess, Exported, FindServers
from replayproof.wire.records import Operation

_Read = TypeVar("_Read", bound=Exported)


class DatabaseReader:
    def __init__(self, lab: Lab, settings: AppSettings) -> None:
        # libpq takes from these what the URL leaves out, such as the password.
        variables = {name: text for name, text in settings.variables.items() if name.startswith("PG")}
        self._process = lab.bare_process("reader", variables)
        self._folder, self.settings = lab.dir, settings
        self.without_run = ""
        """As in `DatabaseAccess`."""
        self._opened: set[Database] = set()
        self._one_at_a_time = threading.Lock()

    def open(self, database: Database) -> None:
        """Refuses a database that cannot be read, or that --allow would let the app reach."""
        refuse_allowed_server(database, self.read(database, FindServers).servers, self.settings.allowed)
        self._opened.add(database)

    def read(self, database: Database, request: Callable[[DatabaseAccess], Operation[_Read]]) -> _Read:
        exported = self.attempt(database, request)
        if exported.unreadable:
            raise InputError(f"{database.flag}: {database.name} cannot be read: {_why(database, exported)}.")
        return exported

    def write(self, database: Database, request: Callable[[DatabaseAccess], Operation[_Read]]) -> _Read:
        exported = self.attempt(database, request)
        if exported.unreadable:
            raise HarnessError(
                f"{database.flag}: {database.name} cannot be written: {_why(database, exported)}."
            )
        return exported

    def attempt(self, database: Database, request: Callable[[DatabaseAccess], Operation[_Read]]) -> _Read:
        """Raises only if the machine is at fault."""
        with self._one_at_a_time:
            access = DatabaseAccess(database.address, str(self._folder), self.without_run)
            exported = self._process.request(request(access))
        # An address that has never answered is more likely mistyped.
        if exported.outage == "passing" or (exported.outage and database in self._opened):
            raise HarnessError(
                f"{database.flag}: {database.name} is out of service: {_why(database, exported)}.\n"
                "Nothing was judged. Try again when it is back."
            )
        return exported

    def file(self, name: str) -> Path:
        """For what it hands over."""
        return self._folder / name


def _why(database: Database, exported: Exported) -> str:
    why = exported.unreadable or ""
    for secret in database.secrets:
        why = why.replace(secret, "<secret>")
    return Scrubber({}, database.secrets).text(why)
