"""From cases that depart from their oracle to shrunk cases, each with a script that has been run."""

import collections
import contextlib
import dataclasses
import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from replayproof.commands.explore.findings import explains, name_of
from replayproof.commands.explore.known import describing_scenario
from replayproof.commands.explore.wording import harm_of
from replayproof.errors import ReplayproofError
from replayproof.explore.scripts import FAULT_MARK, HANG_MARK, ScriptedSaver
from replayproof.explore.search import HANGS, SWITCH, THE_STORE, Sighting, Symptom, Unjudged
from replayproof.explore.shrinking import shrunk
from replayproof.explore.stories import SEARCHES
from replayproof.explore.workers import Workers
from replayproof.model.exploration import SCRIPTS_FOLDER, ShrunkCase
from replayproof.model.receipt import Receipt
from replayproof.processes import ProcessFailure
from replayproof.receipts import RunFolder
from replayproof.runner import Case, Workbench
from replayproof.runner.scrubbing import Scrubber
from replayproof.runner.sources import STORE_PREFIX
from replayproof.story.definition import Subject
from replayproof.story.journal import without_generated_ids
from replayproof.wire.exploring import TellAddresses

_MOST_TRIES, _CONFIRMATIONS = 1500, 2
# Each try that hangs again costs this many seconds, so a hang gets few.
_MOST_TRIES_OF_A_HANG, _PATIENCE = 60, 3.0
_LACKS = {
    "async-interrupt": "an async node cannot ask before Python 3.11. Name a sync --store or another --python"
}


