"""What a verdict rests on, and what of the app no run came to."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from replayproof.commands.check.reach import Reach
from replayproof.commands.check.trial import AppTrial, SearchResult
from replayproof.errors import suggestion
from replayproof.model.check import Coverage, Tested
from replayproof.report.wording import listed
from replayproof.wire.watching import QuestionSite

_MOST_NAMED = 3


def not_covered(
    trials: Sequence[AppTrial], limits: list[str], searches: Mapping[object, SearchResult]
) -> Coverage:
    """`searches` are by the key of their trial."""
    trials = [
        dataclasses.replace(
            trial, reach=Reach.pooled([trial.reach, searches.get(trial.key, SearchResult()).reach])
        )
        for trial in trials
    ]
    nodes: dict[str, bool] = {}
    edges: dict[str, bool] = {}
    for paths, reach in _by_graph(trials):
        for trial in paths:
            nodes |= {_label(trial, node): node in reach.nodes for node in trial.anatomy.nodes}
            edges |= {
                _label(trial, f"{source} -> {target}"): (source, target) in reach.edges
                for source, target in trial.anatomy.branches
                if source in reach.nodes or source == "__start__"  # The others go without saying.
            }
    reach = pooled(trials)
    statements = {file: numbers for trial in trials for file, numbers in trial.anatomy.lines.items()}
    lines = {
        file: [number for number in numbers if (file, number) not in reach.lines]
        for file, numbers in sorted(statements.items())
    }
    return Coverage(
        nodes=[node for node, is_reached in nodes.items() if not is_reached],
        edges=[edge for edge, is_taken in edges.items() if not is_taken],
        tools=sorted({tool for trial in trials for tool in trial.loaded.tools if tool not in reach.tools}),
        lines={file: numbers for file, numbers in lines.items() if numbers},
        total_nodes=len(nodes),
        total_lines=sum(map(len, statements.values())),
        limits=limits,
    )


def tested_in(trials: Sequence[AppTrial], searches: Sequence[SearchResult]) -> Tested:
    graphs = _by_graph(trials)
    decisions = [rejects for _, reach in graphs for _, rejects in reach.decided]
    return Tested(
        approved=decisions.count(False),
        rejected=decisions.count(True),
        unreached=[_named(site, paths[0]) for paths, _ in graphs for site in _unreached(paths)],
        effects=sorted({effect for effect, _, _ in pooled(trials).calls}),
        search_plays=sum(search.plays for search in searches),
        search_obstacle=next(filter(None, (search.obstacle for search in searches)), None),
    )


def blind_spots(trials: Sequence[AppTrial]) -> Iterator[str]:
    """Why a clean result would mean nothing: no question was asked, or a named effect never succeeded."""
    # A question that only the search has come to counts once it has been rejected too.
    trials = [trial for trial in trials if not (trial.is_generated and _lacks_a_rejection(trial))]
    first, reach = trials[0], pooled(trials)
    if unasked := list(_unasked_graphs(trials)):
        yield from unasked
    elif not reach.asked and (first.options.answers or first.options.rejections):
        yield "The graph never asked a question, so no answer was tested. Give an --input that reaches one."
    refused = [refusal for trial in trials for refusal in trial.baseline.refused]
    known = [
        *(f"tool:{tool}" for tool in first.loaded.tools),
        *(f"node:{node}" for node in first.anatomy.nodes),
    ]
    for effect in first.app.settings.effects if first.options.effects else ():
        calls = [call for call in reach.calls if effect.covers(call[0])]
        if not calls:
            hint = suggestion(effect.name, known) if effect.name not in known else ""
            yield (
                f"{effect.name} never fired, so nothing was learned about it.{hint} Give an --input and "
                "--answer that reach it."
            )
        elif all(raised for _, raised, _ in calls):
            name, raised, _ = min(calls)
            why = f" after it was refused {refused[0]}" if refused else ""
            yield f"{name} raised {raised}{why}, and never succeeded. Give it a --stub."
        elif effect.key and not all(has_key for _, _, has_key in calls):
            yield f'{effect.name} fired with nothing in its idempotency key "{effect.key}". Check that name.'


def _lacks_a_rejection(trial: AppTrial) -> bool:
    return not trial.baseline.is_sound or (
        bool(trial.control.deliveries) and not trial.baseline.references.rejected
    )


def pooled(trials: Sequence[AppTrial]) -> Reach:
    return Reach.pooled([trial.reach for trial in trials])


def _by_graph(trials: Sequence[AppTrial]) -> list[tuple[list[AppTrial], Reach]]:
    graphs = dict.fromkeys(trial.graph for trial in trials)
    groups = ([trial for trial in trials if trial.graph == graph] for graph in graphs)
    return [(paths, pooled(paths)) for paths in groups]


def _unasked_graphs(trials: Sequence[AppTrial]) -> Iterator[str]:
    """For each graph that can ask and never did: what would make it."""
    for paths, reach in _by_graph(trials):
        if (sites := _unreached(paths)) and not reach.asked:
            names = " or ".join(_named(site, paths[0]) for site in sites[:_MOST_NAMED])
            has_a_model = any(trial.guesses.model or trial.app.settings.replies for trial in paths)
            option = "--replies or an --input" if has_a_model else "an --input"
            yield (
                f"Give {option} that reaches the question at {names}. The graph never asked a question, "
                f"so no answer was tested.{_obstacle(sites[0], paths[0], reach)}"
            )


def _unreached(paths: Sequence[AppTrial]) -> list[QuestionSite]:
    sites = dict.fromkeys(site for trial in paths for site in trial.anatomy.questions)
    return [site for site in sites if not any(_has_reached(trial, site) for trial in paths)]


def _has_reached(trial: AppTrial, site: QuestionSite) -> bool:
    if site.is_breakpoint:
        return site.node in trial.reach.nodes or (site.node, None) in trial.reach.asked
    for node, line in trial.reach.asked:
        # A @task, or a subgraph that a node builds as it runs, goes by a name that the graph does not list.
        is_there = node == site.node or node not in trial.anatomy.nodes
        is_there |= site.is_in_library_node and not trial.anatomy.nodes.get(node)
        if is_there and (line == site.line or None in (line, site.line)):
            return True
    return False


def _label(trial: AppTrial, name: str) -> str:
    """In a check of several graphs, a name starts with its graph's."""
    return f"{trial.graph}: {name}" if trial.graph else name


def _named(site: QuestionSite, trial: AppTrial) -> str:
    line, name = site.line or trial.anatomy.nodes.get(site.node), _label(trial, site.node)
    return f"{name} ({line})" if line else name


def _obstacle(site: QuestionSite, trial: AppTrial, reach: Reach) -> str:
    started, parts = {"__start__", *reach.nodes}, site.node.split("/")
    if site.node in started:
        return f" {site.node} ran, and did not come to it."
    ahead = ["/".join(parts[:depth]) for depth in range(1, len(parts) + 1)]
    for node in ahead:  # Grows into all the nodes from which the question can be reached.
        edges = [*trial.anatomy.branches, *trial.anatomy.edges] if node not in started else []
        sources = [source for source, target in edges if target == node]
        if taken := [source for source in sources if source in started]:
            return f" The way there leads from {listed(taken)} to {node}, and no run took it."
        ahead += [source for source in sources if source not in ahead]
    return ""
