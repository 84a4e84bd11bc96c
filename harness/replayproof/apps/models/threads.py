"""An app whose input, replies and answers are those of a stored thread."""

import dataclasses
import json
import os

import msgspec

from replayproof.apps.launch import App
from replayproof.apps.models.replies import Reply
from replayproof.errors import InputError
from replayproof.processes import OperationFailed
from replayproof.runner.scrubbing import Scrubber
from replayproof.story import Lab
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
    address = given.db if "://" in given.db else os.path.abspath(os.path.expanduser(given.db))
    if "://" not in address and not os.path.isfile(address):
        raise InputError(f'--db: there is no file "{given.db}".')
    thread = json.dumps(given.from_thread, ensure_ascii=False)
    # The provider's client must be built without its key, although nothing asks it yet.
    reader = dataclasses.replace(app, reads_database=True, automatic_model=True)
    with reader.process(lab, "reader") as process:
        try:
            stored = process.request(ReadConversation(address, given.from_thread))
        except OperationFailed as failure:
            cause = Scrubber({}, [*app.secrets(), address]).text(failure.cause)
            raise InputError(f"--from-thread {thread}: {cause}.") from None
    lab.reset()
    if given.input is msgspec.UNSET:
        if not stored.inputs:
            raise InputError(
                f'--from-thread {thread}: its input was not kept, as with durability="exit".\n'
                "Give it with --input."
            )
        given = msgspec.structs.replace(given, input=stored.inputs[0], then=given.then or stored.inputs[1:])
    given = msgspec.structs.replace(given, answers=given.answers or stored.answers)
    # Structured output is seldom stored as a message, so the user's replies must be able to supply it.
    own = app.settings.replies
    structured = [reply for reply in own if reply.structured is not None]
    replies = (*structured, *msgspec.convert(stored.replies, list[Reply]), *own)
    return dataclasses.replace(
        app, settings=dataclasses.replace(app.settings, options=given, replies=replies)
    )
