"""Generated graphs behind the door that `init` writes, with saves that fail and answers that come twice."""

import dataclasses
import itertools
import random
import runpy
import sqlite3
from types import SimpleNamespace

import pytest
from langchain_core.messages import AIMessage
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import interrupt

from migrate.moving import config_of
from migrate.test_generated import ABILITIES, Program
from replayproof.commands.init import write_door
from replayproof.explore.graphs.generator import generate
from replayproof.explore.graphs.source import source_of
from support.postgres import postgres_url  # noqa: F401

SEEDS = {"sqlite": range(7, 11), "postgres": range(11, 17)}


class Breaking(SqliteSaver):
    """From its nth save on it saves nothing, as a process that has died, until it is mended."""

    def __init__(self, nth):
        super().__init__(sqlite3.connect(":memory:", check_same_thread=False))
        self.saves, self.nth = itertools.count(), nth

    def put(self, *arguments):
        return self._unless_broken(super().put, *arguments)

    def put_writes(self, *arguments, **named):
        return self._unless_broken(super().put_writes, *arguments, **named)

    def _unless_broken(self, save, *arguments, **named):
        if self.nth is not None and next(self.saves) >= self.nth:
            raise ConnectionAbortedError
        return save(*arguments, **named)


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.slow)])
def written(request, tmp_path):
    module = SimpleNamespace(**runpy.run_path(write_door(tmp_path, request.param)))
    place = request.getfixturevalue("postgres_url") if request.param == "postgres" else tmp_path / "records"
    return SimpleNamespace(
        door=module.Door(module.Records(place)), stale=module.StaleAnswer, kind=request.param
    )


def played(written, source, thread, breaks_at=None):
    """The questions that the reviewer saw, and the last state."""
    saver, door, config, shown = Breaking(breaks_at), written.door, config_of(thread), []
    graph = Program(source, saver).graph

    def recovering(send, *arguments):
        try:
            send(graph, config, *arguments)
        except ConnectionAbortedError:
            saver.nth = None
            assert thread in door.unfinished()
            door.recover(graph, config)

    recovering(door.start, {"log": ["start"]})
    while questions := door.open_questions(graph, config):
        id_, text = min(questions.items(), key=lambda question: str(question[1]))
        shown.append(str(text))
        assert len(shown) < 100
        recovering(door.resume, f"yes to {text}", id_)
        with pytest.raises(written.stale):
            door.resume(graph, config, "a second click", id_)
    assert thread not in door.unfinished()
    state = graph.get_state(config)
    questions = sorted(text for text in shown if text != "None")  # After a cut, a breakpoint may ask again.
    return questions, state.next, sorted(entry for log in state.values.values() for entry in log)


def test_a_failed_save_loses_no_answer_and_a_second_click_answers_nothing(written):
    for seed in SEEDS[written.kind]:
        rng = random.Random(seed)
        source = source_of(dataclasses.replace(generate(rng, ABILITIES), edit_at=None)).text
        whole = played(written, source, f"{seed}")
        assert whole[1] == (), (seed, source)
        for nth in rng.sample(range(1, 20), 4):
            assert played(written, source, f"{seed}/{nth}", nth) == whole, (seed, nth, source)


def asking_chat():
    def call(state):
        return {
            "messages": [
                AIMessage("", tool_calls=[{"name": "pay", "args": {}, "id": f"{len(state['messages'])}"}])
            ]
        }

    def ask(state):
        interrupt(state["messages"][-1].text)

    return StateGraph(MessagesState).add_sequence([call, ask]).add_edge(START, "call").compile(Breaking(None))


def test_an_edit_asks_again_and_makes_the_old_approval_stale(written):
    graph, door, config = asking_chat(), written.door, config_of("edited")
    door.start(graph, config, {"messages": ["Pay"]})
    (old,) = door.open_questions(graph, config)
    door.edit(graph, config, {"messages": ["Pay less"]})
    ((new, text),) = door.open_questions(graph, config).items()
    assert text == "Pay less"
    with pytest.raises(written.stale):
        door.resume(graph, config, True, old)
    door.resume(graph, config, True, new)
    assert graph.get_state(config).next == ()


def test_a_turn_over_a_question_closes_the_open_tool_call(written):
    graph, config = asking_chat(), config_of("typed over")
    for text in ("Pay", "Never mind"):
        written.door.start(graph, config, {"messages": [text]})
    kinds = [message.type for message in graph.get_state(config).values["messages"]]
    assert kinds == ["human", "ai", "tool", "human", "ai"]
