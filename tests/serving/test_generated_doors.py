"""Generated graphs behind the door that `init` writes, with kills and answers that come twice."""

import contextlib
import dataclasses
import functools
import multiprocessing
import os
import random
import runpy
import signal
import sqlite3
from types import SimpleNamespace

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from migrate.moving import config_of
from migrate.test_generated import ABILITIES, Program
from replayproof.commands.init import write_door
from replayproof.explore.graphs.generator import generate
from replayproof.explore.graphs.source import source_of
from support.postgres import postgres_url  # noqa: F401

FORKS = multiprocessing.get_context("fork")
# Each fork opens its own saver, and uses none of this process's threads.
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@contextlib.contextmanager
def saver_of(place):
    if "://" in str(place):
        with PostgresSaver.from_conn_string(place) as saver:
            yield saver
    else:
        with contextlib.closing(sqlite3.connect(f"{place}.sqlite", check_same_thread=False)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            yield SqliteSaver(connection)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def written(request, tmp_path):
    module = SimpleNamespace(**runpy.run_path(write_door(tmp_path, request.param)))
    place = request.getfixturevalue("postgres_url") if request.param == "postgres" else tmp_path / "records"
    with saver_of(place) as saver:
        saver.setup()
    return SimpleNamespace(door=module.Door(module.Records(place)), stale=module.StaleAnswer, place=place)


def is_killed(place, source, saves_left, request):
    """Makes the request in a process that gets SIGKILL at the save which takes `saves_left` below zero."""

    def unless_killed(save, *arguments, **named):
        with saves_left.get_lock():
            saves_left.value -= 1
            if saves_left.value < 0:
                os.kill(os.getpid(), signal.SIGKILL)
        return save(*arguments, **named)

    def serve():
        with saver_of(place) as saver:
            for name in ("put", "put_writes"):
                setattr(saver, name, functools.partial(unless_killed, getattr(saver, name)))
            request(Program(source, saver).graph)

    (process := FORKS.Process(target=serve)).start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def played(written, source, thread, killed_at=None):
    """The questions that the reviewer saw, and the last state."""
    door, config, shown = written.door, config_of(thread), []
    saves_left = None if killed_at is None else FORKS.Value("i", killed_at)

    def here(send, *arguments):
        with saver_of(written.place) as saver:
            return send(Program(source, saver).graph, config, *arguments)

    def recovering(send, *arguments):
        nonlocal saves_left
        if saves_left is None:
            here(send, *arguments)
        elif is_killed(written.place, source, saves_left, lambda graph: send(graph, config, *arguments)):
            saves_left = None
            assert thread in door.unfinished()
            here(door.recover)

    recovering(door.start, {"log": ["start"]})
    if not here(lambda graph, config: graph.checkpointer.get_tuple(config)):
        here(
            door.start, {"log": ["start"]}
        )  # The kill came before the input was saved, so its client tries again.
    while questions := here(door.open_questions):
        id_, text = min(questions.items(), key=lambda question: str(question[1]))
        shown.append(str(text))
        assert len(shown) < 100
        recovering(door.resume, f"yes to {text}", id_)
        with pytest.raises(written.stale):
            here(door.resume, "a second click", id_)
    assert thread not in door.unfinished()
    state = here(lambda graph, config: graph.get_state(config))
    questions = sorted(text for text in shown if text != "None")  # After a kill, a breakpoint may ask again.
    return questions, state.next, sorted(entry for log in state.values.values() for entry in log)


def seeds():
    yield 7
    yield from (pytest.param(seed, marks=pytest.mark.slow) for seed in range(8, 10))
    yield from (pytest.param(seed, marks=pytest.mark.doors) for seed in range(10, 60))


@pytest.mark.parametrize("seed", list(seeds()))
def test_a_kill_loses_no_answer_and_a_second_click_answers_nothing(written, seed):
    rng = random.Random(seed)
    source = source_of(dataclasses.replace(generate(rng, ABILITIES), edit_at=None)).text
    whole = played(written, source, f"{seed}")
    assert whole[1] == (), source
    for nth in rng.sample(range(1, 20), 4):
        assert played(written, source, f"{seed}/{nth}", nth) == whole, (nth, source)


def asking_chat():
    def call(state):
        return {
            "messages": [
                AIMessage("", tool_calls=[{"name": "pay", "args": {}, "id": f"{len(state['messages'])}"}])
            ]
        }

    def ask(state):
        interrupt(state["messages"][-1].text)

    return (
        StateGraph(MessagesState).add_sequence([call, ask]).add_edge(START, "call").compile(InMemorySaver())
    )


def test_an_edit_asks_again_and_makes_the_old_approval_stale(written):
    graph, door, config = asking_chat(), written.door, config_of("edited")
    door.start(graph, config, {"messages": ["Pay"]})
    (old,) = door.open_questions(graph, config)
    door.edit(graph, config, {"messages": ["Pay less"]})
    ((new, text),) = door.open_questions(graph, config).items()
    assert text == "Pay less"
    with pytest.raises(written.stale):
        door.resume(graph, config, True, old)
    with pytest.raises(written.stale):
        door.edit(graph, config, {"messages": ["Pay more"]}, old)
    door.resume(graph, config, True, new)
    assert graph.get_state(config).next == ()


def test_a_turn_over_a_question_closes_the_open_tool_call(written):
    graph, config = asking_chat(), config_of("typed over")
    for text in ("Pay", "Never mind"):
        written.door.start(graph, config, {"messages": [text]})
    kinds = [message.type for message in graph.get_state(config).values["messages"]]
    assert kinds == ["human", "ai", "tool", "human", "ai"]
