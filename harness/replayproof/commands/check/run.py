"""A whole check: the references first, then what the user declared, then the mishaps."""

import contextlib
import dataclasses
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from replayproof.apps import loading, saved_history
from replayproof.apps.command_line import saved_command
from replayproof.apps.launch import App, running
from replayproof.apps.options import AppOptions
from replayproof.apps.project import graph_names, locate
from replayproof.apps.settings import load_settings
from replayproof.commands.check import guessed_options
from replayproof.commands.check.cases import verdict_case
from replayproof.commands.check.coverage import not_covered, tested_in
from replayproof.commands.check.declared_cases import crossings, declared_cases, gate_case, reach_case
from replayproof.commands.check.findings import findings_of, gate_tables
from replayproof.commands.check.mishap_cases import MishapCases
from replayproof.commands.check.notes import limits_of, unused_options
from replayproof.commands.check.player import case_mark
from replayproof.commands.check.preparation import (
    chosen_paths,
    refuse_contradictions,
    refuse_unless_durable,
    trial_of,
)
from replayproof.commands.check.references import reference_case
from replayproof.commands.check.result import CheckRun
from replayproof.commands.check.trial import AppTrial, CaseResult, Limits, PlanSighting
from replayproof.errors import HarnessError, InputError
from replayproof.findings.grouping import unmatched_acceptances
from replayproof.model.check import CHECK_FILE, HISTORIES_FOLDER, AppFinding, CheckSummary, plans_match
from replayproof.receipts import RunFolder, open_run, readable_json
from replayproof.report.check import page as check_page
from replayproof.runner import Case, Evidence, Options, Recorder, Workbench
from replayproof.runner.meter import Meter
from replayproof.runner.scrubbing import Scrubber
from replayproof.stores import Store, parse_stores

OnFindings = Callable[[list[AppFinding]], None]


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
        guessed_options.refuse_to_replace(file, settings.config_file, [project.name for project in projects])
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
            f"Checking {_name_of([project.name for project in projects])}. This runs its nodes for real, "
            "many times, on a copy of the project and without the network."
        )
        with Workbench(options, locks) as bench:
            run_folder, options_file = Path(out) if out else None, file if write_options else None
            return check_on(bench, apps, stores, run_folder, plan, options_file, arguments, on_findings)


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
    trials, unloadable, failures, several = [], {}, [], len(set(graphs)) > 1
    setups = list(itertools.product(bench.locks, stores, apps))
    with Meter(bench.options.progress, "trial runs") as meter:
        for environment, store, (app, path) in meter.over(setups, len(setups)):
            graph = app.project.name.partition("#")[2] if several else None
            try:
                trial = trial_of(app, path, bench, environment, store)
                trials.append(dataclasses.replace(trial, graph=graph, only_plan=plan))
            except InputError as failure:
                # One graph of several that cannot be loaded must not keep the others from their verdict.
                if not several:
                    raise
                failures.append(failure)
                if failure.savable != str(failure):  # Only the terminal may hold the text of its exception.
                    bench.options.progress(str(failure).partition("\n")[0])
                told = "the_graph_loads", "The graph is imported.", [failure.savable]
                case = verdict_case(app, environment, store, {}, *told, graph=graph)
                unloadable[case.id] = case  # A graph that fails alike on each path is one case.
    if not trials:
        raise failures[0]
    check = _Check(bench, _name_of(graphs), trials, on_findings)
    run = check.record(out, [*unloadable.values()], arguments)
    if options_file:
        guessed_options.write(check.trials[0], options_file)
        bench.options.progress(f"Wrote the guesses to {options_file.name}.")
    return run


