"""A generated graph as Python. The search runs this very text, and a finding's script holds it.

It defines `compiled(saver)`, and calls `work`, `interrupt` and `fail_once` or `die_once`. Where a loop or
`Send` runs a node more than once, its work and questions are named `NAME@PLACE`, so each name is unique.
"""

import collections
import string
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from replayproof.explore.graphs.program import (
    Action,
    Graph,
    GraphCall,
    GraphCase,
    GraphNode,
    InterruptCall,
    Stage,
    TaskFunction,
    Tasks,
    Tools,
    WeakSpot,
    Workflow,
)
from replayproof.explore.scripts import indented
from replayproof.judging.checkers.runtime.generated_play import GraphRules

_PLACE = "at = f\"{state['log'][0]}.{len(state['log'])}\""
_RETRY = "retry_policy=RetryPolicy(initial_interval=0, jitter=False)"
_CACHE = "cache_policy=CachePolicy()"
_EXTEND = "def extend(log, writes):\n    return [*log, *(entry for write in writes for entry in write)]"


@dataclass
class GraphSource:
    text: str = ""
    rules: GraphRules = field(default_factory=GraphRules)
    queued: set[str] = field(default_factory=set)
    """Questions in parallel tasks. LangGraph shows those of one node one after the other."""


def site_of(name: str) -> str:
    return name.partition("@")[0]


def source_of(case: GraphCase, *, breakpoints: bool = True) -> GraphSource:
    return _Writer(case, breakpoints).source