class Triage:
    def __init__(self, bench: Workbench, folder: RunFolder, on_shrunk: Callable[[ShrunkCase], None]) -> None:
        self._bench, self._folder, self._on_shrunk = bench, folder, on_shrunk
        self._scrub = Scrubber({}, [*bench.options.variables.values(), *bench.options.secrets])
        self._shrunk: list[ShrunkCase] = []
        self._counts: collections.Counter[int] = collections.Counter()
        self.errors: dict[str, str] = {}
        """By cause, the first case that had it."""

    @property
    def shrunk(self) -> list[ShrunkCase]:
        return [replace(each, cases=self._counts[index]) for index, each in enumerate(self._shrunk)]

    def take(self, batch: Case, receipt: Receipt) -> None:
        assert batch.store
        for finding in receipt.findings:
            if finding.verdict == "error":
                self._error(batch, finding.check, str(finding.observed))
            elif finding.verdict == "not-applicable":
                lacks = ", ".join(finding.observed)
                self._error(batch, finding.check, _LACKS.get(lacks, f"the release lacks {lacks}"))
            for symptom in finding.observed["symptoms"] if finding.verdict == "violated" else ():
                suspect = (Symptom(*symptom), finding.observed["uses"], batch.environments, batch.store.name)
                index = next((i for i, each in enumerate(self._shrunk) if explains(each, *suspect)), None)
                try:
                    if index is None:
                        index = self._shrink(batch, int(finding.check.split()[-1]), Symptom(*symptom))
                    self._counts[index] += 1
                except (ReplayproofError, Unjudged) as error:
                    self._error(batch, finding.check, str(error))

    def _error(self, batch: Case, check: str, cause: str) -> None:
        place = f"{check} on" if check.startswith("case ") else "On"
        told = f"{place} {batch.store_name}, in {' then '.join(batch.environments)}: {cause}"
        self.errors.setdefault(cause, self._scrub.log(told))

    def _shrink(self, batch: Case, number: int, symptom: Symptom) -> int:
        """Returns the place of the shrunk case that explains it, which may be a new one."""
        search, given = SEARCHES[batch.parameters["search"]], batch.parameters
        first, *then = batch.environments
        with self._bench.lab(batch.scenario.subject, first, batch.store, *then) as lab:
            workers = Workers(lab)

            def shows(case: Any) -> Sighting | None:
                with contextlib.suppress(Unjudged, ProcessFailure):
                    return next(
                        (each for each in search.play(case, workers) if each.symptom == symptom), None
                    )
                return None

            case = search.case(lab, given["seed"], number, switches=given["switches"])
            if (sighting := shows(case) or shows(case) or shows(case)) is None:
                raise Unjudged(f"it showed {symptom.code} once, and not in three more tries")
            workers.patience = _PATIENCE if symptom == HANGS else None
            most = _MOST_TRIES_OF_A_HANG if symptom == HANGS else _MOST_TRIES
            case, sighting = shrunk(case, sighting, search.simpler, shows, most)
            takes = sorted(search.features(case))
            second = getattr(case, "release", "") == "second"
            environments = batch.environments if SWITCH in takes else (then[0] if second else first,)
            for index, each in enumerate(self._shrunk):
                if explains(each, symptom, takes, environments, batch.store_name):
                    return index
            found = ShrunkCase(
                code=symptom.code,
                how=symptom.how,
                takes=[each for each in takes if each != THE_STORE],
                detail=self._scrub.log(without_generated_ids(sighting.detail)),
                script="",
                line=0,
                environments=list(environments),
                store=batch.store_name if THE_STORE in takes else None,
                number=number,
                cases=1,
                confirmed=False,
            )
            saver = self._scripted(batch)
            sighting = dataclasses.replace(sighting, detail=found.detail)
            text = f"{self._heading(found)}\n\n{search.script(case, sighting, saver)}"
            found = self._saved(found, text, saver, workers.ask(TellAddresses()))
        assert batch.store
        found = replace(found, known=describing_scenario(found, self._bench, batch.store))
        self._shrunk.append(found)
        self._on_shrunk(found)
        return len(self._shrunk) - 1

    def _scripted(self, batch: Case) -> ScriptedSaver:
        assert batch.store
        files = self._bench.sources.of_store(batch.store)
        beside = {name.removeprefix(STORE_PREFIX): text for name, text in files.items()}
        return ScriptedSaver(batch.store, beside, self._bench.options.timeout / 2)

    def _heading(self, found: ShrunkCase) -> str:
        releases = [
            ", ".join(f"{name} {version}" for name, version in pins.items() if name.startswith("langgraph"))
            for pins in (self._bench.locks[each].pins for each in found.environments)
        ]
        seen = f"Seen with {releases[-1]}."
        if releases[1:]:
            seen += f" Set FIRST_PYTHON to an interpreter that has {releases[0]}."
        lines = textwrap.wrap(
            f"It exits 1 if the fault shows, and 0 if not. {seen}", 100, break_on_hyphens=False
        )
        return "\n".join([f'"""{harm_of(found.code, found.how)}.', "", *lines, '"""'])

    def _saved(
        self, found: ShrunkCase, text: str, saver: ScriptedSaver, variables: dict[str, str]
    ) -> ShrunkCase:
        name = name_of(found)
        files = {f"{name}.py": text.encode(), **saver.files_beside}
        with tempfile.TemporaryDirectory(dir=self._bench.scratch) as folder:
            for relative, content in files.items():
                Path(folder, relative).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, relative).write_bytes(content)
            with self._bench.lab(Subject(Path(folder), settings=variables), found.environments[-1]) as lab:
                results = [lab.script(f"{name}.py") for _ in range(_CONFIRMATIONS)]
        own = f"{SCRIPTS_FOLDER}{name}/" if saver.files_beside else SCRIPTS_FOLDER
        for relative, content in files.items():
            self._folder.add_file(own + relative, content)
        shown = [
            each.exit_code == 1 and (FAULT_MARK in each.stdout or HANG_MARK in each.stderr)
            for each in results
        ]
        for result, is_shown in zip(results, shown, strict=True):
            if result.exit_code and not is_shown:
                cause = result.stderr.strip().rpartition("\n")[2]
                self.errors.setdefault(name, self._scrub.log(f"{own}{name}.py fails on its way: {cause}"))
        lines = text.splitlines()
        line = next(
            (n for n, each in enumerate(lines, 1) if FAULT_MARK in each or "faulthandler." in each), 1
        )
        return replace(found, script=f"{own}{name}.py", line=line, confirmed=all(shown))
