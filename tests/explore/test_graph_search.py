"""Graphs that are known to go wrong on the default lock, and their sound neighbours."""

import collections
import itertools
import random
from dataclasses import replace

import pytest

from replayproof.explore.graphs import GRAPHS
from replayproof.explore.graphs.host import GeneratedHost
from replayproof.explore.graphs.program import (
    Graph,
    GraphCall,
    GraphCase,
    GraphNode,
    Habit,
    InterruptCall,
    Stage,
    TaskFunction,
    Tasks,
    Tools,
    WeakSpot,
    Workflow,
    graph_of,
)
from replayproof.explore.graphs.source import source_of
from replayproof.explore.graphs.tidying import tidied
from replayproof.explore.scripts import ScriptedSaver
from replayproof.explore.shrinking import shrunk
from replayproof.explore.workers import Hang
from replayproof.plays.events import Started
from replayproof.stores import BUILT_IN
from replayproof.wire.exploring import InvokeResult, LoadGraph

ALL = frozenset({"durable", "durability", "deferred-nodes", "delta-channel", "functional-api", "tool-node"})
ASKS, WORKS = GraphNode((InterruptCall(),)), GraphNode()


def beside(*nodes):
    return Graph((Stage(tuple((each,) for each in nodes)),))


def case(program, **plan):
    return tidied(GraphCase(**{"uses_store": True, "store_is_async": False, **plan}, program=program))


FAILS_LATE = graph_of(WORKS, ASKS, WORKS, GraphNode((WeakSpot(),)), WORKS)
SOUND = {
    "a chain that asks": case(graph_of(WORKS, ASKS, WORKS)),
    "bare answers in new processes": case(graph_of(ASKS, ASKS), habits=(Habit(is_bare=True, restarts=True),)),
    "continuing with no answer": case(graph_of(WORKS, ASKS), habits=(Habit(idles=True),)),
    "work beside a question": case(beside(WORKS, ASKS)),
    "a task before a question": case(Workflow((Tasks((TaskFunction(),)), InterruptCall()))),
    "parallel tasks that ask": case(graph_of(GraphNode((Tasks((TaskFunction((InterruptCall(),)),) * 2),)))),
    "bare answers to them": case(
        graph_of(GraphNode((Tasks((TaskFunction((InterruptCall(),)),) * 2),))), habits=(Habit(is_bare=True),)
    ),
    "a breakpoint in a node's second subgraph": case(
        graph_of(GraphNode((GraphCall(graph_of(WORKS)), GraphCall(graph_of(GraphNode(breakpoint="before"))))))
    ),
    "a tool that asks": case(graph_of(GraphNode((Tools(beside_another=True),)))),
    "a failure": case(FAILS_LATE),
    "a failure that is retried": case(
        graph_of(GraphNode((Tasks((TaskFunction(),)), WeakSpot()), retries=True))
    ),
    "a kill": case(FAILS_LATE, kills=True),
    "a kill that loses the whole request": case(FAILS_LATE, kills=True, durability="exit"),
    "a kill before any save": case(graph_of(WORKS, GraphNode((WeakSpot(),))), kills=True, durability="exit"),
    "a kill in a router": case(
        Graph((Stage(((WORKS,),), router_fails=True), Stage(((WORKS,),)))), kills=True
    ),
    "an edit": case(graph_of(WORKS, ASKS, WORKS), edit_at=0),
    "a fork": case(graph_of(WORKS, ASKS, ASKS, WORKS), fork_at=0),
    "breakpoints in a loop": case(Graph((Stage(((GraphNode(breakpoint="before"),),), loops=True),))),
    "sent questions": case(Graph((Stage(((ASKS, WORKS),), sends=2),))),
}
NESTED = graph_of(GraphNode((GraphCall(beside(ASKS, GraphNode(graph=graph_of(ASKS)))),)))
FAULTY = {
    "effect-repeated": case(
        graph_of(GraphNode(graph=graph_of(GraphNode((Tasks((TaskFunction(),)), InterruptCall())))))
    ),
    "work-lost": case(Graph((Stage(((WORKS,),), router_fails=True), Stage(((WORKS,),))))),
    "question-repeated": case(NESTED, durability="exit", habits=(Habit(pick=1),)),
    "answer-misrouted": case(
        graph_of(GraphNode((InterruptCall(), InterruptCall()))), habits=(Habit(is_bare=True, idles=True),)
    ),
    "state-misreports": case(beside(ASKS, ASKS), habits=(Habit(pick=0),)),
    "pause-changes-result": case(beside(ASKS, WORKS), durability="exit", has_delta=True),
    "run-raises": case(graph_of(GraphNode((InterruptCall(),), caches=True))),
}


@pytest.mark.parametrize("store", ["sqlite", "sqlite-async"])
def test_what_langgraph_does_as_documented_is_left_alone(on_store, store):
    workers = on_store(store)
    played = {
        name: GRAPHS.play(tidied(replace(each, store_is_async="async" in store)), workers)
        for name, each in SOUND.items()
    }
    assert {name: played.faults for name, played in played.items() if played.faults} == {}


def test_a_fault_of_the_default_release_gets_its_code(on_store):
    workers = on_store("sqlite")
    for code, faulty in FAULTY.items():
        assert code in [fault.code for fault in GRAPHS.play(faulty, workers).faults]


