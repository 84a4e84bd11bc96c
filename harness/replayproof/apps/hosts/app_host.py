"""A host that runs the user's app in a case's lab, for one plan after another."""

from replayproof.apps.launch import App
from replayproof.confinement.refusals import Refusal
from replayproof.errors import InputError
from replayproof.plays.driver import play
from replayproof.plays.history import History, Unmet
from replayproof.plays.host import Expect, Host
from replayproof.plays.plan import Ability, Plan
from replayproof.story import Lab
from replayproof.story.backstage import Backstage


class AppHost(Host):
    """Beside a history, it tells what the play has touched. A host that cannot see that leaves it empty."""

    def __init__(self, lab: Lab, app: App, *, covers: bool = False, looks_inside: bool = False) -> None:
        """With `covers` it notes lines and tools, and with `looks_inside` the points in the saver's calls."""
        self.lab, self.app, self.covers, self.looks_inside = lab, app, covers, looks_inside
        self.abilities = self.abilities_with(app)
        self.lines: set[tuple[str, int]] = set()
        self.tools: set[str] = set()
        self.refused: list[Refusal] = []

    @classmethod
    def suits(cls, app: App) -> bool:
        return True

    @classmethod
    def abilities_with(cls, app: App) -> frozenset[Ability]:
        return cls.abilities

    def begin(self, plan: Plan) -> None:
        """Empties the lab for a new thread."""
        Backstage(self.lab).kill_all()
        self.lab.reset()
        self.lines, self.tools, self.refused = set(), set(), []

    def play(self, plan: Plan) -> History:
        self.begin(plan)
        return play(plan, self)

    def take_stock(self) -> None:
        """Brings `lines`, `tools` and `refused` up to date."""

    def unanswered(self) -> list[str]:
        """Why the model's stand-in had no reply, for each such request of this play."""
        return self.app.unanswered(self.lab)

    def unmet(self, expectations: Expect) -> list[Unmet]:
        raise InputError(f"--expect cannot be used with {type(self).__name__}.")
