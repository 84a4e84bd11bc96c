"""Judge stored threads against a graph, at every depth, without running a node."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from replayproof.judging.checkers.deploys.scanned import Scanned
from replayproof.judging.faults import Fault
from replayproof.wire.audits import BeginScan
from replayproof.wire.migrations import MoveMark
from replayproof.worker.compat import planning
from replayproof.worker.compat.channels import (
    BRANCH,
    START,
    is_reserved,
)
from replayproof.worker.copies.handover import HandedThread, NotHandedOverError, RowError
from replayproof.worker.points import path_of
from replayproof.worker.scan import tasks as task_rules
from replayproof.worker.scan import values as value_rules
from replayproof.worker.scan.contents import judge_contents
from replayproof.worker.scan.decoding import Inspector
from replayproof.worker.scan.finished import judge_finished
from replayproof.worker.scan.keys import held_values, judge_keys, possible_renames
from replayproof.worker.scan.namespaces import Namespaces
from replayproof.worker.scan.next_step import next_step_of
from replayproof.worker.scan.outline import Node, Outline
from replayproof.worker.scan.owners import Ownership, owner_of
from replayproof.worker.scan.position import (
    Position,
    Stored,
    is_done,
    is_waiting,
    position_of,
    question_shape,
    read_stored,
    without_leftovers,
)
from replayproof.worker.scan.questions import judge_question
from replayproof.worker.scan.reasons import blocked, error_of, warning
from replayproof.worker.scan.routes import ahead, heirs_of, judge_breakpoints, judge_routes, kept_nodes_ahead
from replayproof.worker.scan.tool_calls import judge_jams, judge_tool_calls, open_calls

_OLDEST_FORMAT = 3
_NOT_THE_THREADS_FAULT = (NotHandedOverError, MemoryError)


class _Loaded(NamedTuple):
    saved: Any
    stored: Stored
    flaws: value_rules.Flaws


class ThreadScan:
    """One thread, from its top-level checkpoint down through the subgraphs that it is inside."""

    def __init__(
        self,
        saver: HandedThread,
        inspector: Inspector,
        thread_id: str,
        begun: BeginScan | None = None,
    ) -> None:
        """Without `begun`, every thread is taken to be this graph's."""
        self._begun = begun
        self.needs: set[str] = set()
        self.ahead: set[str] = set()
        self.saver, self.inspector, self.thread_id = saver, inspector, thread_id
        self.at: set[str] = set()
        self.shapes: set[int] = set()
        self._namespaces = (
            Namespaces(saver.namespaces, lambda namespace: self._load(namespace).saved)
            if saver.namespaces
            else None
        )
        self.faults: dict[Fault, None] = {}
        self._inside: list[Outline] = []
        self.mark: MoveMark | None = None
        self.authors: set[str] = set()
        """`old` if the thread holds a name that only the old code has, and `new` likewise."""

    def judge(self, new: Outline, old: Outline | None) -> Scanned | None:
        """`None` if the thread has finished, and such threads were not asked for."""
        begun, owner = self._begun, Ownership((), None)
        try:
            loaded = self._load("")
            self.mark = MoveMark.of(loaded.saved.metadata, loaded.saved.checkpoint["id"])
            if loaded.saved.checkpoint["v"] < _OLDEST_FORMAT:
                planning.migrate(new.graph, loaded.saved.checkpoint)
                loaded = loaded._replace(
                    stored=read_stored(loaded.saved.checkpoint, loaded.saved.pending_writes)
                )
                self.faults[warning("old-format", is_guess=True)] = None
            if begun:
                owner = owner_of(begun.roster, loaded.saved, loaded.stored)
                if begun.place not in owner.graphs and not owner.is_orphan:
                    return Scanned(self.thread_id, "elsewhere", [], [], 0, (), owner.graph_id, owner.graphs)
            if loaded.stored.finished and not (begun and begun.finished):
                return None
            if begun and owner.is_orphan:
                is_removed = owner.graph_id in begun.roster.removed
                self.faults[
                    (blocked if is_removed else warning)("graph-missing", "", owner.graph_id or "")
                ] = None
            elif loaded.stored.finished:
                self.faults |= dict.fromkeys(self._judge_finished(new, old, loaded))
            else:
                self._visit(new, old, loaded, ())
        except RowError as error:
            return Scanned(self.thread_id, "unreadable", [], [error.fault])
        except _NOT_THE_THREADS_FAULT:
            raise
        except (Exception, SystemExit) as error:
            self.faults[blocked("resume-raises", error=error_of(error))] = None
        return Scanned(
            self.thread_id,
            loaded.stored.state,
            sorted(self.at),
            list(self.faults),
            sum(self.shapes),
            tuple(self.needs),
            owner.graph_id,
            owner.graphs,
            tuple(self.ahead),
            begun.name if begun and begun.place in owner.graphs else None,
        )

    def _judge_finished(self, new: Outline, old: Outline | None, loaded: _Loaded) -> Iterator[Fault]:
        saved, stored, flaws = loaded
        planning.migrate(new.graph, saved.checkpoint)
        self.inspector.unplaced.clear()
        channels, _ = planning.restore_channels(new.graph, saved, self.saver)
        yield from (flaw.fault for flaw in self.inspector.unplaced)
        yield from judge_finished(new, old, saved, stored, flaws, channels)
        restored = (channels[key].get() for key in new.keys if channels[key].is_available())
        yield from judge_jams(new, restored, has_finished=True)
        # A subgraph with `checkpointer=True` has a namespace with no task's id, and remembers its turns.
        for name, node in new.nodes.items():
            for inner in node.subgraphs:
                if inner.graph.checkpointer is True and name in self.saver.namespaces:
                    child = self._load(name, [inner])
                    channels, _ = planning.restore_channels(inner.graph, child.saved, self.saver)
                    for fault in judge_finished(inner, None, *child, channels):
                        yield fault.with_facts(inside=name)

    def _load(self, namespace: str, graphs: Sequence[Outline] = ()) -> _Loaded:
        """`graphs` are the subgraphs that would load it, each of which allows the classes of its state."""
        self.inspector.allow_also(graphs)
        config = {"configurable": {"thread_id": self.thread_id, "checkpoint_ns": namespace}}
        self.inspector.flagging, self.inspector.flagged = True, False
        try:
            saved = self.saver.get_tuple(config)
            if saved is None:
                raise RowError("only subgraphs")
            flaws = value_rules.take_all_flaws(saved) if self.inspector.flagged else {}
            if not {"v", "id", "channel_versions", "versions_seen"} <= saved.checkpoint.keys():
                raise RowError("fields")
            if not isinstance(saved.metadata, dict):
                raise RowError("metadata")
            return _Loaded(saved, read_stored(saved.checkpoint, saved.pending_writes), flaws)
        except (RowError, *_NOT_THE_THREADS_FAULT):
            raise
        except (Exception, SystemExit) as error:
            raise RowError("", error=error_of(error)) from None
        finally:
            self.inspector.flagging = False

    def _visit(self, new: Outline, old: Outline | None, loaded: _Loaded, path: tuple[str, ...]) -> None:
        stored = without_leftovers(loaded.stored, loaded.saved, new.nodes)
        loaded = _Loaded(loaded.saved, stored, loaded.flaws)
        names = stored.due | stored.addressed
        self.at |= {"/".join((*path, name)) for name in names}
        if old:
            checkpoint = loaded.saved.checkpoint
            held = {*names, *checkpoint["versions_seen"], *checkpoint["channel_values"]}
            self.authors.update(side for side, own in _own_names(new, old) if not own.isdisjoint(held))
        if self._begun and self._begun.tells_questions_apart:
            self.shapes.add(question_shape(stored))
        for fault in self._judge_level(new, old, loaded, path):
            self.faults[fault.with_facts(inside="/".join(path)) if path else fault] = None

    def _judge_level(
        self, new: Outline, old: Outline | None, loaded: _Loaded, path: tuple[str, ...]
    ) -> Iterator[Fault]:
        saved, stored, flaws = loaded
        values = saved.checkpoint["channel_values"]
        if lost := list(task_rules.judge_triggers(new, values, stored)):
            yield from lost
            yield from value_rules.judge_flaws(new, flaws, values, [])
            yield from self._judge_values_alone(new, old, loaded, path)
            return
        planning.migrate(new.graph, saved.checkpoint)
        self.inspector.unplaced.clear()
        self.inspector.allow_also(self._inside)
        with_inputs = bool(stored.sends) or _builds_inputs(new)
        try:
            channels, tasks = next_step_of(new, saved, self.saver, with_inputs=with_inputs)
        except _NOT_THE_THREADS_FAULT:
            raise
        except Exception as error:
            yield blocked("resume-raises", "step", error=error_of(error))
            yield from value_rules.judge_flaws(new, flaws, values, [])
            yield from self._judge_values_alone(new, old, loaded, path)
            return
        yield from [flaw.fault for flaw in self.inspector.unplaced]
        yield from value_rules.judge_flaws(new, flaws, values, tasks)
        yield from value_rules.judge_channels(new, old, saved, channels, tasks)
        if stored.finished:  # A subgraph that has ended only hands its values back.
            return
        yield from (lost := list(task_rules.judge_tasks(new, old, saved, stored, tasks)))
        if any(fault.verdict == "violated" and not fault.facts.get("is_guess") for fault in lost):
            yield from self._judge_values_alone(new, old, loaded, path)
            return
        entered: set[str] = set()
        restored = {key: channels[key].get() for key in new.keys if channels[key].is_available()}
        calls = open_calls(restored, stored)
        for task in tasks:
            writes = stored.writes.get(task.id, [])
            if is_done(writes):
                continue
            node, was = new.nodes[task.name], old.nodes.get(task.name) if old else None
            below = self._namespaces.children(saved, task) if self._namespaces else []
            graphs = [*self._inside, *node.subgraphs]
            children = [(namespace, self._load(namespace, graphs)) for namespace in below]
            for namespace, child in children:
                entered.add(task.name)
                yield from self._enter(task, node, was, namespace, child, path)
            if (
                not writes
                and not children
                and self._namespaces
                and self._namespaces.was_entered_under_another_id(saved, task, tasks)
            ):
                yield blocked("task-changed", "restart", node=task.name)
            # A parent keeps its subgraph's question until its own task ends.
            is_own = not (node.is_graph and children) and all(child.stored.finished for _, child in children)
            if is_waiting(writes) and is_own:
                yield from judge_question(new, task.name, writes, calls)
        held = held_values(new, saved, stored, is_subgraph=bool(path))
        at = position_of(saved.checkpoint, stored, tasks, entered, set(held))
        yield from _judge_position(new, old, at, possible_renames(new, stored, held, at), bool(path))
        yield from judge_breakpoints(new, saved.checkpoint, at, stopped=not stored.writes and not entered)
        sound = {key: value for key, value in restored.items() if not flaws.get(key)}
        yield from judge_contents(new, old, at, sound, stored, tasks)
        yield from judge_tool_calls(new, old, at, calls)
        yield from judge_jams(new, restored.values(), has_finished=False)
        self.needs |= {"/".join((*path, name)) for name in kept_nodes_ahead(new, at)}
        if self._begun and self._begun.tells_questions_apart and START not in at.pending:
            self.ahead |= {"/".join((*path, name)) for name in ahead(new, at) if not is_reserved(name)}
        yield from value_rules.judge_writes(new, old, stored, channels, tasks)

    def _judge_values_alone(
        self, new: Outline, old: Outline | None, loaded: _Loaded, path: tuple[str, ...]
    ) -> Iterator[Fault]:
        """What else awaits a thread whose next step cannot be planned, once that has been repaired."""
        saved, stored, flaws = loaded
        held = held_values(new, saved, stored, is_subgraph=bool(path))
        at = position_of(saved.checkpoint, stored, [], set(), set(held))
        due = (stored.due | stored.deferred | stored.addressed) - {START}
        heirs = {name: heirs_of(name, new, old, at) for name in due}
        at = at._replace(pending=frozenset(due.union(*heirs.values()) - stored.addressed))
        yield from judge_keys(new, old, at, possible_renames(new, stored, held, at), is_subgraph=bool(path))
        sound = {
            key: value
            for key, value in held.items()
            if key in new.keys and not new.keys[key].reduced and not flaws.get(key)
        }
        yield from judge_contents(new, old, at, sound, stored, [])
        for name, (heir, *others) in ((name, sorted(own)) for name, own in heirs.items() if own):
            was = old.nodes.get(name) if old else None
            below = [space for space in self.saver.namespaces if path_of(space) == "/".join((*path, name))]
            for namespace in below if not others else ():
                child = self._load(namespace, [*self._inside, *new.nodes[heir].subgraphs])
                inner = None if child.stored.finished else best_match(new.nodes[heir].subgraphs, child.saved)
                if inner:
                    earlier = best_match(was.subgraphs, child.saved) if was else None
                    self._visit_subgraph(inner, earlier, child, (*path, name))

    def _enter(
        self, task: Any, node: Node, was: Node | None, namespace: str, child: _Loaded, path: tuple[str, ...]
    ) -> Iterator[Fault]:
        inner = best_match(node.subgraphs, child.saved)
        if inner is None:
            if not child.stored.finished:
                yield warning("subgraph-unseen", node=task.name, is_guess=True)
                yield from (flaw.fault for flaws in child.flaws.values() for flaw in flaws)
            return
        own_saver = inner.graph.checkpointer
        if not child.stored.finished and (
            own_saver is False or (own_saver is True) == (task.id in namespace)
        ):
            yield blocked("subgraph-lost", node=task.name)
            return
        earlier = best_match(was.subgraphs, child.saved) if was else None
        # A node's subgraphs find their checkpoints by the order in which it calls them.
        if was and earlier and was.subgraphs.index(earlier) != node.subgraphs.index(inner):
            yield blocked("subgraph-lost", "order", node=task.name, is_guess=True)
        self._visit_subgraph(inner, earlier, child, (*path, task.name))

    def _visit_subgraph(
        self, new: Outline, old: Outline | None, child: _Loaded, path: tuple[str, ...]
    ) -> None:
        self._inside.append(new)
        self._visit(new, old, child, path)
        self._inside.pop()


