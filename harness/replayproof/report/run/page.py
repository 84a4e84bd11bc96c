"""report.html and junit.xml, from one pass over the receipts.

Each receipt is read, rendered to a spool file and dropped. Only the summaries stay in memory.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from replayproof.model.manifest import Manifest
from replayproof.model.receipt import NO_STORE
from replayproof.receipts import SavedRun
from replayproof.receipts.layout import EVIDENCE_FOLDERS, HTML_REPORT, JUNIT_REPORT, REPORTS
from replayproof.receipts.page_parts import parts_folder, write_parts
from replayproof.receipts.run_folder import empty_folder
from replayproof.report.drawing.names import printable
from replayproof.report.junit import JUnit
from replayproof.report.pages import rendered, write_page
from replayproof.report.run.case_details import CaseDetails, CaseExtras, no_extras
from replayproof.report.run.case_list import CaseList
from replayproof.report.run.cases import ReportedRuns
from replayproof.report.run.cost_plots import costs
from replayproof.report.run.grid import Grid
from replayproof.report.run.not_tested import not_tested
from replayproof.report.run.other_stores import other_stores
from replayproof.report.run.overview import Overview
from replayproof.report.run.spool import spool
from replayproof.report.run.survival import Survival
from replayproof.report.run.sweep_map import Sweeps
from replayproof.report.run_links import is_path
from replayproof.report.wording import store_label

# By kind of run, what report.html is where the cases have a page of their own.
_CONCLUSIONS = {"compare": "comparison", "bisect": "bisection", "explore": "search", "migrate": "migration"}


def write_reports(
    run: SavedRun,
    folder: Path,
    *,
    others: Sequence[SavedRun] = (),
    problems: Sequence[str] = (),
    html_name: str = HTML_REPORT,
    objections: Mapping[str, str] | None = None,
    extras: CaseExtras = no_extras,
) -> Path:
    """Write the HTML and junit.xml into `folder`, and return the HTML's path.

    `others` are further runs that share the report. `problems`, from verifying them, head it as a warning.
    `objections`, each a name and a message, fail junit.xml although no case does.
    """
    runs = [run, *others]
    evidence = ReportedRuns(runs, folder, problems)
    manifests = [each.manifest for each in runs]
    several = len(evidence.environments) > 1
    stores_used = {entry.store for manifest in manifests for entry in manifest.receipts} - {NO_STORE}
    overview = Overview(evidence)
    survival = Survival(
        by_release=several and len(stores_used) < 2,
        is_selection=all(map(_is_selection, manifests)),
        is_whole=not (overview.gaps() or overview.shards()),
    )
    grid, sweeps = Grid(by_release=several), Sweeps(name_releases=several)
    back = None if html_name == HTML_REPORT else _CONCLUSIONS.get(manifests[0].kind, manifests[0].kind)
    folder.mkdir(parents=True, exist_ok=True)
    for links in evidence.links:
        links.unpack(folder)
    with spool(folder) as cases_html, spool(folder) as cases_xml:
        case_list, junit = CaseList(cases_html), JUnit(cases_xml)
        details = CaseDetails(case_list, name_releases=several, extras=extras)
        for case in evidence.cases():
            for part in (overview, survival, grid, sweeps, details, junit):
                part.add(case)
        _add_run_errors(junit, evidence, overview)
        for name, message in (objections or {}).items():
            junit.add_test("replayproof", name, "failure", message)
        junit.write(folder / JUNIT_REPORT, *runs)
        stores = _stores_in_order(evidence, overview)
        return _write_run_page(
            folder / html_name,
            runs,
            case_list,
            back=back,
            links=evidence.links,
            other_stores=other_stores(evidence.links),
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
            not_tested=not_tested(evidence, overview),
        )


def _write_run_page(page: Path, runs: Sequence[SavedRun], case_list: CaseList, **context: Any) -> Path:
    """Of a large run, the page holds only what does not grow with the cases, and loads the rest on demand."""
    context["cases_html"] = case_list.markup()
    if not case_list.is_large:
        return write_page(page, "run.html", *runs, parts=None, **context)
    results = [name for name, _ in write_parts(page, rendered("results.html", context))]
    insides = write_parts(page, map(printable, case_list.insides()))
    parts = {"results": results, "insides": insides}
    return write_page(page, "run.html", *runs, page_parts=[*results, *dict(insides)], parts=parts, **context)


def folder_for(runs: Sequence[SavedRun], out: Path | None) -> Path:
    """`out`; else the folder of the one run, unless that would replace evidence; else a new one."""
    first = runs[0]
    listed = {*first.manifest.files, *(entry.file for entry in first.manifest.receipts)}
    rendered = (*REPORTS, *(f"{parts_folder(name)}/" for name in REPORTS))
    can_stay = (
        len(runs) == 1 and first.path.is_dir() and not any(name.startswith(rendered) for name in listed)
    )
    if can_stay and (out is None or out.resolve() == first.path.resolve()):
        return first.path
    return empty_folder(out, "report")


def _is_selection(manifest: Manifest) -> bool:
    """Of the catalogue. A path selects a user's own stories, which answer their own questions."""
    return not all(map(is_path, manifest.selectors))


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
