"""report.html and junit.xml, from one pass over the receipts.

Each receipt is read, rendered to a spool file and dropped. Only the summaries stay in memory.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

from replayproof.model.receipt import NO_STORE
from replayproof.receipts import SavedRun
from replayproof.receipts.layout import EVIDENCE_FOLDERS, HTML_REPORT, JUNIT_REPORT, REPORTS
from replayproof.receipts.run_folder import empty_folder
from replayproof.report.case_details import CaseDetails
from replayproof.report.cases import ReportedRuns
from replayproof.report.cost_plots import costs
from replayproof.report.grid import Grid
from replayproof.report.junit import JUnit
from replayproof.report.not_tested import not_tested
from replayproof.report.overview import Overview
from replayproof.report.pages import write_page
from replayproof.report.spool import replay, spool
from replayproof.report.survival import Survival
from replayproof.report.sweep_map import Sweeps
from replayproof.report.wording import store_label


def write_reports(
    run: SavedRun, folder: Path, *, html_name: str = HTML_REPORT, objections: Mapping[str, str] | None = None
) -> Path:
    """Write the HTML and junit.xml into `folder`, and return the HTML's path.

    `objections`, each a name and a message, fail junit.xml although no case does.
    """
    return write_combined_reports([run], folder, html_name=html_name, objections=objections)


def write_combined_reports(
    runs: Sequence[SavedRun],
    folder: Path,
    *,
    problems: Sequence[str] = (),
    html_name: str = HTML_REPORT,
    objections: Mapping[str, str] | None = None,
) -> Path:
    """One report of several runs. `problems`, from verifying them, head it as a warning."""
    evidence = ReportedRuns(runs, problems)
    manifests = [run.manifest for run in runs]
    several = len(evidence.environments) > 1
    stores_used = {entry.store for manifest in manifests for entry in manifest.receipts} - {NO_STORE}
    overview, survival = Overview(evidence), Survival(by_release=several and len(stores_used) < 2)
    grid, sweeps = Grid(by_release=several), Sweeps(name_releases=several)
    folder.mkdir(parents=True, exist_ok=True)
    with spool(folder) as cases_html, spool(folder) as cases_xml:
        details, junit = CaseDetails(cases_html, name_releases=several), JUnit(cases_xml)
        for case in evidence.cases():
            for part in (overview, survival, grid, sweeps, details, junit):
                part.add(case)
        _add_run_errors(junit, evidence, overview)
        for name, message in (objections or {}).items():
            junit.add_test("replayproof", name, "failure", message)
        junit.write(folder / JUNIT_REPORT, *runs)
        stores = _stores_in_order(evidence, overview)
        return write_page(
            folder / html_name,
            "run.html",
            *runs,
            manifests=manifests,
            other_evidence=[
                name for m in manifests for name in m.files if not name.startswith(EVIDENCE_FOLDERS)
            ],
            environments=evidence.environments,
            problems=evidence.problems,
            overview=overview,
            stores=stores,
            survival=survival,
            grid=grid,
            columns=grid.columns(list(evidence.environments) if several else stores),
            sweeps=sweeps,
            costs=costs([cost for manifest in manifests for cost in manifest.cost]),
            figures=details.figures,
            cases_html=replay(cases_html),
            not_tested=not_tested(evidence, overview),
        )


def folder_for(runs: Sequence[SavedRun], out: Path | None) -> Path:
    """`out`; else the folder of the one run, unless that would replace evidence; else a new one."""
    first = runs[0]
    listed = {*first.manifest.files, *(entry.file for entry in first.manifest.receipts)}
    can_stay = len(runs) == 1 and first.path.is_dir() and listed.isdisjoint(REPORTS)
    if can_stay and (out is None or out.resolve() == first.path.resolve()):
        return first.path
    return empty_folder(out, "report")


def _stores_in_order(evidence: ReportedRuns, overview: Overview) -> list[str]:
    """As the user gave them, not as their first cases came."""
    given = [store.name for run in evidence.runs for store in run.manifest.stores]
    stores = [store for store in dict.fromkeys([*given, *overview.stores]) if store in overview.stores]
    return [store_label(store) for store in sorted(stores, key=lambda store: store == NO_STORE)]


def _add_run_errors(junit: JUnit, evidence: ReportedRuns, overview: Overview) -> None:
    if evidence.problems:
        junit.add_test("replayproof", "the evidence is intact", "error", "\n".join(evidence.problems))
    if gaps := overview.gaps():
        junit.add_test("replayproof", "the run is whole", "error", "\n".join(gaps))
    elif not overview.judged and not overview.counts["error"]:
        junit.add_test(
            "replayproof", "something was judged", "error", "No case applied, so the run shows nothing."
        )
