"""Generated graphs under generated renames. A moved thread does what it would under the old code."""

import collections
import contextlib
import dataclasses
import random
import re

from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Command

from migrate.moving import config_of
from replayproof.explore.graphs.generator import generate
from replayproof.explore.graphs.source import source_of
from replayproof.explore.scripts import imports_for
from replayproof.judging.checkers.deploys.moves import judge_aftermath
from replayproof.worker.copies.rows import saver_with
from replayproof.worker.moves.naming import naming_of
from replayproof.worker.scan.outline import outline_of

ABILITIES = frozenset({"functional-api", "tool-node", "deferred-nodes", "delta-channel"})
SEEDS = {"sqlite": range(12), "postgresql": range(70, 90)}


class Program:
    def __init__(self, source, saver):
        self.done, self.may_fail = [], False
        names = {"work": self._work, "fail_once": self._fail_once}
        exec(f"{imports_for(source)}\n{source}", names)
        self.graph = names["compiled"](saver)

    def _work(self, name):
        self.done.append(name)
        return name

    def _fail_once(self):
        if self.may_fail:
            self.may_fail = False
            raise ConnectionError

    def step(self, thread, request, **how):
        """Returns the open questions by id, or `None` at the end."""
        with contextlib.suppress(ConnectionError):
            result = self.graph.invoke(request, config_of(thread), **how) or {}
            if not (result.get("__interrupt__") or self.graph.get_state(config_of(thread)).next):
                return None
            return {question.id: question.value for question in result.get("__interrupt__", ())}
        return {}

    def finish(self, thread, questions):
        self.done.clear()
        for _ in range(60):
            if questions is None:
                state = self.graph.get_state(config_of(thread)).values
                return collections.Counter(self.done), sorted(
                    entry for log in state.values() for entry in log
                )
            self.done += questions.values()
            questions = self.step(thread, answering(questions))
        raise AssertionError("the thread does not end")


def answering(questions):
    return Command(resume={id_: f"yes to {text}" for id_, text in questions.items()}) if questions else None


def versions(rng):
    case = dataclasses.replace(generate(rng, ABILITIES), edit_at=None)
    # A node's work is named after it, and must keep that name.
    old = re.sub(r'(work\(f?"|startswith\("|\[0\] == ")', r"\1w", source_of(case).text)
    nodes = {
        name: f"{rng.choice('az')}_{name}"
        for name in re.findall(r'add_node\("?(\w+)', old)
        if rng.random() < 0.7
    }
    new = re.sub(
        r'(def |add_node\(|")(\w+)(?=[(),"])', lambda found: found[1] + nodes.get(found[2], found[2]), old
    )
    keys = {} if "entrypoint" in old or rng.random() < 0.3 else {"log": "trail"}
    return old, re.sub(r"\blog\b", "trail", new) if keys else new, nodes, keys


def moved_and_finished(threads, seed):
    """False if the thread has ended before its move."""
    rng, thread = random.Random(seed), f"thread-{seed}"
    old_source, new_source, nodes, keys = versions(rng)
    old, new = Program(old_source, threads.saver), Program(new_source, threads.saver)
    old.may_fail, durability = True, rng.choice(["sync", "exit"])
    questions = old.step(thread, {"log": ["start"]}, durability=durability)
    if questions is not None and rng.random() < 0.5:
        questions = old.step(thread, answering(dict(list(questions.items())[:1])), durability=durability)
    if questions is None:
        return False
    old.may_fail = False
    unmoved = Program(old_source, saver_with(threads.rows(thread), JsonPlusSerializer()))
    levels = naming_of(outline_of(old.graph), outline_of(new.graph)).old
    paths = {
        level + node: nodes[node] for level, parts in levels.items() for node in parts.nodes if node in nodes
    }
    mark = threads.move(old.graph, new.graph, thread, nodes=paths, keys=keys)
    assert new.done == []
    if seed % 3 == 0:
        mark, new = threads.move(old.graph, old.graph, thread, undoes=mark["run"]), old
    renewed = {mark["questions"][id_]: text for id_, text in questions.items()}
    assert new.finish(thread, renewed) == unmoved.finish(thread, questions), (seed, nodes, keys, old_source)
    assert judge_aftermath(threads.standing(thread)) == [], seed
    return True


def test_no_work_is_lost_or_done_twice_after_a_move_or_its_undo(threads):
    seeds = SEEDS["postgresql" if "://" in threads.address else "sqlite"]
    assert sum(moved_and_finished(threads, seed) for seed in seeds) > len(seeds) / 2
