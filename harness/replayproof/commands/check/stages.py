"""Runs a check's cases in stages. Each stage is planned from the results of those before it."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from replayproof.apps import saved_history
from replayproof.apps.command_line import saved_command
from replayproof.commands.check import guessed_options
from replayproof.commands.check.coverage import not_covered, tested_in
from replayproof.commands.check.declared_cases import crossings, declared_cases, gate_case, reach_case
from replayproof.commands.check.findings import findings_of, gate_tables
from replayproof.commands.check.mishap_cases import MishapCases
from replayproof.commands.check.notes import limits_of, unused_options
from replayproof.commands.check.player import case_mark
from replayproof.commands.check.references import reference_case
from replayproof.commands.check.result import CheckRun
from replayproof.commands.check.search.cases import confirming_cases, obstacle_to_the_search, search_case
from replayproof.commands.check.trial import AppTrial, CaseResult, Limits, PlanSighting, SearchResult
from replayproof.errors import HarnessError, InputError
from replayproof.findings.grouping import unmatched_acceptances
from replayproof.model.check import (
    CHECK_FILE,
    HISTORIES_FOLDER,
    AppFinding,
    CheckSummary,
    plan_prefix,
    plans_match,
)
from replayproof.plays.events import Call
from replayproof.receipts import RunFolder, open_run, readable_json
from replayproof.report.check import page as check_page
from replayproof.runner import Case, Evidence, Recorder, Workbench
from replayproof.runner.meter import Meter
from replayproof.runner.scrubbing import Scrubber

OnFindings = Callable[[list[AppFinding]], None]


class CheckStages:
    def __init__(self, bench: Workbench, name: str, trials: list[AppTrial], tell: OnFindings | None) -> None:
        self._bench, self._name, self._tell = bench, name, tell
        self._trials, self._only_plan = {trial.key: trial for trial in trials}, trials[0].only_plan
        self._options, self._scrub = trials[0].options, Scrubber({}, bench.options.secrets)
        self._sightings: list[PlanSighting] = []
        self._limits: list[str] = []
        self._errors: list[str] = []
        self._told: set[str] = set()
        self._searches: dict[object, SearchResult] = {}
        self._unwritten: list[Case] = []

    @property
    def trials(self) -> list[AppTrial]:
        return list(self._trials.values())

    def record(self, out: Path | None, unloadable: list[Case], arguments: Sequence[str]) -> CheckRun:
        # These can show that the options do not work, and then nothing is written.
        first = unloadable + list(map(reference_case, self.trials))
        early = self._before_writing(first, "reference cases")
        declared = self._declared_cases(self.trials)
        early += self._before_writing(declared, "cases with no mishap")
        later = self._chosen(self._mishap_cases(self.trials))
        # A plan that one of these has needs no search.
        searches = (
            [] if self._only_plan and (later or self._chosen(first + declared)) else self._search_cases()
        )
        if self._only_plan:
            early += self._before_writing(searches, "searches")
            early += self._of_the_ways(lambda cases: self._before_writing(cases, "cases of found paths"))
            later, searches = later + self._chosen(self._last_cases()), []
            if not (later or self._reach_cases() or any(self._is_chosen(ended) for ended in early)):
                raise InputError(
                    f"--plan: this check has no plan {self._only_plan}. "
                    "Give the options with which it was found."
                )
        folder = RunFolder.create(out, "check")
        with Recorder(
            folder, self._bench, first, kind="check", selectors=[self._name], render=False
        ) as recorder:

            def stage(cases: list[Case]) -> list[Evidence]:
                recorder.expect(cases)
                self._keep(recorder, recorder.metered(self._run(cases)))
                return []

            try:
                recorder.expect(self._unwritten[len(first) :])
                self._keep(recorder, early)
                stage(searches + later)
                if not self._only_plan:
                    self._of_the_ways(stage)
                    stage(list(self._last_cases()))
                stage(self._reach_cases())
            finally:
                limits = list(map(self._scrub.log, limits_of(self.trials, self._limits)))
                summary = self._summary(limits, arguments)
                notes = unused_options(self.trials)
                notes += [
                    f"The acceptance of {id_} matches no finding." for id_ in summary.unmatched_acceptances
                ]
                recorder.not_tested = [*limits, *map(self._scrub.log, notes)]
                folder.add_file(CHECK_FILE, readable_json(self._savable(summary)))
        report = check_page.render(open_run(folder.path), folder.path)
        return CheckRun(folder.path, recorder.result.manifest, report, summary)

    def _declared_cases(self, trials: Iterable[AppTrial]) -> list[Case]:
        measured = [self._trials[trial.key] for trial in trials]
        measured = [trial for trial in measured if trial.baseline.references.approved]
        return [case for trial in measured for case in declared_cases(trial, self._limits_of(trial))]

    def _mishap_cases(self, trials: Sequence[AppTrial]) -> Iterator[Case]:
        sound = [trial for trial in trials if trial.baseline.is_sound]
        for trial in sound:
            if not trial.control.end.raised:  # Otherwise nothing can show what a mishap adds.
                yield from MishapCases(trial, self._limits_of(trial))
        for trial, other in itertools.permutations(sound, 2):
            if (trial.store, trial.prefix) == (other.store, other.prefix) and not trial.is_generated:
                yield from crossings(trial, other)

    def _search_cases(self) -> list[Case]:
        """What a conversation leads to does not depend on the store, so one serves."""
        cases = []
        for trial in self.trials if "search" not in self._options.skip else ():
            if obstacle := obstacle_to_the_search(trial):
                self._searches[trial.key] = SearchResult(obstacle=obstacle)
            elif trial.store == self.trials[0].store:
                cases.append(search_case(trial, self._paths_beside(trial), may_fork=self._bench.options.fork))
        return cases

    def _of_the_ways(self, run: Callable[[list[Case]], list[Evidence]]) -> list[Evidence]:
        """Makes paths of the ways that the search has found, and runs their cases with no mishap."""
        searches = (self._searches.get(key, SearchResult()) for key in list(self._trials))
        ways = {way.key: way for search in searches for way in search.ways if way.key not in self._trials}
        self._trials |= ways
        return run(list(map(reference_case, ways.values()))) + run(self._declared_cases(ways.values()))

    def _last_cases(self) -> Iterator[Case]:
        for group in _by_setup(trial for trial in self.trials if trial.baseline.is_sound):
            yield from (gate_case(trial, self._paths_beside(trial)) for trial in group)
            yield from self._mishap_cases([trial for trial in group if trial.is_generated])
            searches = (self._searches.get(trial.key, SearchResult()) for trial in group)
            yield from confirming_cases(
                [suspect for search in searches for suspect in search.suspects], group
            )

    def _paths_beside(self, trial: AppTrial) -> list[AppTrial]:
        own = trial.environment, trial.store, trial.graph
        return [
            other
            for other in self.trials
            if other.baseline.is_sound and (other.environment, other.store, other.graph) == own
        ]

    def _is_chosen(self, ended: Evidence) -> bool:
        inputs = ended.receipt.inputs
        return plans_match(self._only_plan or "", plan_prefix(inputs.scenario, inputs.parameters))

    def _savable(self, summary: CheckSummary) -> CheckSummary:
        """A pin repeats the input and the answers, which may be the user's."""
        given = self._options
        are_ours = "input" in self.trials[0].guesses.options and not (
            given.then or given.answers or given.rejections
        )
        if given.show_values or (are_ours and not (given.replies or given.context or given.from_thread)):
            return summary
        findings = [msgspec.structs.replace(finding, pin=None) for finding in summary.findings]
        return msgspec.structs.replace(summary, findings=findings)

    def _reach_cases(self) -> list[Case]:
        groups = (
            group
            for group in _by_setup(self.trials)
            if all(trial.baseline.is_sound or trial.is_generated for trial in group)
        )
        return self._chosen(reach_case(group, self._sightings) for group in groups)

    def _chosen(self, cases: Iterable[Case]) -> list[Case]:
        return [
            case for case in cases if not self._only_plan or plans_match(self._only_plan, case_mark(case))
        ]

    def _limits_of(self, trial: AppTrial) -> Limits:
        return Limits(trial.prefix, self._limits)

    def _before_writing(self, cases: list[Case], what: str) -> list[Evidence]:
        self._unwritten += cases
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
                self._searches |= {result.trial.key: result.search} if result.search else {}
            while due and due[-1] in ended:
                if sightings := ended.pop(due.pop()):
                    seen += sightings
                    self._tell_the_new(seen)
            yield evidence

    def _tell_the_new(self, sightings: list[PlanSighting]) -> None:
        found = findings_of(sightings, self._scrub) if self._tell else []
        own = [finding for finding in found if finding.scope == "app" or self.trials[0].has_a_caller]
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
        shown: dict[str, AppTrial] = {}
        asked: set[object] = set()
        for trial in (trial for trial in trials if trial.baseline.is_sound):
            places = {*trial.reach.asked, *(call.place for call in trial.control.events(Call))}
            # A generated path has a table only for a question or a call that no earlier one shows.
            if trial.prefix not in shown and not (trial.is_generated and places <= asked):
                shown[trial.prefix] = trial
                asked |= places
        declared = [trial for trial in trials if not trial.is_generated]
        return CheckSummary(
            graph=self._name,
            guessed=list(
                dict.fromkeys(line for trial in declared for line in guessed_options.sentences(trial))
            ),
            findings=findings,
            errors=list(dict.fromkeys(line for error in sorted(self._errors) for line in error.splitlines())),
            unmatched_acceptances=[] if self._only_plan else unmatched_acceptances(options.accept, findings),
            gates=[table for trial in shown.values() for table in gate_tables(trial, self._sightings)],
            not_covered=not_covered(trials, limits, self._searches)
            if shown and not self._only_plan
            else None,
            command=saved_command(arguments, self._scrub, show_values=options.show_values),
            tested=tested_in(trials, [self._searches[key] for key in self._trials if key in self._searches]),
            has_door=trials[0].has_a_caller,
        )


def _by_setup(trials: Iterable[AppTrial]) -> list[list[AppTrial]]:
    """The paths and graphs of each environment and store."""
    groups: dict[object, list[AppTrial]] = {}
    for trial in trials:
        groups.setdefault((trial.environment, trial.store), []).append(trial)
    return list(groups.values())
