"""The search's cheap host. It imports the app once, and forks for each play. Its saver is in memory."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from replayproof.apps.hosts.lab import LabHost
from replayproof.apps.hosts.snapshots import ImportedApp
from replayproof.apps.launch import App
from replayproof.apps.models.replies import ModelTurn
from replayproof.apps.workarounds import watching_tools
from replayproof.plays.copy_requests import BeginForking
from replayproof.plays.events import Call
from replayproof.plays.host import Request, Response
from replayproof.plays.plan import Order, Plan
from replayproof.processes import ProcessFailure
from replayproof.story import Lab
from replayproof.story.backstage import Backstage
from replayproof.wire.values import encode
from replayproof.wire.watching import BeginSearchPlay


class ForkHost(LabHost):
    """An app that cannot be forked, as one that starts a thread, is imported anew for each play."""

    abilities = frozenset({"edit", "fork", "order", "second thread"})
    saves_in_memory = True

    def __init__(self, lab: Lab, app: App, *, may_fork: bool) -> None:
        super().__init__(lab, watching_tools(app), covers=True)
        self.stubs: Mapping[str, Any] = {}
        """For the next play, beside the app's own."""
        self.tool_calls: list[Call] = []
        """Of the latest play. Its history has only those that are effects."""
        self._effects, self._may_fork = app.settings.effects, may_fork and not app.keeps_state_elsewhere
        self._imported: ImportedApp | None = None

    def begin(self, plan: Plan) -> None:
        if not (self._imported and self._imported.renew()):
            Backstage(self.lab).forgive()
            super().begin(plan)
            forks = self._may_fork and not self.process.request(BeginForking())
            self._imported = ImportedApp(self.lab, self.process) if forks else None
        Backstage(self.lab).forget_effects()
        self.lines, self.tools, self.refused, self.tool_calls = set(), set(), [], []
        self.app.rescript(self.lab, plan.replies or self.app.script, listens=True)
        self.process.request(BeginSearchPlay({name: encode(result) for name, result in self.stubs.items()}))

    def send(self, request: Request, order: Order) -> Response:
        try:
            response = super().send(request, order)
        except ProcessFailure:
            self._imported = None
            raise
        calls = [
            event for event in response.events if isinstance(event, Call) and event.effect.startswith("tool:")
        ]
        self.tool_calls += calls
        unnamed = {
            id(call) for call in calls if not any(effect.covers(call.effect) for effect in self._effects)
        }
        return dataclasses.replace(
            response, events=[event for event in response.events if id(event) not in unnamed]
        )

    def model_turns(self) -> list[ModelTurn]:
        return self.app.model_turns(self.lab)