@functools.lru_cache(maxsize=4096)
def _builds_inputs(outline: Outline) -> bool:
    """Otherwise a node's input is just the stored values. An entrypoint has no START node."""
    return START not in outline.nodes or planning.converts_state(outline.graph)


@functools.lru_cache(maxsize=4096)
def _own_names(new: Outline, old: Outline) -> list[tuple[str, set[str]]]:
    now, before = {*new.nodes, *new.keys}, {*old.nodes, *old.keys}
    return [("new", now - before), ("old", before - now)]


def best_match(candidates: list[Outline], saved: Any) -> Outline | None:
    """A namespace does not say which of a node's subgraphs wrote it, but the names in it do."""
    channels = [*saved.checkpoint["channel_values"], *(channel for _, channel, _ in saved.pending_writes)]
    names = {*saved.checkpoint["versions_seen"], *(channel.removeprefix(BRANCH) for channel in channels)}
    tasks = {task for task, _, _ in saved.pending_writes}

    def fit(inner: Outline) -> tuple[bool, int]:
        """An entrypoint's name is only in the id of its task."""
        entries = (name for name, node in inner.nodes.items() if START in node.triggers)
        is_entered = any(planning.triggered_task(saved, name, [START]).id in tasks for name in entries)
        return is_entered, len(names & {*inner.nodes, *inner.keys})

    return max(candidates, key=fit) if candidates[1:] else next(iter(candidates), None)


@functools.lru_cache(maxsize=4096)
def _judge_position(
    new: Outline, old: Outline | None, at: Position, renames: frozenset[tuple[str, str]], is_subgraph: bool
) -> tuple[Fault, ...]:
    return (*judge_routes(new, old, at), *judge_keys(new, old, at, renames, is_subgraph=is_subgraph))
