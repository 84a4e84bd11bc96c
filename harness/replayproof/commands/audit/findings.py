"""From each thread's faults to its reasons, and from all threads to one finding for each cause."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from replayproof.commands.audit.lists import ThreadLists
from replayproof.findings.grouping import FaultSighting, finding_id, finding_of
from replayproof.findings.words import words_for
from replayproof.findings.words.deploys import FURTHER_CAUSES, TOPICS
from replayproof.judging.checkers.deploys.references import EXAMPLES
from replayproof.judging.checkers.deploys.scanned import Scanned
from replayproof.judging.faults import Fault, Severity
from replayproof.model.audit import STATUSES, AuditFinding, Cause, Reason, Status, Symptom, Thread, status_of
from replayproof.model.verdicts import Judgement

MOST_CAUSES, MOST_SYMPTOMS = 200, 10
_STATUS: dict[Severity, Status] = {"violated": "blocked", "hazard": "warning", "unknown": "unproven"}
# The thread's answer goes astray. The scan tells why, and a rehearsal shows what comes of it.
_STRAYINGS = (
    "node-missing",
    "task-lost",
    "task-changed",
    "subgraph-lost",
    "question-removed",
    "question-moved",
)
_SIGNS_OF_STRAYING = {
    ("question-lost", "deploy"),
    ("answer-ignored", "deploy"),
    ("answer-misrouted", "deploy"),
    ("effects-differ", "deploy/astray"),
}


class GraphPlace(NamedTuple):
    target: str
    """Its file and attribute, which are the same wherever the project lies."""
    line: str


def pass_of(fault: Fault) -> str:
    return "rehearsal" if fault.how.startswith("deploy") else "scan"


def in_order(causes: Iterable[Cause]) -> list[Cause]:
    """Blocking ones first, then by the number of threads."""
    return sorted(
        causes, key=lambda cause: (-STATUSES.index(cause.status), -cause.count, cause.code, cause.finding)
    )


@dataclasses.dataclass
class _Group:
    fault: Fault
    reason: Reason
    thread: Thread
    """These three are of the first thread with this cause."""
    symptoms: dict[str, Symptom] = dataclasses.field(default_factory=dict)


class AuditTally:
    """Counts threads by status and by cause, in memory that does not grow with their number."""

    def __init__(
        self,
        spool: Path,
        graphs: Mapping[str | None, GraphPlace],
        accept: Mapping[str, str],
        clean: Callable[[str], str],
    ) -> None:
        """`graphs` is by name, and has `None` for the threads whose graph is unknown."""
        self.counts: dict[Status, int] = dict.fromkeys(STATUSES, 0)
        self.matched: set[str] = set()
        """The accepted ids that some thread has."""
        self.lists: ThreadLists[str] = ThreadLists(
            spool, lambda key: f"{self._groups[key].reason.code}-{key}"
        )
        self._graphs, self._accept, self._clean = graphs, accept, clean
        self._groups: dict[str, _Group] = {}
        self._blocked: collections.Counter[str] = collections.Counter()
        self._reason = functools.lru_cache(maxsize=4096)(self._reason_for)

    def reasons(self, faults: Sequence[Fault], graph: str | None) -> list[Reason]:
        """One for each fault. A symptom belongs to its cause's finding, and is accepted with it."""
        reasons, root = [], None
        for fault in faults:
            reason, is_sign = self._reason(fault, graph), (fault.code, fault.how) in _SIGNS_OF_STRAYING
            if root and is_sign:
                reason = replace(reason, finding=root.finding, accepted=root.accepted)
            elif not root and fault.verdict == "violated" and (is_sign or fault.code in _STRAYINGS):
                root = reason
            reasons.append(reason)
        return reasons

    def status(self, faults: Sequence[Fault], graph: str | None) -> Status:
        return status_of(self.reasons(faults, graph)) if faults else "ok"

    def add(self, scanned: Scanned, faults: Sequence[Fault], *, rehearsed: bool, is_unproven: bool) -> Thread:
        reasons = self.reasons(faults, scanned.graph) if faults else []
        status = status_of(reasons) if reasons else "ok"
        status = "unproven" if is_unproven and status == "ok" else status
        thread = Thread(
            scanned.thread_id, status, reasons, scanned.state, scanned.at, rehearsed, scanned.graph
        )
        self.counts[status] += 1
        if faults:
            self._group(thread, faults)
        return thread

    def conclusions(self) -> tuple[list[Cause], list[AuditFinding]]:
        causes, findings = [], {}
        for key, listed in self.lists.groups().items():
            group = self._groups[key]
            findings[key] = finding = self._finding(key, group, listed.count)
            cause = Cause(
                code=group.reason.code,
                detail=finding.summary,
                status=group.reason.status,
                count=listed.count,
                sample_ids=listed.sample_ids,
                consequence=finding.cause,
                repair=finding.remedy,
                file=listed.file,
                paths=group.reason.paths,
                values=group.reason.values,
                symptoms=list(group.symptoms.values()),
                at=[node for node in group.thread.at if "__start__" not in node],
                finding=key,
            )
            causes.append(cause)
        causes = in_order(causes)
        return causes, [findings[cause.finding] for cause in causes]

    def faults(self) -> list[Fault]:
        """The first of each cause."""
        return [group.fault for group in self._groups.values()]

    def judgements(self, of_pass: str) -> list[Judgement]:
        """For the receipt of the scan or the rehearsal. No words and no acceptance change them."""
        blocked = self._blocked[of_pass]
        found = [
            Judgement(f"threads that the {of_pass} blocks", blocked, 0, "violated" if blocked else "holds")
        ]
        for key, listed in sorted(self.lists.groups().items()):
            fault = self._groups[key].fault
            if pass_of(fault) == of_pass and fault.verdict != "unknown":
                found.append(
                    Judgement(f"{fault.code} {key}", listed.count, 0, fault.verdict, code=fault.code)
                )
        return found

    def _group(self, thread: Thread, faults: Sequence[Fault]) -> None:
        keys: dict[str, str] = {}
        for fault, reason in zip(faults, thread.reasons, strict=True):
            own = self._reason(fault, thread.graph).finding
            if own != reason.finding:
                self._note_symptom(self._groups[keys[reason.finding]], own, reason, thread.thread_id)
                continue
            self.matched.update([own] if reason.accepted else [])
            is_listed = own in self._groups or len(self._groups) < MOST_CAUSES
            keys[own] = (
                own if is_listed else finding_id([fault.code, fault.how, fault.verdict, reason.accepted])
            )
            self._groups.setdefault(keys[own], _Group(fault, reason, thread))
        for key in dict.fromkeys(keys.values()):
            self.lists.add(key, thread.thread_id)
        self._blocked.update({pass_of(fault) for fault in faults if fault.verdict == "violated"})

    def _note_symptom(self, group: _Group, key: str, reason: Reason, thread_id: str) -> None:
        if known := group.symptoms.get(key):
            group.symptoms[key] = replace(known, count=known.count + 1)
        elif len(group.symptoms) < MOST_SYMPTOMS:
            group.symptoms[key] = Symptom(
                reason.code, reason.detail, 1, [thread_id], reason.paths, reason.values
            )

    def _identity(self, fault: Fault, graph: str | None) -> list[object]:
        """With the verdict, so that accepting a warning does not accept the block that it may become."""
        facts = sorted((name, repr(fact)) for name, fact in fault.without_facts(*EXAMPLES).facts.items())
        return [*fault.identity, fault.how, facts, self._graphs[graph].target, fault.verdict]

    def _reason_for(self, fault: Fault, graph: str | None) -> Reason:
        words, own_id = words_for(fault), finding_id(self._identity(fault, graph))
        return Reason(
            code=words.code,
            detail=self._clean(words.summary),
            status=_STATUS[fault.verdict],
            topic=next((part for part in fault.how.split("/") if part in TOPICS), ""),
            paths=fault.facts.get("exact", ()),
            values=self._clean("; ".join(words.details)),
            finding=own_id,
            # What could not be judged is not mended by accepting it.
            accepted=own_id in self._accept and fault.verdict != "unknown",
        )

    def _finding(self, key: str, group: _Group, count: int) -> AuditFinding:
        fault, graph = group.fault, group.thread.graph
        is_of_the_new_code = fault.line and fault.facts.get("side") != "old"
        finding = finding_of(
            AuditFinding,
            self._identity(fault, graph),
            [FaultSighting(fault, pass_of(fault))],
            where=str(fault.line) if is_of_the_new_code else self._graphs[graph].line,
            accept=self._accept if group.reason.accepted else {},
            clean=self._clean,
            graph=graph,
            count=count,
        )
        summary = finding.summary if key == finding.id else FURTHER_CAUSES
        return replace(finding, id=key, code=fault.code, summary=summary)
