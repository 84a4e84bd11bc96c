"""An app whose input, replies and answers are those of a stored thread."""

import dataclasses
import json

import msgspec

from replayproof.apps import loading
from replayproof.apps.database import locate_database
from replayproof.apps.database_reach import explaining_withheld, kept_from
from replayproof.apps.database_reader import DatabaseReader
from replayproof.apps.launch import App
from replayproof.apps.models.replies import with_stored_replies
from replayproof.apps.workarounds import with_settings
from replayproof.errors import InputError
from replayproof.processes import OperationFailed
from replayproof.runner.scrubbing import Scrubber
from replayproof.story import Lab
from replayproof.wire.audits import ExportThread
from replayproof.wire.models import ReadConversation


def from_thread(app: App, lab: Lab) -> App:
    """Fills in what the options leave out. Without the option `from-thread`, the app stays as it is.

    The lab needs a store, and for a PostgreSQL database an environment with LangGraph's saver for it.
    """
    given = app.settings.options
    if given.from_thread is None:
        return app
    if not given.db:
        raise InputError(
            "--from-thread needs the database.\nGive --db: a SQLite file or a postgresql:// URL."
        )
    database, thread = locate_database(given.db), json.dumps(given.from_thread, ensure_ascii=False)
    reader = DatabaseReader(lab, app.settings)
    reader.open(database)
    rows, thread_id = str(reader.file("thread")), given.from_thread
    if reader.read(database, lambda access: ExportThread(access, thread_id, rows)).absent:
        raise InputError(f"--from-thread {thread}: the database has no such thread, or cannot load its rows.")
    if not database.path:  # Of a SQLite file the app opens a private copy, as of any other.
        app = kept_from(app, [database])
    # The provider's client must be built without its key, although nothing asks it yet.
    decoder = dataclasses.replace(app, automatic_model=True)
    with explaining_withheld(app):
        loading.load(decoder, lab)
    with decoder.process(lab, "decoder") as process:
        try:
            stored = process.request(ReadConversation(rows))
        except OperationFailed as failure:
            cause = Scrubber({}, app.secrets()).text(failure.cause)
            raise InputError(f"--from-thread {thread}: {cause}.") from None
    lab.reset()
    if given.input is msgspec.UNSET:
        if not stored.inputs:
            raise InputError(
                f'--from-thread {thread}: its input was not kept, as with durability="exit".\n'
                "Give it with --input."
            )
        given = dataclasses.replace(given, input=stored.inputs[0], then=given.then or stored.inputs[1:])
    given = dataclasses.replace(given, answers=given.answers or stored.answers)
    return with_settings(
        app, options=given, replies=with_stored_replies(app.settings.replies, stored.replies)
    )
