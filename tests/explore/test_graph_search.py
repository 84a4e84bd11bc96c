"""Graphs that are known to go wrong on the default lock, and their sound neighbours."""

import collections
import itertools
import random
from dataclasses import replace

import pytest

from replayproof.explore.graphs import GRAPHS
from replayproof.explore.graphs.host import GeneratedHost
from replayproof.explore.graphs.program import (
    Ask,
    Call,
    Graph,
    GraphCase,
    Habit,
    Mishap,
    Node,
    Stage,
    Task,
    Tasks,
    Tools,
    Workflow,
    graph_of,
)
from replayproof.explore.graphs.source import source_of
from replayproof.explore.graphs.tidying import tidied
from replayproof.explore.shrinking import shrunk
from replayproof.plays.events import Ask as Asked
from replayproof.plays.events import Call as Worked

ALL = frozenset({"durable", "durability", "deferred-nodes", "delta-channel", "functional-api", "tool-node"})
ASKS, WORKS = Node((Ask(),)), Node()


def beside(*nodes):
    return Graph((Stage(tuple((each,) for each in nodes)),))


def case(program, **plan):
    return tidied(GraphCase(**{"uses_store": True, "store_is_async": False, **plan}, program=program))


FAILS_LATE = graph_of(WORKS, ASKS, WORKS, Node((Mishap(),)), WORKS)
SOUND = {
    "a chain that asks": case(graph_of(WORKS, ASKS, WORKS)),
    "bare answers in new processes": case(graph_of(ASKS, ASKS), habits=(Habit(is_bare=True, restarts=True),)),
    "continuing with no answer": case(graph_of(WORKS, ASKS), habits=(Habit(idles=True),)),
    "work beside a question": case(beside(WORKS, ASKS)),
    "a task before a question": case(Workflow((Tasks((Task(),)), Ask()))),
    "parallel tasks that ask": case(graph_of(Node((Tasks((Task((Ask(),)),) * 2),)))),
    "bare answers to them": case(
        graph_of(Node((Tasks((Task((Ask(),)),) * 2),))), habits=(Habit(is_bare=True),)
    ),
    "a breakpoint in a node's second subgraph": case(
        graph_of(Node((Call(graph_of(WORKS)), Call(graph_of(Node(breakpoint="before"))))))
    ),
    "a tool that asks": case(graph_of(Node((Tools(beside_another=True),)))),
    "a failure": case(FAILS_LATE),
    "a failure that is retried": case(graph_of(Node((Tasks((Task(),)), Mishap()), retries=True))),
    "a kill": case(FAILS_LATE, kills=True),
    "a kill that loses the whole request": case(FAILS_LATE, kills=True, durability="exit"),
    "a kill before any save": case(graph_of(WORKS, Node((Mishap(),))), kills=True, durability="exit"),
    "a kill in a router": case(
        Graph((Stage(((WORKS,),), router_fails=True), Stage(((WORKS,),)))), kills=True
    ),
    "an edit": case(graph_of(WORKS, ASKS, WORKS), edit_at=0),
    "a fork": case(graph_of(WORKS, ASKS, ASKS, WORKS), fork_at=0),
    "breakpoints in a loop": case(Graph((Stage(((Node(breakpoint="before"),),), loops=True),))),
    "sent questions": case(Graph((Stage(((ASKS, WORKS),), sends=2),))),
}
NESTED = graph_of(Node((Call(beside(ASKS, Node(graph=graph_of(ASKS)))),)))
FAULTY = {
    "effect-repeated": case(graph_of(Node(graph=graph_of(Node((Tasks((Task(),)), Ask())))))),
    "work-lost": case(Graph((Stage(((WORKS,),), router_fails=True), Stage(((WORKS,),))))),
    "question-repeated": case(NESTED, durability="exit", habits=(Habit(pick=1),)),
    "answer-misrouted": case(graph_of(Node((Ask(), Ask()))), habits=(Habit(is_bare=True, idles=True),)),
    "state-misreports": case(beside(ASKS, ASKS), habits=(Habit(pick=0),)),
    "pause-changes-result": case(beside(ASKS, WORKS), durability="exit", has_delta=True),
    "run-raises": case(graph_of(Node((Ask(),), caches=True))),
}


@pytest.mark.parametrize("store", ["sqlite", "sqlite-async"])
def test_what_langgraph_does_as_documented_is_left_alone(on_store, store):
    _, workers = on_store(store)
    played = {
        name: GRAPHS.play(tidied(replace(each, store_is_async="async" in store)), workers)
        for name, each in SOUND.items()
    }
    assert {name: [each.detail for each in found] for name, found in played.items() if found} == {}


@pytest.mark.parametrize("code", FAULTY)
def test_a_fault_of_the_default_release_gets_its_code(on_store, code):
    _, workers = on_store("sqlite")
    assert code in [each.symptom.code for each in GRAPHS.play(FAULTY[code], workers)]


@pytest.mark.parametrize(
    ("saver", "sound", "code"),
    [
        ("DropsPendingWrites", "work beside a question", "question-swallowed"),
        ("NeverCommits", "a kill", "run-raises"),
        ("IgnoresCheckpointId", "a fork", "fork-differs"),
    ],
)
def test_a_savers_fault_shows_in_a_sound_graph_and_stays_the_savers(on_store, saver, sound, code):
    _, workers = on_store(f"planted_faults.py:{saver}")
    assert code in [each.symptom.code for each in GRAPHS.play(SOUND[sound], workers)]
    assert GRAPHS.play(replace(SOUND[sound], uses_store=False), workers) == []


def test_a_large_case_shrinks_to_what_its_fault_takes(on_store):
    _, workers = on_store("sqlite")
    inner = Graph((Stage(((WORKS, WORKS),), loops=True), *beside(ASKS, WORKS, WORKS).stages))
    large = case(graph_of(ASKS, Node((Call(inner),), retries=True), WORKS), habits=(Habit(1, restarts=True),))

    def shows(candidate):
        return next(
            (each for each in GRAPHS.play(candidate, workers) if each.symptom.code == "effect-repeated"), None
        )

    small, _ = shrunk(large, shows(large), GRAPHS.simpler, shows, 300)
    assert small == case(graph_of(Node(graph=beside(ASKS, WORKS))), uses_store=False)


def test_no_generated_graph_uses_a_name_twice_when_it_never_pauses(on_store):
    """Otherwise a sound run would look like a repeat."""
    lab, workers = on_store("sqlite")
    for number in range(60):
        unpaused = GeneratedHost(GRAPHS.case(lab, 0, number, switches=False), workers).unpaused()
        names = collections.Counter(
            each.event.by.task for kind in (Worked, Asked) for each in unpaused.each(kind)
        )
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
