"""Resumes copies of the sampled threads under the old code and the new, with each answer."""

import dataclasses
import shutil
from pathlib import Path
from typing import Any

from replayproof.apps.answers import as_answer
from replayproof.commands.audit.comparison import Asked, Change, Comparison, Raised, Trace
from replayproof.commands.audit.scanning import Kind, Scanned
from replayproof.commands.audit.sides import EVERY_TOOL
from replayproof.commands.audit.sides import CodeVersion as Side
from replayproof.errors import InputError
from replayproof.model.audit import Reason, Rehearsed, status_of
from replayproof.plays.conversation import Conversation
from replayproof.plays.differences import Generated
from replayproof.plays.events import Ask, Call, Wrote
from replayproof.plays.host import PlayedCopy, Rehearse
from replayproof.plays.plan import Look, Plan, Respond
from replayproof.runner import Workbench

_PAUSES = 5
_PLAN = Plan([Look(), Respond(pauses=1, insists=True), Respond()], "free", inspects=True)
_NO_REPLY = "an error for a model call that no scripted reply matches"


@dataclasses.dataclass(frozen=True)
class Rehearsal:
    reasons: dict[str, list[Reason]]
    """By the id of each rehearsed thread."""
    harmed: set[Kind]
    totals: Rehearsed
    notes: list[str]

    def reasons_for(self, thread: Scanned) -> list[Reason]:
        if thread.thread_id in self.reasons:
            return self.reasons[thread.thread_id]
        if thread.kind in self.harmed and all(status != "blocked" for status, _, _ in thread.reasons):
            return [Reason("rehearsal-alike", "a thread of the same kind is blocked in rehearsal", "warning")]
        return []


class Stage:
    def __init__(self, bench: Workbench, old: Side, new: Side, sample: list[Scanned], copies: Path) -> None:
        self._bench, self._sample, self._copies = bench, sample, copies
        self._old, self._new = old.for_rehearsal(), new.for_rehearsal()
        self._options = new.app.settings.options
        self._fired: set[str] = set()
        self._refused: set[str] = set()

    def rehearse(self) -> Rehearsal:
        answers = [*self._options.answers, *self._options.rejections]
        if not answers and any(thread.state == "waiting" for thread in self._sample):
            raise InputError("--rehearse needs what a reviewer would say. Give --answer, and --reject too.")
        reasons: dict[str, list[Reason]] = {thread.thread_id: [] for thread in self._sample}
        unjudged = set(reasons)
        for number, answer in enumerate((answers or [None]) if self._sample else [], 1):
            self._bench.options.progress(f"Rehearsing {len(reasons)} of the threads with answer {number}")
            for thread, (found, judged) in zip(self._sample, self._compare(answer), strict=True):
                label = f"with answer {number}, " if len(answers) > 1 else ""
                reasons[thread.thread_id] += [
                    Reason(each.code, label + each.detail, each.status) for each in found
                ]
                unjudged -= {thread.thread_id} if judged else set()
        harmed = {each.kind for each in self._sample if status_of(reasons[each.thread_id]) == "blocked"}
        inconclusive = sum(
            each.state == "waiting" and each.as_thread(reasons[each.thread_id]).status != "blocked"
            for each in self._sample
            if each.thread_id in unjudged
        )
        kinds = len({thread.kind for thread in self._sample})
        return Rehearsal(
            reasons, harmed, Rehearsed(len(reasons), kinds, len(answers), inconclusive), self._notes()
        )

    def _compare(self, answer: Any) -> list[tuple[list[Reason], bool]]:
        """For each thread, its reasons and whether the old code got through."""
        generated = Generated(ignore=tuple(self._options.ignore)).knowing(as_answer(answer).value)
        before, after = self._play(self._old, answer), self._play(self._new, answer)
        # Only a second run of the old code tells a made-up id from a stored one, and chance from change.
        again = self._play(self._old, answer)
        results = []
        for old, control, new in zip(before, again, after, strict=True):
            comparison = Comparison(
                generated.learning(old.values(), control.values()), self._options.show_values
            )
            unstable = {change.subject for change in comparison.changes(old, control)}
            found = [_settled(change, unstable) for change in comparison.changes(old, new)]
            if old.raised:
                detail = f"the old code raises {comparison.describe(old.raised)}"
                found.append(Reason("rehearsal-inconclusive", detail, "warning"))
            results.append((list(dict.fromkeys(found)), old.raised is None))
        return results

    def _play(self, side: Side, answer: Any) -> list[Trace]:
        """In a process of its own, so that what one answer did cannot colour the next."""
        with self._bench.lab(side.app.subject, side.lock.name) as lab:
            if (self._copies / "app").exists():
                shutil.copyfile(self._copies / "app", lab.dir / "private.sqlite")
            process = side.process(lab, f"rehearsal-{side.label}")
            traces, conversation = (
                [],
                Conversation([], [as_answer(answer)], [], 1 + (self._options.pauses or _PAUSES)),
            )
            for number, thread in enumerate(self._sample):
                missed = len(side.app.unanswered(lab))
                file = str(self._copies / str(number))
                played = process.request(
                    Rehearse(file, thread.thread_id, self._options.serializer, _PLAN, conversation)
                )
                trace = _trace(played)
                if len(unanswered := side.app.unanswered(lab)) > missed:
                    # Even if the app caught the error, it did not do what it would with a model.
                    trace = dataclasses.replace(trace, raised=Raised(_NO_REPLY, "", unanswered[-1]))
                traces.append(trace)
                self._fired.update(trace.effects)
            self._refused.update(side.app.refused(process))
            return traces

    def _notes(self) -> list[str]:
        named = [effect.name for effect in self._new.app.settings.effects if effect != EVERY_TOOL]
        notes = [
            f"{name} never fired in a rehearsal, so nothing is known of it."
            for name in named
            if name not in self._fired
        ]
        if not named:
            notes.append("No --effect was named, so of the actions only tool calls were compared.")
        if self._refused:
            where = (
                f": {', '.join(sorted(self._refused))}"
                if self._options.show_values
                else " (--show-values names them)"
            )
            notes.append(f"The guard refused connections{where}, so what depends on them was not rehearsed.")
        return notes


def _settled(change: Change, unstable: set[str]) -> Reason:
    if change.subject in unstable:
        return Reason("rehearsal-unstable", f"{change.subject} varies from run to run", "warning")
    return change.reason


def _trace(played: PlayedCopy) -> Trace:
    history, rounds = played.history, []
    for exchange in history.exchanges[1:]:
        asks = sorted(
            (each for each in exchange.events if isinstance(each, Ask)), key=lambda each: each.by.task
        )
        rounds.append([Asked(each.by.node, each.value, each.answered, each.answer) for each in asks])
    effects: dict[str, list[Any]] = {}
    for call in (each.event for each in history.each(Call)):
        effects.setdefault(call.effect, []).append({"arguments": call.arguments, "(key)": call.key})
    writers: dict[str, list[str]] = {}
    for wrote in (each.event for each in history.each(Wrote)):
        for key in wrote.keys:
            writers.setdefault(key, []).append(wrote.by.node.partition("/")[0])
    first, end = history.exchanges[0].stop, history.end
    shown = sum(each.kind != "breakpoint" for each in first.questions) if first and not first.raised else None
    place = f"{end.raised.line.file}, line {end.raised.line.number}" if end.raised and end.raised.line else ""
    raised = Raised(end.raised.type, place, end.raised.message) if end.raised else None
    state = None if raised else end.state if isinstance(end.state, dict) else {"__root__": end.state}
    return Trace(shown, rounds, effects, state, writers, played.nodes, played.keys, raised)
