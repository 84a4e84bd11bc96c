"""The ways to lead an app's model requests to the stand-in's server. Each is a module with `install`."""

from __future__ import annotations

from replayproof.wire.models import StandInForModels
from replayproof.worker.apps.models import chat_models, http_clients, vocabularies
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session

WAYS = (http_clients.install, chat_models.install, vocabularies.install)


@serves(StandInForModels)
def stand_in(session: Session, request: StandInForModels) -> None:
    for install in WAYS:
        install(request)
