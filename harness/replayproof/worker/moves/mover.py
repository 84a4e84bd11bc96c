"""The rows that move one thread.

The id of a task derives from its checkpoint's id and its node's name. A subgraph's namespace, a `@task`'s id
and a question's id all derive from that. So each stored task is found under the old names, and gets a twin.
"""

from __future__ import annotations

import dataclasses
import math
import re
import uuid
from collections.abc import Iterator
from typing import Any, NamedTuple

from langgraph.checkpoint.base import CheckpointTuple

from replayproof.wire.migrations import MARK, MoveMark
from replayproof.worker.compat import planning
from replayproof.worker.compat.channels import BRANCH, DELTA_COUNTERS, INTERRUPT, NO_TASK, RESUME, START
from replayproof.worker.compat.planning import Caller
from replayproof.worker.compat.question_ids import question_id
from replayproof.worker.compat.serializers import delta_snapshot, is_wrapper
from replayproof.worker.copies.rows import Row, StoredBytes, decoded, saver_with
from replayproof.worker.moves.appending import StoredSnapshot
from replayproof.worker.moves.translating import LoadedMapping, Translation, UnmovableError, distinct
from replayproof.worker.scan.outline import Outline
from replayproof.worker.scan.position import Stored, is_done, is_waiting, read_stored
from replayproof.worker.scan.scan import best_match
from replayproof.worker.scan.tasks import stored_calls

_FORMAT = 4
_UNSEEN = Outline({}, {}, {})
"""Stands for a subgraph that the node's code does not name. Plain edges still give the ids of its tasks."""


class _Twins(NamedTuple):
    old: Caller
    new: Caller
    node: str
    """The old name of the node that it is, or that has called it."""


@dataclasses.dataclass
class _Level:
    """The latest checkpoint of one namespace."""

    saved: Any
    moved: Any
    """The same with its new id, in its new namespace."""
    stored: Stored
    old: Outline
    names: Translation
    above: _Level | None
    tasks: dict[str, _Twins] = dataclasses.field(default_factory=dict)
    values: dict[str, Any] = dataclasses.field(default_factory=dict)


