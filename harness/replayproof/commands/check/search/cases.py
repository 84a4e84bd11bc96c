"""The search as a case, and the cases that confirm what it suspects."""

import contextlib
import dataclasses
import functools
from collections.abc import Iterator, Sequence

from replayproof.apps.hosts.forks import ForkHost
from replayproof.apps.search.variants import Variant
from replayproof.commands.check.cases import case_of
from replayproof.commands.check.player import Player
from replayproof.commands.check.reach import Reach
from replayproof.commands.check.search.experiments import ABOUT
from replayproof.commands.check.search.exploring import ConversationSearch
from replayproof.commands.check.search.generated import for_the_search
from replayproof.commands.check.search.playing import PlayDied, VariantPlayer
from replayproof.commands.check.trial import AppTrial, Baseline, Experiment, Limits, SearchResult
from replayproof.model.verdicts import Judgement, Verdict
from replayproof.processes import ProcessFailure
from replayproof.report.wording import counted, listed
from replayproof.runner import Case
from replayproof.story.backstage import Backstage

_PLAYS, _MOST_WAYS = 200, 6
_ABOUT = (
    "Other inputs, replies, answers and threads are tried in forks of one process, with a saver in memory."
)


def obstacle_to_the_search(trial: AppTrial) -> str | None:
    """What we generate must reach nothing that is real."""
    if trial.app.settings.allowed:
        return "--allow lets calls out"
    if trial.app.kernel.missing:
        return "the app is not confined"
    if not trial.baseline.is_sound or trial.control.end.raised:
        return "it has no sound run to start from"
    return None


def search_case(trial: AppTrial, declared: Sequence[AppTrial], *, may_fork: bool) -> Case:
    def search(player: Player) -> None:
        lab, usual = player.host.lab, None
        host = ForkHost(lab, for_the_search(trial), may_fork=may_fork)
        variants = VariantPlayer(trial, host, trial.options.search_plays or _PLAYS)
        with contextlib.suppress(PlayDied):
            usual = variants.approving(Variant())
        ran, want = (
            sorted(usual.approved.nodes) if usual and usual.ends_well else None,
            sorted(trial.control.nodes),
        )
        verdict: Verdict = "holds" if ran == want else "not-applicable"
        Backstage(lab).record(Judgement("the usual run takes its usual nodes", ran, want, verdict))
        if usual and ran == want:
            searching = ConversationSearch(trial, declared, variants)
            searching.explore(usual)
            player.result.search = _result(searching, variants, player.limits)
        else:
            why = "the app runs otherwise in strict mode, where --permit secrets may help"
            player.result.search = SearchResult(obstacle=why)
        Backstage(lab).kill_all()

    return case_of(trial, "other_conversations_are_searched", _ABOUT, search)


def confirming_cases(suspects: Sequence[Experiment], trials: Sequence[AppTrial]) -> Iterator[Case]:
    """A suspect of a path that real processes could not play is left out with it."""
    by_key = {trial.key: trial for trial in trials if trial.baseline.is_sound}
    for number, experiment in enumerate(suspects, 1):
        if real := by_key.get(experiment.trial.key):
            baseline = dataclasses.replace(real.baseline, rules=experiment.rules)
            trial = dataclasses.replace(experiment.trial, baseline=baseline)
            play = functools.partial(_confirm, experiment)
            yield case_of(trial, experiment.name, ABOUT[experiment.name], play, number=number)


def _confirm(experiment: Experiment, player: Player) -> None:
    try:
        usual = player.trial.baseline.references
        references = experiment.held_against(usual, player.uncounted, confirms=True)
        player.judge(experiment.plan, player.play(experiment.plan), references, is_new=False)
    except ProcessFailure as failure:
        player.give_up(f"What the search suspected in {experiment.name} could not be played: {failure}")


def _result(search: ConversationSearch, variants: VariantPlayer, limits: Limits) -> SearchResult:
    if search.left_out:
        why = (
            f"{variants.deaths} plays hung or died"
            if variants.plays < variants.budget
            else "--search-plays gives it more"
        )
        left = counted(search.left_out, "variant")
        limits.note(f"The search ended after {counted(variants.plays, 'play')} and left out {left}: {why}.")
    elif variants.deaths:
        limits.note(f"In the search, {counted(variants.deaths, 'play')} hung or died, and went unjudged.")
    ways = sorted(search.ways, key=lambda way: (not way.has_a_fault, not way.has_a_new_place))
    by_name = {way.trial.path: way.trial for way in reversed(ways)}
    trials = [way.trial for way in ways if by_name[way.trial.path] is way.trial]
    if left_out := [", ".join(trial.baseline.rules.changes) for trial in trials[_MOST_WAYS:]]:
        limits.note(f"The search found more ways than real processes play. Left out: {listed(left_out)}.")
    afresh = [
        dataclasses.replace(trial, baseline=Baseline(trial.baseline.rules), reach=Reach())
        for trial in trials[:_MOST_WAYS]
    ]
    return SearchResult(variants.plays, afresh, search.suspects, search.reach)