@pytest.mark.parametrize(
    ("saver", "sound", "code"),
    [
        ("DropsPendingWrites", "work beside a question", "question-swallowed"),
        ("NeverCommits", "a kill", "run-raises"),
        ("IgnoresCheckpointId", "a fork", "fork-differs"),
    ],
)
def test_a_savers_fault_shows_in_a_sound_graph_and_stays_the_savers(on_store, saver, sound, code):
    workers = on_store(f"planted_faults.py:{saver}")
    assert code in [fault.code for fault in GRAPHS.play(SOUND[sound], workers).faults]
    assert GRAPHS.play(replace(SOUND[sound], uses_store=False), workers).faults == []


@pytest.mark.slow
def test_a_large_case_shrinks_to_what_its_fault_takes(on_store):
    workers = on_store("sqlite")
    inner = Graph((Stage(((WORKS, WORKS),), loops=True), *beside(ASKS, WORKS, WORKS).stages))
    large = case(
        graph_of(ASKS, GraphNode((GraphCall(inner),), retries=True), WORKS), habits=(Habit(1, restarts=True),)
    )
    shows = GRAPHS.showing(("effect-repeated", ""), workers)
    small, _ = shrunk(large, shows(large), GRAPHS.simpler, shows, 300)
    assert small == case(graph_of(GraphNode(graph=beside(ASKS, WORKS))), uses_store=False)


def test_a_breakpoint_that_only_makes_the_pause_is_shrunk_away(on_store):
    """With a question in its place, the wrong log is returned too, and not only stored."""
    shows = GRAPHS.showing(("pause-changes-result", "stored"), on_store("sqlite"))
    stopped = case(graph_of(GraphNode(breakpoint="after"), WORKS), fork_at=0, has_delta=True)
    small, _ = shrunk(stopped, shows(stopped), GRAPHS.simpler, shows, 300)
    assert GRAPHS.features(small) == {"a delta channel", "a fork"}


def test_shrinking_plays_a_case_little_further_than_its_fault(on_store):
    shows = GRAPHS.showing(("state-misreports", "the thread looks finished"), on_store("sqlite"))
    long = case(graph_of(GraphNode((InterruptCall(), InterruptCall())), *[ASKS] * 5))
    assert [len(shows(long).history.exchanges) for _ in range(2)] == [8, 3]


class Scripted:
    """Workers that load any graph, and then give these replies. `Hang` stands for no reply."""

    def __init__(self, *replies):
        self._replies, self.sent = iter(replies), []

    def ask(self, operation, release, order=None):
        if isinstance(operation, LoadGraph):
            return InvokeResult([["work", "a"]])
        self.sent.append(operation)
        if (reply := next(self._replies)) is Hang:
            raise Hang
        return reply


def test_a_thread_that_goes_round_in_circles_gets_three_answers_and_no_fork():
    asks = InvokeResult(
        [["asks", "q1"]], None, ["q1"], listed_questions={"q1": "id"}, next=["a"], checkpoint=1
    )
    workers = Scripted(*[asks] * 20)
    (fault,) = GRAPHS.play(case(graph_of(ASKS), fork_at=0), workers).faults
    assert (fault.code, fault.subject) == ("answer-dropped", "q1")
    assert [request.resume for request in workers.sent] == [None, *[{"id": "yes to q1"}] * 3]


def test_nothing_is_sent_after_a_hang_and_its_script_guards_against_one():
    killed, workers = case(FAILS_LATE, kills=True), Scripted(InvokeResult([["mishap"]]), Hang)
    played = GRAPHS.play(killed, workers)
    assert ([fault.code for fault in played.faults], len(workers.sent)) == (["run-hangs"], 2)
    text = GRAPHS.script(killed, played, "", ScriptedSaver(BUILT_IN["sqlite"]))
    assert "faulthandler" in text.partition("def process_2")[2]


def test_no_generated_graph_uses_a_name_twice_when_it_never_pauses(on_store):
    """Otherwise a sound run would look like a repeat."""
    workers = on_store("sqlite")
    for number in range(60):
        unpaused = GeneratedHost(GRAPHS.case(workers, 0, number, switches=False), workers).unpaused()
        names = collections.Counter(started.by.task for started in unpaused.events(Started))
        assert max(names.values(), default=1) == 1, number


def test_generated_cases_and_their_simpler_forms_are_valid_and_cover_every_feature():
    cases = [GRAPHS.generate(random.Random(seed), ALL) for seed in range(150)]
    for each in cases[:25]:
        for candidate in (each, *itertools.islice(GRAPHS.simpler(each), 0, None, 7)):
            assert tidied(candidate) == candidate
            compile(source_of(candidate).text, "<generated>", "exec")
    used = set().union(*map(GRAPHS.features, cases))
    assert used >= {"Send", "Command(goto)", "a loop", "a router", "a deferred node", "a nested subgraph"}
    assert used >= {"a called subgraph", "a task", "an entrypoint", "a breakpoint", "a tool node"}
    assert used >= {"a delta channel", "a retry policy", "a cache policy", "several questions in one task"}
    assert used >= {"answers one at a time", "continuing with no answer", "a failing router", "an edit"}
    assert used >= {"a fork", "a restart", "a kill", 'durability="exit"', 'durability="sync"'}


def test_a_release_is_asked_for_nothing_that_it_lacks():
    used = set().union(
        *(GRAPHS.features(GRAPHS.generate(random.Random(seed), frozenset())) for seed in range(150))
    )
    assert not used & {"a task", "a delta channel", "a kill", "a restart", 'durability="exit"', "a tool node"}