class ThreadMover:
    def __init__(self, rows: list[Row], mapping: LoadedMapping, latest: dict[str, str]) -> None:
        """`latest` is as in `Standing`."""
        self._rows, self._mapping, self._latest = rows, mapping, latest
        self._heads = {row.namespace: row for row in reversed(rows)}
        self._levels: dict[str, _Level] = {}
        self._questions: dict[str, str] = {}
        self._is_whole, self._witness = False, ""

    @property
    def translations(self) -> list[Translation]:
        return [level.names for level in self._levels.values()]

    @property
    def changes_state(self) -> bool:
        """Of a thread that could not be moved to the end, the mapping's other entries may."""
        if not self._is_whole:
            return bool(self._mapping.renames.keys or self._mapping.converters or self._mapping.defaults)
        return any(names.renames_keys or names.converted or names.defaulted for names in self.translations)

    @property
    def written(self) -> str:
        return max(str(level.saved.checkpoint["ts"]) for level in self._levels.values())

    def move(self, old: Outline, new: Outline, mark: MoveMark) -> list[Row]:
        """The top level's row comes first, and has the mark."""
        top = self._plan("", "", old, Translation(self._mapping, new, ""), None)
        # A subgraph with `checkpointer=True` has no task's id in its namespace, and remembers earlier calls.
        for namespace in sorted(name for name in self._heads if name and ":" not in name):
            self._plan_lasting(namespace, top)
        rows = list(map(self._row, self._levels.values()))
        waiting = (dict(writes)[INTERRUPT] for writes in top.stored.writes.values() if is_waiting(writes))
        asked = [question.id for questions in waiting for question in questions]
        questions = {was: self._questions[was] for was in asked if was in self._questions}
        ids = {"source": self._rows[0].id, "checkpoint": rows[0].id, "questions": questions}
        own = {**vars(mark), **ids, "witness": self._witness}
        for row in rows:
            row.metadata[MARK] = {"run": mark.run} if row.namespace else own
        self._is_whole = True
        return rows

    def _plan(
        self, source: str, target: str, old: Outline, names: Translation, above: _Level | None
    ) -> _Level:
        saved = self._loaded(source)
        if saved.checkpoint["v"] < _FORMAT:
            raise UnmovableError("format")
        own_id = _next_id(max(saved.checkpoint["id"], self._latest.get(target, "")), target)
        where = {**saved.config["configurable"], "checkpoint_ns": target, "checkpoint_id": own_id}
        moved = saved._replace(config={"configurable": where}, checkpoint={**saved.checkpoint, "id": own_id})
        stored = read_stored(saved.checkpoint, saved.pending_writes)
        level = self._levels[source] = _Level(saved, moved, stored, old, names, above)
        self._find_tasks(level)
        for was, now, node in level.tasks.values():
            writes = stored.writes.get(was.id, [])
            for answered in range(len(dict(writes).get(RESUME) or ()) + 1):
                self._questions[question_id(was.namespace, answered)] = question_id(now.namespace, answered)
            # A node's second subgraph has "|1" after the namespace of its first, and so on.
            for namespace in () if is_done(writes) else self._heads:
                if below := re.fullmatch(rf"{re.escape(was.namespace)}(\|\d+)?", namespace):
                    inner = self._inside(old, names, node, namespace)
                    self._plan(namespace, now.namespace + (below[1] or ""), *inner, level)
        return level

    def _plan_lasting(self, namespace: str, top: _Level) -> None:
        old, names, target = top.old, top.names, []
        for part in namespace.split("|"):
            target.append(names.node(part))
            if part in old.nodes:
                old, names = self._inside(old, names, part, namespace)
            elif not part.isdigit():
                return  # The old code does not read it either.
        self._plan(namespace, "|".join(target), old, names, top)

    def _inside(
        self, old: Outline, names: Translation, node: str, namespace: str
    ) -> tuple[Outline, Translation]:
        """The subgraph of that node which wrote the namespace, and the one in its place in the new code."""
        before, now = (
            outline.nodes[name].subgraphs if name in outline.nodes else []
            for outline, name in ((old, node), (names.new, names.node(node)))
        )
        inner = best_match(before, self._loaded(namespace))
        heir = now[before.index(inner)] if inner and len(now) == len(before) else _UNSEEN
        return inner or _UNSEEN, Translation(self._mapping, heir, f"{names.path}{node}/")

    def _loaded(self, namespace: str) -> CheckpointTuple:
        return decoded(self._heads[namespace], self._mapping.sealer.serde)

    def _find_tasks(self, level: _Level) -> None:
        saved, moved, old, names = level.saved, level.moved, level.old, level.names

        def triggered(checkpoint: Any, outline: Outline, name: str) -> Any:
            triggers = outline.nodes[name].triggers if name in outline.nodes else [BRANCH + name]
            return planning.triggered_task(checkpoint, name, triggers)

        entrypoints = {name for name, node in old.nodes.items() if START in node.triggers}
        pairs = [
            (triggered(saved, old, name), triggered(moved, names.new, names.node(name)))
            for name in sorted(level.stored.due | entrypoints)
        ]
        pairs += [
            (
                planning.sent_task(saved, send.node, index),
                planning.sent_task(moved, names.node(send.node), index),
            )
            for index, send in enumerate(level.stored.sends)
        ]
        for was, now in pairs:
            level.tasks[was.id] = _Twins(
                planning.as_caller(saved, was), planning.as_caller(moved, now), was.name
            )
        # A `@task` that was cut off inside its subgraph has stored nothing but that.
        begun = {
            part.partition(":")[2]
            for namespace in self._heads
            for twins in level.tasks.values()
            if namespace.startswith(f"{twins.old.namespace}|")
            for part in namespace.split("|")
        }
        strays = (level.stored.writes.keys() | begun) - level.tasks.keys() - {NO_TASK}
        for call in stored_calls(old, saved, [was for was, _ in pairs], strays).values():
            was, now, node = level.tasks[call.task]
            for index, name in call.way:
                was, now = (
                    planning.call_of(saved, was, name, index),
                    planning.call_of(moved, now, name, index),
                )
            level.tasks[was.id] = _Twins(was, now, node)
        if level.stored.writes.keys() - level.tasks.keys() - {NO_TASK}:
            raise UnmovableError("unplaced", inside=names.path.removesuffix("/"))

    def _row(self, level: _Level) -> Row:
        saved, moved, names = level.saved, level.moved, level.names
        checkpoint, writes = self._checkpoint(level), []
        for task, channel, value in saved.pending_writes:
            if (task, channel) == (NO_TASK, RESUME):
                continue  # Its task has noted it. Left there, it would also answer the next question.
            if channel == INTERRUPT:
                value = [
                    dataclasses.replace(asked, id=self._questions.get(asked.id, asked.id)) for asked in value
                ]
            twin = task if task == NO_TASK else level.tasks[task].new.id
            writes.append((twin, names.channel(channel), self._bytes(names.value(channel, value))))
        if isinstance(self._rows[0].checkpoint, StoredBytes):
            checkpoint = self._bytes(checkpoint)
        else:
            checkpoint["channel_values"] = {key: self._apart(value) for key, value in level.values.items()}
        is_beside = (
            moved.config["configurable"]["checkpoint_ns"] == saved.config["configurable"]["checkpoint_ns"]
        )
        paths = {twins.new.id: planning.path_text(twins.new.path) for twins in level.tasks.values()}
        # As a child of the old checkpoint, it would have a delta channel apply that one's writes again.
        parent = saved.parent_config if is_beside else None
        return Row(moved.config, parent, checkpoint, self._metadata(level), writes, paths)

    def _checkpoint(self, level: _Level) -> Any:
        checkpoint, names = level.moved.checkpoint, level.names
        self._mapping.opener.allow_also(
            [own.names.new for own in self._levels.values() if own.names.new.graph]
        )
        held = {**checkpoint["channel_values"], **dict(self._whole_deltas(level))}
        level.values = distinct(
            [(names.channel(key), names.value(key, value)) for key, value in held.items()]
        )
        for key, default in names.defaults(names.new.keys, level.values).items():
            is_delta = hasattr(names.new.graph.channels[key], "replay_writes")
            # A subgraph hands its keys back as it ends, and must not replace what its parent holds.
            inherited = level.above.values if level.above else {}
            level.values[key] = inherited.get(key, delta_snapshot(default) if is_delta else default)

        def renewed(versions: dict[str, str]) -> dict[str, str]:
            """PostgreSQL keeps a value by its version. Further digits make a new one in the same order."""
            digits = uuid.UUID(checkpoint["id"]).int % 999_983
            return distinct(
                [(names.channel(channel), f"{version}{digits}") for channel, version in versions.items()]
            )

        versions, updated = renewed(checkpoint["channel_versions"]), checkpoint.get("updated_channels")
        versions = dict.fromkeys(level.values, max(versions.values())) | versions
        seen = distinct(
            [(names.node(node), renewed(own)) for node, own in checkpoint["versions_seen"].items()]
        )
        if not level.above:
            self._witness = min(versions.keys() & (names.new.channels - level.old.channels), default="")
            seen.get(INTERRUPT, {}).pop(self._witness, None)
        return {
            **checkpoint,
            "channel_values": level.values,
            "channel_versions": versions,
            "versions_seen": seen,
            "updated_channels": updated and sorted(map(names.channel, updated)),
        }

    def _whole_deltas(self, level: _Level) -> Iterator[tuple[str, Any]]:
        """A delta channel's value lies in earlier checkpoints, under the old key and in the old namespace."""
        saved, new, mapping = level.saved, level.names.new, self._mapping
        lacking = saved.checkpoint["channel_versions"].keys() - saved.checkpoint["channel_values"].keys()
        for key in lacking.intersection(saved.metadata.get(DELTA_COUNTERS) or ()):
            was, now = level.old.keys.get(key), new.keys.get(renamed := level.names.channel(key))
            empty = new.graph.channels[renamed] if was and now and was.reducer == now.reducer else None
            if empty is None or not hasattr(empty, "replay_writes"):
                raise UnmovableError("deltas", key)
            past = saver_with(self._rows, mapping.sealer.serde)
            history = mapping.opened(past.get_delta_channel_history(config=saved.config, channels=[key])[key])
            if mapping.opener.unplaced and key not in mapping.converters:
                raise UnmovableError("unloadable deltas", key)
            channel = empty.from_checkpoint(history.get("seed", empty.typ()))
            channel.replay_writes(history["writes"])
            yield key, delta_snapshot(channel.get())

    def _metadata(self, level: _Level) -> Any:
        metadata, parents = dict(level.saved.metadata), {}
        for namespace, parent in (metadata.get("parents") or {}).items():
            if (above := self._levels.get(namespace)) and above.saved.checkpoint["id"] == parent:
                namespace, parent = (
                    above.moved.config["configurable"]["checkpoint_ns"],
                    above.moved.checkpoint["id"],
                )
            parents[namespace] = parent
        if counters := metadata.get(DELTA_COUNTERS):
            metadata[DELTA_COUNTERS] = {level.names.channel(key): count for key, count in counters.items()}
        return {**metadata, "parents": parents}

    def _bytes(self, value: Any) -> StoredBytes:
        return StoredBytes(*self._mapping.sealer.serde.dumps_typed(value))

    def _apart(self, value: Any) -> Any:
        """As PostgreSQL's saver keeps it: inside the checkpoint's JSON, or as a blob."""
        if (
            value is None
            or type(value) in (bool, int, str)
            or (type(value) is float and math.isfinite(value))
        ):
            return value
        return StoredSnapshot(*self._bytes(value)) if is_wrapper(value) else self._bytes(value)


def _next_id(checkpoint_id: str, namespace: str) -> str:
    """One tick of its clock later, and unlike any in another namespace.

    So the move lies after the stored checkpoint and before all that any process saves afterwards, whatever
    this machine's clock says. Every run also gives a thread the same ids.
    """
    digits = checkpoint_id.replace("-", "")
    ticks = f"{int(digits[:12] + digits[13:16], 16) + 1:015x}"
    own = uuid.uuid5(uuid.UUID(checkpoint_id), namespace).hex[20:]
    return str(uuid.UUID(f"{ticks[:12]}{digits[12]}{ticks[12:]}{digits[16:20]}{own}"))
