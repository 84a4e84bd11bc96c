"""The runner's cases for a check. Each gets a host and a player of its own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from replayproof.apps.hosts import host_for
from replayproof.apps.launch import App
from replayproof.commands.check.player import CannotJudge, Player
from replayproof.commands.check.trial import AppTrial
from replayproof.errors import InputError
from replayproof.judging.references import References
from replayproof.plays.plan import Plan
from replayproof.processes import ProcessFailure
from replayproof.runner import Case
from replayproof.stores import Store
from replayproof.story import Lab, Scenario
from replayproof.story.backstage import Backstage


def case_of(
    trial: AppTrial,
    name: str,
    about: str,
    play: Callable[[Player], object],
    *,
    covers: bool = True,
    looks_inside: bool = False,
    towards: str | None = None,
    **parameters: Any,
) -> Case:
    """With `towards`, the thread moves to that environment at the parameter `pause`."""

    def story(lab: Lab, **_: Any) -> None:
        host = host_for(trial.app)(lab, trial.app, covers=covers, looks_inside=looks_inside)
        player = Player(trial, case, host)
        Backstage(lab).hand_back(player.result)
        try:
            play(player)
        except (CannotJudge, ProcessFailure, InputError) as failure:
            if not trial.is_generated:
                raise
            player.result.bad_options = None
            player.give_up(f"{name} was left out. {failure}")

    environments = (trial.environment, towards) if towards else (trial.environment,)
    scenario = _scenario(trial.app, trial.hashes, name, about, story)
    switch_at = parameters["pause"] if towards else None
    case = Case(scenario, environments, trial.store, trial.names | parameters, switch_at)
    return case


def trying(plans: Sequence[Plan], references: References, *, essential: bool) -> Callable[[Player], object]:
    return lambda player: player.try_all(plans, references, essential=essential)


def verdict_case(
    app: App,
    environment: str,
    store: Store,
    hashes: Mapping[str, str],
    name: str,
    about: str,
    reasons: Sequence[str],
    **parameters: Any,
) -> Case:
    """A case that plays nothing. It is an error if there are reasons why the app cannot be judged."""

    def story(lab: Lab, **_: Any) -> None:
        if reasons:
            raise CannotJudge("\n".join(reasons))
        lab.check("what was named and never reached", [], [])

    return Case(_scenario(app, hashes, name, about, story), (environment,), store, parameters)


def _scenario(
    app: App, hashes: Mapping[str, str], name: str, about: str, story: Callable[..., None]
) -> Scenario:
    return Scenario(
        name=name,
        story=story,
        description=about,
        folder=app.subject.folder,
        topic="check",
        graph=app.subject.graph,
        needs=frozenset({"durable"}),
        settings=app.subject.settings,
        has_steps=False,
        hashes=hashes,
    )