class _Writer:
    def __init__(self, case: GraphCase, breakpoints: bool) -> None:
        self._case, self._breakpoints = case, breakpoints
        self._def, self._await = ("async def", "await ") if case.is_async else ("def", "")
        self._counts: collections.Counter[str] = collections.Counter()
        self._blocks: list[str] = []
        self._rules = GraphRules(saves_only_at_exit=case.durability == "exit")
        self.source = GraphSource(rules=self._rules)
        if isinstance(case.program, Graph):
            make = (
                f"builder.compile({', '.join(['checkpointer=saver', *self._graph(case.program, 'builder')])}"
            )
        else:
            self._workflow(case.program, "workflow", [])
            make = "entrypoint(checkpointer=saver"
        make += ", cache=InMemoryCache()" * any(_CACHE in each for each in self._blocks) + ")"
        make += "(workflow)" * isinstance(case.program, Workflow)
        blocks = [*self._state(), *self._blocks, f"def compiled(saver):\n    return {make}"]
        self.source.text = "\n\n\n".join(blocks)

    def _state(self) -> Iterator[str]:
        if self._counts["node"]:
            yield from [_EXTEND] * self._case.has_delta
            reducer = "DeltaChannel(extend)" if self._case.has_delta else "operator.add"
            notes = "\n    notes: Annotated[list, operator.add]" * (self._case.edit_at is not None)
            yield f"class State(TypedDict):\n    log: Annotated[list, {reducer}]{notes}"

    def _name(self, kind: str) -> str:
        self._counts[kind] += 1
        count = self._counts[kind]
        return string.ascii_lowercase[count - 1] if kind == "node" and count <= 26 else f"{kind}{count}"

    def _define(self, head: Sequence[str], body: Sequence[str]) -> None:
        self._blocks.append("\n".join([*head, *indented(body)]))

    def _graph(self, graph: Graph, builder: str, *, repeats: bool = False) -> list[str]:
        """Returns the options to compile it with."""
        names = [[[self._name("node") for _ in branch] for branch in each.branches] for each in graph.stages]
        heads = [[branch[0] for branch in each] for each in names]
        lines, stops = [f"{builder} = StateGraph(State)"], collections.defaultdict(list)
        if graph.stages[0].sends:
            sent = self._sent(graph.stages[0], heads[0], repeats)
            edges = [self._router(builder, "START", "fan_out", [*[_PLACE] * repeats, f"return {sent}"])]
        else:
            edges = [f'{builder}.add_edge(START, "{each}")' for each in heads[0]]
        for place, stage in enumerate(graph.stages):
            following = graph.stages[place + 1] if graph.stages[place + 1 :] else None
            onward = heads[place + 1] if following else []
            way = self._way(stage, names[place][0], following, onward, repeats)
            for branch, chain in zip(stage.branches, names[place], strict=True):
                for index, (node, name) in enumerate(zip(branch, chain, strict=True)):
                    again = repeats or stage.loops or (bool(stage.sends) and not index)
                    goto = way if stage.exit == "goto" and name == chain[-1] else None
                    lines.append(f"{builder}.add_node({self._node(node, name, again, goto)})")
                    stops[node.breakpoint * self._breakpoints].append(name)
                    edges += [f'{builder}.add_edge("{chain[index - 1]}", "{name}")'] * bool(index)
            edges += self._exits(builder, stage, [each[-1] for each in names[place]], onward, way)
        self._rules.gated.update(stops["before"])
        if builder == "builder":
            self._rules.outermost.update(name for stage in names for chain in stage for name in chain)
        self._blocks.append("\n".join([*lines, *edges]))
        return [f"interrupt_{when}={_listed(stops[when])}" for when in ("before", "after") if stops[when]]

    def _way(
        self, stage: Stage, chain: list[str], following: Stage | None, onward: list[str], repeats: bool
    ) -> str:
        """Where a router or a `Command` leads."""
        way = self._sent(following, onward, repeats) if following else "END"
        if stage.loops:
            # A router sees its node's update, and the node itself does not.
            rounds = f'sum(each.startswith("{chain[-1]}@") for each in state["log"])'
            return f'"{chain[0]}" if {rounds} < {1 if stage.exit == "goto" else 2} else {way}'
        if stage.exit == "branch":
            return f'{way} if any(each.partition("@")[0] == "{chain[-1]}" for each in state["log"]) else END'
        return way

    def _sent(self, stage: Stage, heads: list[str], repeats: bool) -> str:
        if not stage.sends:
            return _listed(heads)
        items = [f'f"{{at}}.{each}"' if repeats else f'"item{each}"' for each in range(stage.sends)]
        sends = (f'Send("{head}", {{"log": [{item}]}})' for head in heads for item in items)
        return f"[{', '.join(sends)}]"

    def _exits(self, builder: str, stage: Stage, tails: list[str], onward: list[str], way: str) -> list[str]:
        if stage.exit in ("router", "branch"):
            self._rules.with_failing_router.update(tails if stage.router_fails else ())
            body = [*[_PLACE] * ("{at}" in way), *[self._mishap] * stage.router_fails, f"return {way}"]
            return [self._router(builder, f'"{tails[0]}"', f"after_{tails[0]}", body)]
        starts = [_listed(tails)] if tails[1:] and stage.exit == "edge" else [f'"{each}"' for each in tails]
        edges = [f'{builder}.add_edge({start}, "{head}")' for start in starts for head in onward]
        return edges * (stage.exit != "goto")

    def _router(self, builder: str, start: str, name: str, body: list[str]) -> str:
        name = self._name(name) if start == "START" else name
        self._define([f"{self._def} {name}(state):"], body)
        return f"{builder}.add_conditional_edges({start}, {name})"

    def _node(self, node: GraphNode, name: str, repeats: bool, goto: str | None) -> str:
        """Returns the arguments of `add_node`."""
        options = [*[_RETRY] * node.retries, *[_CACHE] * node.caches, *["defer=True"] * node.defers]
        if node.graph:
            return ", ".join([f'"{name}"', self._subgraph(node.graph, repeats), *options])
        *body, log = self._body(node.body, name, repeats, works=not node.caches)
        result = f'Command(update={{"log": {log}}}, goto={goto})' if goto else f'{{"log": {log}}}'
        self._define([f"{self._def} {name}(state):"], [*[_PLACE] * repeats, *body, f"return {result}"])
        return ", ".join([name, *options])

    def _subgraph(self, graph: Graph, repeats: bool) -> str:
        name = self._name("sub")
        options = self._graph(graph, name, repeats=repeats)
        self._blocks[-1] += f"\n{name} = {name}.compile({', '.join(options)})"
        return name

    def _workflow(
        self, workflow: Workflow, name: str, decorators: list[str], *, repeats: bool = False
    ) -> str:
        *body, log = self._body(workflow.body, name, repeats)
        lines = [*[_PLACE] * repeats, *body, f'return {{"log": {log}}}']
        self._define([*decorators, f"{self._def} {name}(state):"], lines)
        return name

    def _task(self, task: TaskFunction, repeats: bool) -> str:
        """Returns the call that starts it."""
        name = self._name("t")
        repeats = repeats and bool(task.body or not task.caches)  # With no argument, the cache is hit.
        *body, log = self._body(task.body, name, repeats, works=not task.caches)
        options = ", ".join([*[_RETRY] * task.retries, *[_CACHE] * task.caches])
        call = f"{name}({'at' * repeats})"
        self._define(
            [f"@task({options})" if options else "@task", f"{self._def} {call}:"], [*body, f"return {log}"]
        )
        return call

    def _body(self, body: tuple[Action, ...], name: str, repeats: bool, *, works: bool = True) -> list[str]:
        """Statements, and last the expression for what it adds to the log."""
        own = f"[work({_label(name, repeats)})]" if works else f'["{name}"]'
        gated = set(self._rules.gated)
        lines = [line for action in body for line in self._action(action, repeats)]
        if [type(each) for each in body if isinstance(each, GraphCall | Tasks)] != [GraphCall]:
            self._rules.gated_out_of_sight.update(self._rules.gated - gated)
        first = next((index for index, line in enumerate(lines) if line.startswith("log +=")), None)
        if first is None:
            return [*lines, own]
        lines[first] = lines[first].replace("log +=", "log =", 1)
        # Not `+=`, which would change the list that a task or a subgraph has returned.
        return [*(line.replace("log +=", "log = log +", 1) for line in lines), f"log + {own}"]

    def _action(self, action: Action, repeats: bool) -> Iterator[str]:
        invoke = "ainvoke" if self._case.is_async else "invoke"
        match action:
            case InterruptCall():
                yield f"log += [interrupt({_label(self._name('q'), repeats)})]"
            case WeakSpot():
                yield self._mishap
            case Tasks():
                before = self._counts["q"]
                started = [self._task(each, repeats) for each in action.tasks]
                if started[1:]:
                    self.source.queued |= {f"q{each + 1}" for each in range(before, self._counts["q"])}
                    yield f"futures = {', '.join(started)}"
                    started = [f"futures[{index}]" for index in range(len(started))]
                yield from (
                    f"log += await {each}" if self._await else f"log += {each}.result()" for each in started
                )
            case GraphCall():
                if isinstance(action.callee, Graph):
                    callee = self._subgraph(action.callee, repeats)
                else:
                    callee = self._workflow(
                        action.callee, self._name("flow"), ["@entrypoint()"], repeats=repeats
                    )
                given = '{"log": [at]}' if repeats else '{"log": ["called"]}'
                call = f"{callee}.{invoke}({given})"
                yield f'log += {f"(await {call})" if self._await else call}["log"]'
            case Tools():
                yield from self._tools(action, repeats, invoke)

    def _tools(self, tools: Tools, repeats: bool, invoke: str) -> Iterator[str]:
        results = [f"interrupt({_label(self._name('q'), repeats)})", *['"done"'] * tools.beside_another]
        names = [self._name("tool") for _ in results]
        for name, result in zip(names, results, strict=True):
            head = ['@tool(description="A tool.")', f"{self._def} {name}({'at: str' * repeats}):"]
            self._define(head, [f"return {result}"])
        arguments = '{"at": at}' if repeats else "{}"
        yield f'calls = [{{"name": name, "args": {arguments}, "id": name}} for name in {_listed(names)}]'
        yield f"tools = ToolNode([{', '.join(names)}], handle_tool_errors=False)"
        yield f'replies = {self._await}tools.{invoke}([AIMessage("", tool_calls=calls)])'
        yield "log += [each.content for each in replies]"

    @property
    def _mishap(self) -> str:
        return f"{self._await}{'die' if self._case.kills else 'fail'}_once()"


def _label(name: str, repeats: bool) -> str:
    return f'f"{name}@{{at}}"' if repeats else f'"{name}"'


def _listed(names: Sequence[str]) -> str:
    return "[" + ", ".join(f'"{each}"' for each in names) + "]"
