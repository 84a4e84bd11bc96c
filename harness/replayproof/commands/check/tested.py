"""What a verdict rests on: the questions that were answered, and those that no run came to."""

from collections.abc import Iterator, Sequence

from replayproof.commands.check.trial import AppTrial
from replayproof.model.check import Tested
from replayproof.report.wording import listed
from replayproof.wire.watching import QuestionSite

_MOST_NAMED = 3


def tested_in(trials: Sequence[AppTrial]) -> Tested:
    decided = {(trial.graph, *decision) for trial in trials for decision in trial.decided}
    rejected = sum(rejects for _, _, rejects in decided)
    return Tested(
        approved=len(decided) - rejected,
        rejected=rejected,
        unreached=[_named(site, paths[0]) for paths in _by_graph(trials) for site in _unreached(paths)],
        effects=sorted({effect for trial in trials for effect in trial.fired}),
    )


def unasked_graphs(trials: Sequence[AppTrial]) -> Iterator[str]:
    """For each graph that can ask and never did: what would make it."""
    for paths in _by_graph(trials):
        sites = _unreached(paths)
        if sites and not any(trial.asked for trial in paths):
            names = [_named(site, paths[0]) for site in sites[:_MOST_NAMED]]
            yield (
                f"Give {_missing_option(paths)} that reaches the question at {' or '.join(names)}. "
                f"The graph never asked a question, so no answer was tested. {_obstacle(sites[0], paths)}"
            ).rstrip()


def _by_graph(trials: Sequence[AppTrial]) -> list[list[AppTrial]]:
    graphs = dict.fromkeys(trial.graph for trial in trials)
    return [[trial for trial in trials if trial.graph == graph] for graph in graphs]


def _unreached(paths: Sequence[AppTrial]) -> list[QuestionSite]:
    sites = dict.fromkeys(site for trial in paths for site in trial.anatomy.questions)
    return [site for site in sites if not any(_has_reached(trial, site) for trial in paths)]


def _has_reached(trial: AppTrial, site: QuestionSite) -> bool:
    if site.is_breakpoint:
        return site.node in trial.started or (site.node, None) in trial.asked
    for node, line in trial.asked:
        # A @task, or a subgraph that a node builds as it runs, goes by a name that the graph does not list.
        is_there = node == site.node or node not in trial.anatomy.nodes
        is_there |= site.is_in_library_node and not trial.anatomy.nodes.get(node)
        if is_there and (line == site.line or None in (line, site.line)):
            return True
    return False


def _named(site: QuestionSite, trial: AppTrial) -> str:
    line = site.line or trial.anatomy.nodes.get(site.node)
    name = f"{trial.graph}: {site.node}" if trial.graph else site.node
    return f"{name} ({line})" if line else name


def _missing_option(paths: Sequence[AppTrial]) -> str:
    has_a_model = any(trial.guesses.model or trial.app.settings.replies for trial in paths)
    return "--replies or an --input" if has_a_model else "an --input"


def _obstacle(site: QuestionSite, paths: Sequence[AppTrial]) -> str:
    started = {"__start__", *(node for trial in paths for node in trial.started)}
    if site.node in started:
        return f"{site.node} ran, and did not come to it."
    anatomy = paths[0].anatomy
    parts = site.node.split("/")
    ahead = ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
    for node in ahead:  # Grows into all the nodes from which the question can be reached.
        edges = [*anatomy.branches, *anatomy.edges] if node not in started else []
        sources = [source for source, target in edges if target == node]
        if taken := [source for source in sources if source in started]:
            return f"The way there leads from {listed(taken)} to {node}, and no run took it."
        ahead += [source for source in sources if source not in ahead]
    return ""
