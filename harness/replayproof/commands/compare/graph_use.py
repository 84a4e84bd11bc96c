"""Which of a comparison's regressions touch features that the user's graph uses."""

from collections.abc import Iterable, Sequence

from replayproof.apps import loading
from replayproof.apps.launch import running
from replayproof.apps.options import AppOptions, Permit
from replayproof.apps.project import locate
from replayproof.apps.settings import load_settings
from replayproof.catalogue import built_in
from replayproof.model.comparison import CheckChange, GraphUse, Regression
from replayproof.runner import Options, Workbench
from replayproof.wire import usage

# By a word of the scenario's name, its topic or one of its needs.
_FEATURES = {
    "subgraph": usage.SUBGRAPHS,
    "subgraphs": usage.SUBGRAPHS,
    "functional-api": usage.FUNCTIONAL_API,
    "deferred-nodes": usage.DEFERRED_NODES,
    "delta-channel": usage.DELTA_CHANNEL,
    "untracked": usage.UNTRACKED_VALUE,
    "send": usage.SEND,
    "tool-node": usage.TOOL_NODE,
}


def features_used(
    graph: str, fallback_env: str | None, permit: Sequence[Permit], options: Options
) -> GraphUse:
    """The graph is imported in its project's own environment, and no node runs."""
    project = locate(graph)
    with running(project, load_settings(project, AppOptions(permit=list(permit)))) as app:
        options = loading.run_options(app, options)
        envs = [fallback_env] if fallback_env and not project.env() else []
        (lock,) = loading.app_locks(app, envs, options)
        with Workbench(options, [lock]) as bench, bench.lab(app.subject, lock.name) as lab:
            app, _ = loading.load(app, lab)
            features = app.process(lab, "inspector").request(usage.ListUsedFeatures())
    return GraphUse(project.name, features, [])


def regressions(changes: Iterable[CheckChange], used: Sequence[str]) -> list[Regression]:
    found = []
    for name in dict.fromkeys(each.scenario for each in changes if each.fails):
        about = features_of(name)
        found.append(Regression(name, about, touches=not about or any(each in used for each in about)))
    return found


def features_of(scenario: str) -> list[str]:
    """None for what any graph can meet, and for a scenario that is not the catalogue's."""
    known = next((each for each in built_in() if each.name == scenario), None)
    if known is None:
        return []
    words = {*known.name.split("_"), known.topic, *known.needs}
    # Many scenarios pause only to get at something else, and a breakpoint can be set by any caller.
    about_asking = known.topic == "interrupts" and "breakpoint" not in words
    return sorted({_FEATURES[word] for word in words & _FEATURES.keys()}) or [usage.INTERRUPT] * about_asking
