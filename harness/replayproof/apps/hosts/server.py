"""The host that sends each request to the app's real server, which keeps its own saver."""

from replayproof.apps.hosts.app_host import AppHost
from replayproof.apps.hosts.lab import LabHost
from replayproof.apps.launch import App
from replayproof.plays.history import History
from replayproof.plays.plan import Ability, Plan


class ServerHost(LabHost):
    uses_a_known_server = True

    @classmethod
    def suits(cls, app: App) -> bool:
        return app.server is not None

    @classmethod
    def abilities_with(cls, app: App) -> frozenset[Ability]:
        assert app.server
        known, abilities = app.server.known, set[Ability]()
        abilities.update(
            ("restart", "crash", "kill", "stop", "failure", "lasting failure", "drop", "second thread")
        )
        if not known or known.has_replicas:
            abilities.add("race")
        if app.server.orders_its_saves:  # Elsewhere a clock that jumps would also end leases and sessions.
            abilities.update(("order", "delay"))
        return frozenset(abilities)

    def play(self, plan: Plan) -> History:
        """A known server's database is not in the case's folder, so no plan can start from a copy."""
        assert self.app.server
        return AppHost.play(self, plan) if self.app.server.known else super().play(plan)
