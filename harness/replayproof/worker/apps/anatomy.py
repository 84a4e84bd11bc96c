"""All of an app that a run could reach: its nodes, edges, questions and lines."""

from __future__ import annotations

import ast
import contextlib
from pathlib import Path
from typing import Any

from replayproof.wire.watching import Anatomy, Dissect
from replayproof.worker.apps.code_lines import defined_at
from replayproof.worker.apps.confinement import project_file
from replayproof.worker.apps.line_watch import statements_of
from replayproof.worker.apps.own_saver import frail_saver
from replayproof.worker.apps.question_sites import question_sites
from replayproof.worker.apps.structure import graphs_in
from replayproof.worker.apps.watching import watchers
from replayproof.worker.compat import channels
from replayproof.worker.handlers import serves
from replayproof.worker.session import Session


@serves(Dissect)
def dissect(session: Session, request: Dissect) -> Anatomy:
    nodes: dict[str, str | None] = {}
    branches: list[list[str]] = []
    fixed: list[list[str]] = []
    routers: dict[str, list[str] | None] = {}
    router_lines: dict[str, list[str]] = {}
    graphs = list(graphs_in(session.graph))
    for prefix, graph in graphs:
        if builder := getattr(graph, "builder", None):
            joins = [(source, target) for sources, target in builder.waiting_edges for source in sources]
            fixed += [
                [prefix + source, prefix + target] for source, target in sorted([*builder.edges, *joins])
            ]
            routers |= {prefix + name: _ends(own, prefix) for name, own in builder.branches.items() if own}
            for name, own in builder.branches.items():
                router_lines[prefix + name] = [str(defined_at(router.path)) for router in own.values()]
        for name, node in graph.nodes.items():
            if name != channels.START:
                nodes[prefix + name] = str(defined_at(node.bound) or "") or None
        with contextlib.suppress(Exception):  # LangGraph draws by a dry run, which can fail on a sound graph.
            edges = graph.copy(update={"checkpointer": None}).get_graph().edges
            branches += [[prefix + each.source, prefix + each.target] for each in edges if each.conditional]
    trees = {
        project_file(file): ast.parse(Path(file).read_bytes())
        for file in request.files
        if file.endswith(".py")
    }
    return Anatomy(
        nodes=nodes,
        branches=branches,
        lines={
            file: sorted({statement.lineno for statement, _ in statements_of(tree)})
            for file, tree in trees.items()
            if file
        },
        is_async=session.is_async,
        has_state=hasattr(session.graph, "builder"),
        edges=fixed,
        routers=routers,
        router_lines=router_lines,
        questions=question_sites(graphs),
        frail_saver=frail_saver(session.own_saver),
        door_offers=door.offers if (door := watchers().door) else [],
    )


def _ends(routers: dict[str, Any], prefix: str) -> list[str] | None:
    if not all(router.ends for router in routers.values()):
        return None
    return [prefix + str(end) for router in routers.values() for end in router.ends.values()]
