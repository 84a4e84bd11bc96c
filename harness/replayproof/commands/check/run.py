"""A whole check: the references first, then what the user declared, then the mishaps."""

import contextlib
import dataclasses
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from replayproof.apps import loading
from replayproof.apps.command_line import saved_command
from replayproof.apps.launch import App, running
from replayproof.apps.options import AppOptions
from replayproof.apps.project import graph_names, locate
from replayproof.apps.settings import load_settings
from replayproof.commands.check import guessed_options, references, saved_history
from replayproof.commands.check.coverage import not_covered
from replayproof.commands.check.declared_cases import (
    crossings,
    declared_cases,
    gate_case,
    reach_case,
    unloadable_case,
)
from replayproof.commands.check.findings import findings_of, gate_tables
from replayproof.commands.check.live_findings import LiveFindings, OnFindings
from replayproof.commands.check.mishap_cases import MishapCases
from replayproof.commands.check.notes import limits_of, unused_options
from replayproof.commands.check.player import case_mark
from replayproof.commands.check.preparation import (
    chosen_paths,
    refuse_contradictions,
    refuse_unless_durable,
    trial_of,
)
from replayproof.commands.check.result import CheckRun
from replayproof.commands.check.tested import tested_in
from replayproof.commands.check.trial import AppTrial
from replayproof.errors import HarnessError, InputError
from replayproof.findings.grouping import unmatched_acceptances
from replayproof.model.check import CHECK_FILE, HISTORIES_FOLDER, CheckSummary, plans_match
from replayproof.receipts import RunFolder, open_run, readable_json
from replayproof.report.check import page as check_page
from replayproof.runner import Case, Evidence, Options, Recorder, Workbench
from replayproof.runner.meter import Meter
from replayproof.runner.scrubbing import Scrubber
from replayproof.stores import Store, parse_stores


def check_app(
    graph: str,
    given: AppOptions | None = None,
    *,
    config: str | Path | None = None,
    out: str | Path | None = None,
    options: Options | None = None,
    paths: Sequence[str] = (),
    plan: str | None = None,
    write_options: bool = False,
    arguments: Sequence[str] = (),
    on_findings: OnFindings | None = None,
) -> CheckRun:
    """Runs the app's nodes, hundreds of times. `given` goes on top of the project's config file.

    `paths` picks among the file's named paths. `plan` is that of a finding, to play only that again.
    `write_options` saves what was guessed as the project's replayproof.toml.
    `arguments` are those of the command line, from which the report makes its commands.
    `on_findings` hears of findings as they are found, apart from those that are the caller's.
    """
    if plan is not None and not re.fullmatch(r"[0-9a-f]{5,12}(-[0-9a-f]{4,12})?", plan):
        raise InputError(f'--plan: "{plan}" is not a plan. Copy it from the Replay line of a finding.')
    projects, given = list(map(locate, graph_names(graph))), given or AppOptions()
    settings = load_settings(projects[0], given, config)
    names, file = chosen_paths(settings.options, given, paths), projects[0].root / "replayproof.toml"
    if write_options:
        guessed_options.refuse_to_replace(file, settings.config_file, [each.name for each in projects])
    with contextlib.ExitStack() as stack:
        apps = [
            (stack.enter_context(running(project, load_settings(project, given, config, name))), name)
            for project in projects
            for name in names
        ]
        for app, name in apps:
            refuse_contradictions(app.settings.options, name)
        options, chosen = loading.run_options(app, options or Options()), app.settings.options
        stores = parse_stores(chosen.stores or ["sqlite"])
        for store in stores:
            refuse_unless_durable(store.name, store.capabilities)
        packages = [package for store in stores for package in store.packages]
        if chosen.from_thread and "://" in (chosen.db or ""):
            packages += parse_stores(["postgres"])[0].packages
        locks = loading.app_locks(
            app, chosen.envs, dataclasses.replace(options, extras=(*options.extras, *packages))
        )
        options.progress(
            f"Checking {_name_of([each.name for each in projects])}. This runs its nodes for real, "
            "many times, on a copy of the project and without the network."
        )
        with Workbench(options, locks) as bench:
            return check_on(
                bench,
                apps,
                stores,
                Path(out) if out else None,
                plan,
                file if write_options else None,
                arguments,
                on_findings,
            )


def _name_of(graphs: Sequence[str]) -> str:
    return graphs[0].partition("#")[0] if len(set(graphs)) > 1 else graphs[0]


def check_on(
    bench: Workbench,
    apps: Sequence[tuple[App, str | None]],
    stores: Sequence[Store],
    out: Path | None,
    plan: str | None = None,
    options_file: Path | None = None,
    arguments: Sequence[str] = (),
    on_findings: OnFindings | None = None,
) -> CheckRun:
    """In each of the bench's environments, which several checks can thus share. Each app has its path."""
    graphs = [app.project.name for app, _ in apps]
    trials, unloadable, failures, several = [], [], [], len(set(graphs)) > 1
    setups = list(itertools.product(bench.locks, stores, apps))
    with Meter(bench.options.progress, "trial runs") as meter:
        for environment, store, (app, path) in meter.over(setups, len(setups)):
            try:
                trial = trial_of(app, path, bench, environment, store)
            except InputError as failure:
                if not several:
                    raise
                failures.append(failure)
                if failure.savable != str(failure):  # Only the terminal may hold the text of its exception.
                    bench.options.progress(str(failure).partition("\n")[0])
                unloadable.append(unloadable_case(app, environment, store, failure.savable))
                continue
            trial.only_plan, trial.graph = plan, app.project.name.partition("#")[2] if several else None
            trials.append(trial)
    if not trials:
        raise failures[0]
    # Graphs that fail alike on each path would give one case twice.
    unloadable = list({case.id: case for case in unloadable}.values())
    run = _Check(bench, _name_of(graphs), trials, unloadable, arguments, on_findings).record(out)
    if options_file:
        guessed_options.write(trials[0], options_file)
        bench.options.progress(f"Wrote the guesses to {options_file.name}.")
    return run


