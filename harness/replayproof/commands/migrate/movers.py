"""The scanners at their second job: moving copies of threads."""

import dataclasses
import json
import threading
from pathlib import Path

from replayproof.apps.code_versions import AuditedGraph
from replayproof.commands.audit.references import CopiedThread
from replayproof.commands.audit.scanners import Scanners
from replayproof.commands.migrate.mapping import MappingFile
from replayproof.errors import HarnessError
from replayproof.judging.checkers.deploys.moves import CHANGED, TriedMove
from replayproof.judging.checkers.deploys.scanned import unpacked
from replayproof.processes import ProcessFailure
from replayproof.wire.migrations import BeginMoving, CodeNaming, MoveCopy, MovedCopy, MoveMark, Renames


class Movers:
    def __init__(
        self,
        scanners: Scanners,
        graphs: list[AuditedGraph],
        namings: dict[int, CodeNaming],
        mapping: MappingFile,
        mark: MoveMark,
    ) -> None:
        """Refuses a mapping that does not fit the code. Each graph adds its fingerprints to `mark`."""
        self._scanners, self._mark, self._one_at_a_time = scanners, mark, threading.Lock()
        self._graphs: dict[str | None, tuple[int, Renames]] = {}
        self._left = set()
        for (place, naming), renames in zip(
            namings.items(), mapping.fitted(list(namings.values())), strict=True
        ):
            app, codes = graphs[place].new.app, scanners.fingerprints(place)
            converters = {
                key: app.inside(scanners.lab(place), written) if written.startswith("/") else written
                for key, written in mapping.converters(app.project.root).items()
            }
            own = dataclasses.replace(mark, left="" if mark.undoes else codes["old"], joined=codes["new"])
            begin = BeginMoving(renames, converters, mapping.pickled_defaults(), own)
            failures = scanners.process(place).request(begin)
            for key in mapping.values:
                if why := failures.get(mapping.old_key(key)):
                    raise mapping.error("values", key, f"{mapping.values[key]} cannot be loaded: {why}")
            top = {was: now for was, now in renames.keys.items() if now in naming.new[""].keys}
            self._graphs[app.project.name] = place, Renames(renames.nodes, top)
            self._left.add(codes["old"])

    def have_made(self, mark: MoveMark) -> bool:
        """True if that move, by any run, is the one that these would make."""
        if self._mark.undoes:
            return mark.undoes == self._mark.undoes
        return mark.left in self._left or mark.mapping == self._mark.mapping != ""

    def knows(self, graph: str | None) -> bool:
        return graph in self._graphs

    def moved(self, copy: CopiedThread, latest: dict[str, str]) -> tuple[CopiedThread, MovedCopy]:
        """The thread as its moved copy. If none could be made it has no `move`, and its faults say why."""
        stored, (place, renames) = copy.scanned, self._graphs[copy.scanned.graph]
        # A scanner may write only in its own folder.
        file = Path(self._scanners.lab(place).dir, f"moved-{copy.hosts.folder.name}")
        try:
            with self._one_at_a_time:
                made = self._scanners.process(place).request(MoveCopy(str(copy.file), str(file), latest))
        except ProcessFailure as failure:
            quoted = json.dumps(stored.thread_id, ensure_ascii=False)
            raise HarnessError(
                f"moving a copy of {quoted} failed: {failure.cause}.\nSee to its converters."
            ) from None
        (scanned,) = unpacked(made.scanned.encode())
        if made.rows and scanned.state != stored.state:  # The thread has gone on since its scan.
            unmoved = stored._replace(faults=[*scanned.sure_blocks, CHANGED])
            return dataclasses.replace(copy, scanned=unmoved), made
        may_be_new = stored.author != "old" and not stored.sure_blocks
        move = (
            TriedMove(str(file), renames, made.converted, made.defaulted, may_be_new) if made.rows else None
        )
        return dataclasses.replace(copy, scanned=scanned._replace(graph=stored.graph), move=move), made
