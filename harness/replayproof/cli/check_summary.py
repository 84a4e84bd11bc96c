"""What the terminal shows of a check."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from replayproof.apps.command_line import replay_command
from replayproof.cli.summary import say_counts
from replayproof.cli.terminal import one_line, say, say_line
from replayproof.commands.check import CheckRun
from replayproof.model.check import AppFinding, CheckSummary, GateTable
from replayproof.report.check_page import headline, told, uncovered

_WIDTH, _MOST_GAPS = 110, 12


def summarise(run: CheckRun, arguments: Sequence[str], *, err: bool) -> None:
    def paragraph(text: str, indent: str = "  ") -> None:
        hanging = indent + " " * (len(text) - len(text.lstrip()) + 2)
        wrapped = textwrap.wrap(
            one_line(text),
            _WIDTH,
            initial_indent=indent,
            subsequent_indent=hanging,
            break_long_words=False,
            break_on_hyphens=False,
        )
        say("\n".join(wrapped), err=err)

    summary = run.summary
    for alike in _told_together(summary.findings):
        for each in alike:
            label = f"accepted {each.verdict}" if each.accepted else each.verdict
            first = f"{label}: {each.where}: {each.summary} [{each.code} {each.id}]"
            say_line(first, verdict=None if each.accepted else each.verdict, err=err)
        each = alike[0]
        if alike[1:]:
            paragraph("These have one cause. What follows is about the first, and the report has all.")
        for line in [f"Reason: {each.reason}"] * bool(each.reason) if each.accepted else told(each):
            paragraph(line)
        if not each.accepted:
            say_line(f"  Replay: {replay_command(arguments, each.plan)}", err=err)
        say(err=err)
    for table in summary.gates:
        say("\n".join(map(one_line, _gate_lines(table, summary=summary))) + "\n", err=err)
    gaps = list(uncovered(summary.not_covered)) if summary.not_covered else []
    for kind, names in gaps[:_MOST_GAPS]:
        paragraph(f"not reached: {kind}: {names}", "")
    if gaps[_MOST_GAPS:]:
        say(f"not reached: lines of {len(gaps[_MOST_GAPS:])} more files, which the report lists", err=err)
    for guess in summary.guessed:
        say_line(f"guessed: {guess}", err=err)
    for note in run.manifest.not_tested:
        say_line(f"note: {note}", err=err)
    for error in summary.errors:
        say_line(f"error: {error}", verdict="error", err=err)
    say_counts(run.manifest, err=err)
    verdict, sentence = headline(summary, run.manifest)
    say_line(f"{sentence}.", verdict=verdict, err=err)
    say_line(f"Report: {run.report}", err=err)


def _told_together(findings: Sequence[AppFinding]) -> Iterable[list[AppFinding]]:
    """A kill can repeat each of an agent's twenty tools, and nobody reads that twenty times."""
    groups: dict[tuple[str, ...], list[AppFinding]] = {}
    for each in findings:
        stands_alone = each.verdict == "violated" or each.accepted or each.details
        groups.setdefault((each.id,) if stands_alone else (each.graph, each.code, each.cause), []).append(
            each
        )
    return groups.values()


def _gate_lines(table: GateTable, *, summary: CheckSummary) -> Iterator[str]:
    several = any(each.turn > 1 for each in summary.gates)
    place = (
        [table.graph] * (table.graph != summary.graph)
        + [f'path "{table.path}"'] * bool(table.path)
        + [f"turn {table.turn}"] * several
    )
    yield f"Which answer gates which call{''.join(f', {each}' for each in place)}:"
    rows = [("Call", "At", "Stopped by a rejection at")]
    for column, call in enumerate(table.calls):
        gates = [
            f"{number}. {each.node} ({each.where})"
            for number, each in enumerate(table.questions, 1)
            if each.stops and each.stops[column]
        ]
        rows.append((call.effect, call.where, ", ".join(gates) or ("needs none" if call.ungated else "NONE")))
    widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
    for effect, where, gated_by in rows:
        yield f"  {effect:{widths[0]}}  {where:{widths[1]}}  {gated_by}"