class _Check:
    def __init__(
        self,
        bench: Workbench,
        name: str,
        trials: list[AppTrial],
        unloadable: list[Case],
        arguments: Sequence[str],
        on_findings: OnFindings | None,
    ) -> None:
        self._bench, self._name, self._trials, self._unloadable = bench, name, trials, unloadable
        self._scrub = Scrubber({}, bench.options.secrets)
        show_values = trials[0].rules.show_values
        self._command = saved_command(arguments, self._scrub, show_values=show_values)
        self._live = LiveFindings(trials, self._scrub, on_findings)
        self._errors: list[str] = []
        self._void: set[str] = set()

    def record(self, out: Path | None) -> CheckRun:
        trials, bench = self._trials, self._bench
        # These can show that the options do not work, and then nothing is written.
        cases = self._unloadable + [references.case_of(trial) for trial in trials]
        early = self._played(cases, "reference cases")
        declared = [case for trial in trials if trial.references.approved for case in declared_cases(trial)]
        early += self._played(declared, "cases with no mishap")
        for trial in trials:
            trial.own_faults |= {each.fault.identity for each in trial.sightings if each.is_unprovoked}
        later = list(self._later_cases())
        if (plan := trials[0].only_plan) and not any(
            plans_match(plan, case_mark(each)) for each in cases + declared + later
        ):
            raise InputError(
                f"--plan: this check has no plan {plan}. Give the options with which it was found."
            )
        folder, name = RunFolder.create(out, "check"), self._name
        with Recorder(folder, bench, cases, kind="check", selectors=[name], render=False) as recorder:
            try:
                recorder.expect(declared + later)
                results = recorder.metered(self._live.during(later, bench.run(later)))
                self._keep(recorder, itertools.chain(early, results))
            finally:
                limits = list(map(self._scrub.log, limits_of(trials)))
                summary = self._summary(limits)
                unmatched = [
                    f"The acceptance of {each} matches no finding." for each in summary.unmatched_acceptances
                ]
                recorder.not_tested = [*limits, *map(self._scrub.log, unused_options(trials) + unmatched)]
                folder.add_file(CHECK_FILE, readable_json(summary))
        report = check_page.render(open_run(folder.path), folder.path)
        return CheckRun(folder.path, recorder.result.manifest, report, summary)

    def _played(self, cases: list[Case], what: str) -> list[Evidence]:
        with Meter(self._bench.options.progress, what) as meter:
            results = list(meter.over(self._live.during(cases, self._bench.run(cases)), len(cases)))
        if refusal := next(filter(None, (trial.refusal for trial in self._trials)), None):
            if void := next((each.receipt for each in results if each.is_void), None):
                raise HarnessError(void.findings[0].observed)
            raise InputError(self._scrub.log(refusal))
        return results

    def _later_cases(self) -> Iterator[Case]:
        measured, plan = [trial for trial in self._trials if trial.is_measured], self._trials[0].only_plan
        cases = []
        for _, together in itertools.groupby(self._trials, lambda each: (each.environment, each.store)):
            group = list(together)
            cases += [gate_case(trial) for trial in group if trial.is_measured]
            cases += [
                case for trial in group if trial.is_measured and trial.is_whole for case in MishapCases(trial)
            ]
            cases += [reach_case(group)] if all(trial.is_measured for trial in group) else []
        for trial, other in itertools.permutations(measured, 2):
            if (trial.store, trial.prefix) == (other.store, other.prefix):
                cases += crossings(trial, other)
        return (case for case in cases if plan is None or plans_match(plan, case_mark(case)))

    def _keep(self, recorder: Recorder, results: Iterable[Evidence]) -> None:
        for result in results:
            receipt = result.receipt
            recorder.add(result)
            self._void.update([receipt.case] * result.is_void)
            parameters = receipt.inputs.parameters
            prefix = "".join(
                f'{name} "{parameters[name]}": ' for name in ("graph", "path") if name in parameters
            )
            self._errors += [
                f"{prefix}{each.observed}" for each in receipt.findings if each.verdict == "error"
            ]
            for plays in filter(None, (trial.histories.pop(receipt.case, None) for trial in self._trials)):
                recorder.folder.add_file(
                    f"{HISTORIES_FOLDER}{receipt.case}.json", saved_history.joined(plays)
                )

    def _summary(self, limits: list[str]) -> CheckSummary:
        first, accepted = self._trials[0], self._trials[0].app.settings.options.accept
        seen = (sighting for trial in self._trials for sighting in trial.sightings)
        findings = findings_of(
            (sighting for sighting in seen if sighting.case not in self._void), self._scrub
        )
        shown = {trial.prefix: trial for trial in reversed(self._trials) if trial.is_measured}
        return CheckSummary(
            graph=self._name,
            guessed=list(
                dict.fromkeys(line for each in self._trials for line in guessed_options.sentences(each))
            ),
            findings=findings,
            errors=list(dict.fromkeys(line for error in sorted(self._errors) for line in error.splitlines())),
            unmatched_acceptances=[] if first.only_plan else unmatched_acceptances(accepted, findings),
            gates=[table for trial in reversed(shown.values()) for table in gate_tables(trial)],
            not_covered=not_covered(self._trials, limits) if shown and not first.only_plan else None,
            command=self._command,
            tested=tested_in(self._trials),
            has_door=bool(first.app.settings.options.through),
        )
