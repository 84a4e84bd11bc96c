"""What the terminal shows of a check."""

import textwrap
from collections.abc import Iterator, Sequence

from replayproof.apps.command_line import replay_command
from replayproof.cli.summary import say_counts
from replayproof.cli.terminal import one_line, say, say_line
from replayproof.commands.check import CheckRun
from replayproof.model.check import AppFinding, CheckSummary, GateTable
from replayproof.report.check.page import headline, told, unreached
from replayproof.report.check.tested import CALLER_HEADING, tested_sentence

_WIDTH = 110


class CheckPrinter:
    def __init__(self, arguments: Sequence[str], *, err: bool) -> None:
        self._arguments, self._err = arguments, err
        self._printed: dict[str, AppFinding] = {}
        self._explained: dict[tuple[str, ...], str] = {}
        """By graph, code and cause: the id of the hazard that was told in full."""

    def findings(self, findings: Sequence[AppFinding]) -> None:
        for finding in findings:
            self._printed[finding.id] = finding
            self._first_line(finding)
            # A kill can repeat each of an agent's twenty tools, and nobody reads that twenty times.
            stands_alone = finding.verdict == "violated" or finding.accepted or finding.details or finding.pin
            kind = (finding.id,) if stands_alone else (finding.graph, finding.code, finding.cause)
            if (first := self._explained.setdefault(kind, finding.id)) != finding.id:
                self._paragraph(f"It has the cause of {first}, and the report has its steps.")
            elif not finding.accepted:
                for line in told(finding):
                    self._paragraph(line)
                if finding.pin:
                    say(
                        "\n".join(
                            [
                                "  To keep it as a path:",
                                *(f"    {one_line(line)}" for line in finding.pin.splitlines()),
                            ]
                        ),
                        err=self._err,
                    )
                say_line(f"  Replay: {replay_command(self._arguments, finding.plan)}", err=self._err)
            elif finding.reason:
                self._paragraph(f"Reason: {finding.reason}")
            say(err=self._err)

    def ending(self, run: CheckRun) -> None:
        summary, err = run.summary, self._err
        own = [finding for finding in summary.findings if not summary.folds(finding)]
        self.findings([finding for finding in own if finding.id not in self._printed])
        for error in summary.errors:
            say_line(f"error: {error}", verdict="error", err=err)
        for table in summary.gates:
            say("\n".join(map(one_line, _gate_lines(table, summary=summary))) + "\n", err=err)
        self._gaps(run)
        if risen := sorted(self._printed.keys() - {finding.id for finding in own}):
            say_line(f"note: Later cases showed these hazards to be violations: {', '.join(risen)}.", err=err)
        self._caller_block(list(filter(summary.folds, summary.findings)))
        say_counts(run.manifest, err=err)
        say_line(f"Report: {run.report}", err=err)
        verdict, sentence = headline(summary, run.manifest)
        tested = f" {tested_sentence(summary.tested)}" if summary.tested else ""
        say_line(f"{sentence}.{tested}", verdict=verdict, err=err)

    def _gaps(self, run: CheckRun) -> None:
        summary = run.summary
        for kind, names in unreached(summary):
            self._paragraph(f"not reached: {kind}: {names}", "")
        for guess in summary.guessed:
            say_line(f"guessed: {guess}", err=self._err)
        limits = summary.not_covered and summary.not_covered.limits
        for note in run.manifest.not_tested:
            say_line(f"{'not covered' if limits and note in limits else 'note'}: {note}", err=self._err)

    def _caller_block(self, findings: Sequence[AppFinding]) -> None:
        if not findings:
            return
        self._paragraph(CALLER_HEADING, "")
        for code in dict.fromkeys(finding.code for finding in findings):
            first, *others = (finding for finding in findings if finding.code == code)
            self._first_line(first, "  ")
            if others:
                places = (
                    f"{finding.where} [{'accepted ' if finding.accepted else ''}{finding.id}]"
                    for finding in others
                )
                self._paragraph(f"also at {', '.join(places)}", "    ")
        say(err=self._err)

    def _first_line(self, finding: AppFinding, indent: str = "") -> None:
        label = f"accepted {finding.verdict}" if finding.accepted else finding.verdict
        line = f"{indent}{label}: {finding.where}: {finding.summary} [{finding.code} {finding.id}]"
        say_line(line, verdict=None if finding.accepted else finding.verdict, err=self._err)

    def _paragraph(self, text: str, indent: str = "  ") -> None:
        wrapped = textwrap.wrap(
            one_line(text),
            _WIDTH,
            initial_indent=indent,
            subsequent_indent=indent + " " * (len(text) - len(text.lstrip()) + 2),
            break_long_words=False,
            break_on_hyphens=False,
        )
        say("\n".join(wrapped), err=self._err)


def _gate_lines(table: GateTable, *, summary: CheckSummary) -> Iterator[str]:
    has_several_turns = any(other.turn > 1 for other in summary.gates)
    graph = f", {table.graph}" if table.graph != summary.graph else ""
    path = f', path "{table.path}"' if table.path else ""
    yield f"Which answer gates which call{graph}{path}{f', turn {table.turn}' if has_several_turns else ''}:"
    rows = [("Call", "At", "Stopped by a rejection at")]
    for column, call in enumerate(table.calls):
        gates = [
            f"{number}. {row.node} ({row.where})"
            for number, row in enumerate(table.questions, 1)
            if row.stops and row.stops[column]
        ]
        gated_by = ", ".join(gates) or ("needs none" if call.ungated else "NONE")
        unasked = f", but NONE when {' or '.join(call.unasked_when)}" if gates and call.unasked_when else ""
        rows.append((call.effect, call.where, gated_by + unasked))
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    for effect, where, gated_by in rows:
        yield f"  {effect:{widths[0]}}  {where:{widths[1]}}  {gated_by}"
