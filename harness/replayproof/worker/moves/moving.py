"""The requests that move copies of threads. A scanner serves them, since it knows both versions."""

from __future__ import annotations

import dataclasses
import pickle
from pathlib import Path

from replayproof.judging.checkers.deploys.scanned import Scanned, packed
from replayproof.wire.migrations import MARK, BeginMoving, MoveCopy, MovedCopy, MoveMark, Renames
from replayproof.worker import loading
from replayproof.worker.compat import question_ids
from replayproof.worker.copies.handover import handed
from replayproof.worker.copies.rows import read_rows, write_rows
from replayproof.worker.copies.serializers import serializer_of
from replayproof.worker.handlers import serves
from replayproof.worker.moves.mover import ThreadMover
from replayproof.worker.moves.sealing import Opener, Sealer
from replayproof.worker.moves.translating import LoadedMapping, UnmovableError
from replayproof.worker.scan.outline import Join, Outline
from replayproof.worker.scan.reasons import error_of
from replayproof.worker.scan.scanning import begun_scan, judged_by, scan_of
from replayproof.worker.session import Session

_mapping: LoadedMapping
_mark: MoveMark
_old_renamed: Outline


@serves(BeginMoving)
def begin(session: Session, request: BeginMoving) -> dict[str, str]:
    global _mapping, _mark, _old_renamed
    question_ids.probe()
    converters, scan = {}, begun_scan()
    failures: dict[str, str] = {}
    for key, written in request.converters.items():
        try:
            converters[key] = loading.object_named(written)
            failures |= {} if callable(converters[key]) else {key: "it is no function"}
        except (Exception, SystemExit) as error:
            failures[key] = f"{type(error).__name__}: {error}"
    serde, defaults = (
        serializer_of(session, scan.request.serializer),
        pickle.loads(bytes.fromhex(request.defaults)),
    )
    opener = Opener(serde, session.module, scan.inspector.old_members)
    assert scan.old is not None
    _mapping, _mark = (
        LoadedMapping(request.renames, converters, defaults, Sealer(serde), opener),
        request.mark,
    )
    _old_renamed = _renamed(scan.old, request.renames, "")
    return failures


@serves(MoveCopy)
def move_copy(session: Session, request: MoveCopy) -> MovedCopy:
    stored, scan = read_rows(request.file), begun_scan()
    mover, thread_id = ThreadMover(stored, _mapping, request.latest), stored[0].thread_id
    assert scan.old is not None
    try:
        rows = mover.move(scan.old, scan.new, _mark)
    except Exception as error:
        why = error if isinstance(error, UnmovableError) else UnmovableError("raises", error=error_of(error))
        return MovedCopy(
            packed([Scanned(thread_id, "", [], [why.fault])]).decode(), changes_state=mover.changes_state
        )
    write_rows(rows + stored, Path(request.moved))
    namespaces = sorted({row.namespace for row in rows + stored} - {""})
    scanned = judged_by(scan_of(thread_id, handed(rows + stored, namespaces, whole=True)), _old_renamed)
    return MovedCopy(
        packed([scanned]).decode(),
        len(rows),
        rows[0].metadata[MARK]["questions"],
        mover.changes_state,
        sorted({key for names in mover.translations for key in names.converted}),
        sorted({key for names in mover.translations for key in names.defaulted}),
        mover.written,
    )


def _renamed(old: Outline, renames: Renames, path: str) -> Outline:
    """The old code as the moved copy knows it, so that the scan sees every change but the mapping's."""

    def node(name: str) -> str:
        return renames.nodes.get(path + name, name)

    nodes = {
        node(name): dataclasses.replace(
            was,
            always=set(map(node, was.always)),
            maybe=set(map(node, was.maybe)),
            subgraphs=[_renamed(inner, renames, f"{path}{name}/") for inner in was.subgraphs],
        )
        for name, was in old.nodes.items()
    }
    joins = {
        name: Join(frozenset(map(node, join.sources)), node(join.target)) for name, join in old.joins.items()
    }
    return Outline(
        nodes,
        joins,
        {**old.keys, **{renames.keys[key]: old.keys[key] for key in old.keys.keys() & renames.keys.keys()}},
    )
