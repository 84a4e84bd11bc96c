"""From cases that depart from their oracle to shrunk cases, each with a script that has been run."""

import tempfile
import textwrap
from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace

from replayproof.commands.explore.findings import explains, name_of
from replayproof.commands.explore.known import shown_hazard
from replayproof.errors import ReplayproofError
from replayproof.explore.scripts import FAULT_MARK, HANG_MARK, ScriptedSaver
from replayproof.explore.search import SWITCH, THE_STORE, Unjudged, symptom_of
from replayproof.explore.shrinking import shrunk
from replayproof.explore.stories import SEARCHES
from replayproof.explore.workers import Workers
from replayproof.findings.words import summary_and_sighting
from replayproof.model.exploration import SCRIPTS_FOLDER, ShrunkCase
from replayproof.model.receipt import Receipt
from replayproof.model.verdicts import Hazard, Judgement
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
    def __init__(self, bench: Workbench, folder: RunFolder, on_shrunk: Callable[[], None]) -> None:
        self._bench, self._folder, self._on_shrunk = bench, folder, on_shrunk
        self._scrub = Scrubber({}, [*bench.options.variables.values(), *bench.options.secrets])
        self.shrunk: list[ShrunkCase] = []
        self._scenario_runs: dict[str, Receipt] = {}
        self.errors: dict[str, str] = {}
        """By cause, the first case that had it."""
        self.hazards: dict[str, Hazard] = {}
        """By scenario of the catalogue, the hazard that it has shown."""

    def take(self, batch: Case, receipt: Receipt) -> None:
        # A plain case is quicker to shrink, and explains as much.
        for finding in sorted(receipt.findings, key=_features_used):
            if finding.verdict == "error":
                self._error(batch, finding.check, str(finding.observed))
            elif finding.verdict == "not-applicable":
                lacks = ", ".join(finding.observed)
                self._error(batch, finding.check, _LACKS.get(lacks, f"the release lacks {lacks}"))
            for code, how in finding.observed["symptoms"] if finding.verdict == "violated" else ():
                index = self._explaining((code, how), finding.observed["uses"], batch.environments, batch)
                try:
                    if index is None:
                        index = self._shrink(batch, int(finding.check.split()[-1]), (code, how))
                    self.shrunk[index] = replace(self.shrunk[index], cases=self.shrunk[index].cases + 1)
                except (ReplayproofError, Unjudged) as error:
                    self._error(batch, finding.check, str(error))

    def _explaining(
        self, symptom: tuple[str, str], uses: list[str], environments: tuple[str, ...], batch: Case
    ) -> int | None:
        """The place of the first shrunk case that explains it."""
        fits = [explains(case, symptom, uses, environments, batch.store_name) for case in self.shrunk]
        return fits.index(True) if True in fits else None

    def _error(self, batch: Case, check: str, cause: str) -> None:
        place = f"{check} on" if check.startswith("case ") else "On"
        told = f"{place} {batch.store_name}, in {' then '.join(batch.environments)}: {cause}"
        self.errors.setdefault(cause, self._scrub.log(told))

    def _shrink(self, batch: Case, number: int, symptom: tuple[str, str]) -> int:
        """Returns the place of the shrunk case that explains it, which may be a new one."""
        search, given = SEARCHES[batch.parameters["search"]], batch.parameters
        first, *then = batch.environments
        with self._bench.lab(batch.scenario.subject, first, batch.store, *then) as lab:
            workers = Workers(lab)

            case, code = search.case(workers, given["seed"], number, switches=given["switches"]), symptom[0]
            shows = search.showing(symptom, workers)
            if (played := shows(case) or shows(case) or shows(case)) is None:
                raise Unjudged(f"it showed {code} once, and not in three more tries")
            workers.patience = _PATIENCE if code == "run-hangs" else None
            most = _MOST_TRIES_OF_A_HANG if code == "run-hangs" else _MOST_TRIES
            case, played = shrunk(case, played, search.simpler, shows, most)
            takes = sorted(search.features(case))
            second = getattr(case, "release", "") == "second"
            environments = batch.environments if SWITCH in takes else (then[0] if second else first,)
            if (index := self._explaining(symptom, takes, environments, batch)) is not None:
                return index
            harm, detail = summary_and_sighting(played.faults[0])
            found = ShrunkCase(
                code=code,
                how=symptom_of(played.faults[0])[1],
                takes=[feature for feature in takes if feature != THE_STORE],
                detail=self._scrub.log(without_generated_ids(detail)),
                script="",
                line=0,
                environments=list(environments),
                store=batch.store_name if THE_STORE in takes else None,
                number=number,
                cases=0,
                confirmed=False,
            )
            assert batch.store
            if shown := shown_hazard(found, self._run_scenario, batch.store):
                scenario, hazard = shown
                found, self.hazards[scenario] = replace(found, known=scenario), hazard
            saver = self._scripted(batch)
            text = f"{self._heading(harm, found)}\n\n{search.script(case, played, found.detail, saver)}"
            found = self._saved(found, text, saver)
            # A script costs cold interpreters, and a known hazard has been shown again by its scenario.
            is_shown = bool(shown) or self._is_shown(found, text, saver, workers.ask(TellAddresses()))
            found = replace(found, confirmed=is_shown)
        self.shrunk.append(found)
        self._on_shrunk()
        return len(self.shrunk) - 1

    def _run_scenario(self, case: Case) -> Receipt:
        if case.id not in self._scenario_runs:
            self._scenario_runs[case.id] = self._bench.run_aside(case)
        return self._scenario_runs[case.id]

    def _scripted(self, batch: Case) -> ScriptedSaver:
        assert batch.store
        files = self._bench.sources.of_store(batch.store)
        beside = {name.removeprefix(STORE_PREFIX): text for name, text in files.items()}
        return ScriptedSaver(batch.store, beside, self._bench.options.timeout / 2)

    def _heading(self, harm: str, found: ShrunkCase) -> str:
        releases = [
            ", ".join(f"{name} {version}" for name, version in pins.items() if name.startswith("langgraph"))
            for pins in (self._bench.locks[name].pins for name in found.environments)
        ]
        seen = f"Seen with {releases[-1]}."
        if releases[1:]:
            seen += f" Set FIRST_PYTHON to an interpreter that has {releases[0]}."
        lines = textwrap.wrap(
            f"It exits 1 if the fault shows, and 0 if not. {seen}", 100, break_on_hyphens=False
        )
        return "\n".join([f'"""{harm}.', "", *lines, '"""'])

    def _saved(self, found: ShrunkCase, text: str, saver: ScriptedSaver) -> ShrunkCase:
        name = name_of(found)
        own = f"{SCRIPTS_FOLDER}{name}/" if saver.files_beside else SCRIPTS_FOLDER
        for relative, content in {f"{name}.py": text.encode(), **saver.files_beside}.items():
            self._folder.add_file(own + relative, content)
        decides = [FAULT_MARK in line or "faulthandler." in line for line in text.splitlines()]
        return replace(found, script=f"{own}{name}.py", line=decides.index(True) + 1)

    def _is_shown(
        self, found: ShrunkCase, text: str, saver: ScriptedSaver, variables: dict[str, str]
    ) -> bool:
        """Whether the script shows the fault each time."""
        name = Path(found.script).name
        with tempfile.TemporaryDirectory(dir=self._bench.scratch) as folder:
            for relative, content in {name: text.encode(), **saver.files_beside}.items():
                Path(folder, relative).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, relative).write_bytes(content)
            with self._bench.lab(Subject(Path(folder), settings=variables), found.environments[-1]) as lab:
                results = [lab.script(name) for _ in range(_CONFIRMATIONS)]
        shown = [
            result.exit_code == 1 and (FAULT_MARK in result.stdout or HANG_MARK in result.stderr)
            for result in results
        ]
        for result, is_shown in zip(results, shown, strict=True):
            if result.exit_code and not is_shown:
                cause = result.stderr.strip().rpartition("\n")[2]
                self.errors.setdefault(name, self._scrub.log(f"{found.script} fails on its way: {cause}"))
        return all(shown)


def _features_used(finding: Judgement) -> int:
    return len(finding.observed["uses"]) if finding.verdict == "violated" else 0