class _Check:
    """Runs the cases in stages. Each stage is planned from the results of those before it."""

    def __init__(self, bench: Workbench, name: str, trials: list[AppTrial], tell: OnFindings | None) -> None:
        self._bench, self._name, self._tell = bench, name, tell
        self._trials, self._only_plan = {trial.key: trial for trial in trials}, trials[0].only_plan
        self._options, self._scrub = trials[0].options, Scrubber({}, bench.options.secrets)
        self._sightings: list[PlanSighting] = []
        self._limits: list[str] = []
        self._errors: list[str] = []
        self._told: set[str] = set()

    @property
    def trials(self) -> list[AppTrial]:
        return list(self._trials.values())

    def record(self, out: Path | None, unloadable: list[Case], arguments: Sequence[str]) -> CheckRun:
        # These can show that the options do not work, and then nothing is written.
        first = unloadable + list(map(reference_case, self.trials))
        early = self._before_writing(first, "reference cases")
        measured = [trial for trial in self.trials if trial.baseline.references.approved]
        declared = [case for trial in measured for case in declared_cases(trial, self._limits_of(trial))]
        early += self._before_writing(declared, "cases with no mishap")
        later, last = self._chosen(self._later_cases()), self._reach_cases()
        if self._only_plan and not self._chosen(first + declared + later + last):
            raise InputError(
                f"--plan: this check has no plan {self._only_plan}. Give the options with which it was found."
            )
        folder = RunFolder.create(out, "check")
        with Recorder(
            folder, self._bench, first, kind="check", selectors=[self._name], render=False
        ) as recorder:
            try:
                recorder.expect(declared + later + last)
                self._keep(recorder, itertools.chain(early, recorder.metered(self._run(later))))
                # Planned again, with what the mishaps have reached.
                self._keep(recorder, recorder.metered(self._run(self._reach_cases())))
            finally:
                limits = list(map(self._scrub.log, limits_of(self.trials, self._limits)))
                summary = self._summary(limits, arguments)
                notes = unused_options(self.trials)
                notes += [
                    f"The acceptance of {id_} matches no finding." for id_ in summary.unmatched_acceptances
                ]
                recorder.not_tested = [*limits, *map(self._scrub.log, notes)]
                folder.add_file(CHECK_FILE, readable_json(summary))
        report = check_page.render(open_run(folder.path), folder.path)
        return CheckRun(folder.path, recorder.result.manifest, report, summary)

    def _later_cases(self) -> Iterator[Case]:
        sound = [trial for trial in self.trials if trial.baseline.is_sound]
        for group in _by_setup(sound):
            yield from map(gate_case, group)
            for trial in group:
                if not trial.control.end.raised:  # Otherwise nothing can show what a mishap adds.
                    yield from MishapCases(trial, self._limits_of(trial))
        for trial, other in itertools.permutations(sound, 2):
            if (trial.store, trial.prefix) == (other.store, other.prefix):
                yield from crossings(trial, other)

    def _reach_cases(self) -> list[Case]:
        groups = (
            group for group in _by_setup(self.trials) if all(trial.baseline.is_sound for trial in group)
        )
        return self._chosen(reach_case(group, self._sightings) for group in groups)

    def _chosen(self, cases: Iterable[Case]) -> list[Case]:
        return [
            case for case in cases if not self._only_plan or plans_match(self._only_plan, case_mark(case))
        ]

    def _limits_of(self, trial: AppTrial) -> Limits:
        return Limits(trial.prefix, self._limits)

    def _before_writing(self, cases: list[Case], what: str) -> list[Evidence]:
        with Meter(self._bench.options.progress, what) as meter:
            ended = list(meter.over(self._run(cases), len(cases)))
        problems = {
            evidence.receipt.case: evidence.result.bad_options for evidence in ended if evidence.result
        }
        if problem := next(filter(None, (problems.get(case.id) for case in cases)), None):
            if void := next((evidence.receipt for evidence in ended if evidence.is_void), None):
                raise HarnessError(void.findings[0].observed)
            raise InputError(self._scrub.log(problem))
        return ended

    def _run(self, cases: list[Case]) -> Iterator[Evidence]:
        """Findings are told in the order of the cases, so that it does not matter which job ends first."""
        due, seen = [case.id for case in reversed(cases)], list(self._sightings)
        ended: dict[str, list[PlanSighting]] = {}
        for evidence in self._bench.run(cases):
            result: CaseResult | None = evidence.result
            ended[evidence.receipt.case] = result.sightings if result and not evidence.is_void else []
            self._sightings += ended[evidence.receipt.case]
            if result:
                self._trials[result.trial.key] = self._trials[result.trial.key].after(result)
                self._limits += result.limits.sentences
            while due and due[-1] in ended:
                if sightings := ended.pop(due.pop()):
                    seen += sightings
                    self._tell_the_new(seen)
            yield evidence

    def _tell_the_new(self, sightings: list[PlanSighting]) -> None:
        found = findings_of(sightings, self._scrub) if self._tell else []
        own = [finding for finding in found if finding.scope == "app" or self._options.through]
        if self._tell and (new := [finding for finding in own if finding.id not in self._told]):
            self._told.update(finding.id for finding in new)
            self._tell(new)

    def _keep(self, recorder: Recorder, ended: Iterable[Evidence]) -> None:
        for evidence in ended:
            recorder.add(evidence)
            receipt, names = evidence.receipt, evidence.receipt.inputs.parameters
            prefix = "".join(f'{kind} "{names[kind]}": ' for kind in ("graph", "path") if kind in names)
            self._errors += [
                f"{prefix}{check.observed}" for check in receipt.findings if check.verdict == "error"
            ]
            if evidence.result and (plays := evidence.result.saved_histories):
                recorder.folder.add_file(
                    f"{HISTORIES_FOLDER}{receipt.case}.json", saved_history.joined(plays)
                )

    def _summary(self, limits: list[str], arguments: Sequence[str]) -> CheckSummary:
        trials, options, findings = self.trials, self._options, findings_of(self._sightings, self._scrub)
        shown = {trial.prefix: trial for trial in reversed(trials) if trial.baseline.is_sound}
        return CheckSummary(
            graph=self._name,
            guessed=list(
                dict.fromkeys(line for trial in trials for line in guessed_options.sentences(trial))
            ),
            findings=findings,
            errors=list(dict.fromkeys(line for error in sorted(self._errors) for line in error.splitlines())),
            unmatched_acceptances=[] if self._only_plan else unmatched_acceptances(options.accept, findings),
            gates=[table for trial in reversed(shown.values()) for table in gate_tables(trial)],
            not_covered=not_covered(trials, limits) if shown and not self._only_plan else None,
            command=saved_command(arguments, self._scrub, show_values=options.show_values),
            tested=tested_in(trials),
            has_door=bool(options.through),
        )


def _by_setup(trials: Iterable[AppTrial]) -> list[list[AppTrial]]:
    """The paths and graphs of each environment and store."""
    return [
        list(group) for _, group in itertools.groupby(trials, lambda trial: (trial.environment, trial.store))
    ]
