"""What the terminal shows of an audit."""

import itertools
import json
import sys
import textwrap
from collections.abc import Collection, Sequence
from pathlib import Path

import msgspec

from replayproof.apps.command_line import saved_command, typed_command
from replayproof.cli.terminal import one_line, say, say_line
from replayproof.commands.audit import Audit
from replayproof.commands.audit.suggesting import migration_arguments
from replayproof.model.audit import Status
from replayproof.model.verdicts import Verdict
from replayproof.report.audit.page import example_of, headline, remarks
from replayproof.report.wording import counted
from replayproof.runner.scrubbing import Scrubber

_MOST_CAUSES, _THREADS_AT_A_TIME = 20, 500
_TONES: dict[Status, Verdict] = {"warning": "hazard", "unproven": "error", "blocked": "violated"}


def command_again(arguments: Sequence[str], *, without: Collection[str] = ()) -> str:
    """A CI log keeps what is printed, so a variable's value stands as it does in a saved command."""
    variables = [word for word in arguments if word.startswith("--var=")]
    kept = saved_command(variables, Scrubber({}, []), show_values="--show-values" in arguments) or ""
    return typed_command(arguments, without=[*without, "--var"]) + kept.removeprefix("replayproof")


def conclude(
    result: Audit,
    *,
    fail_on: str | None,
    as_json: bool,
    arguments: Sequence[str] = (),
    mapping: Path | None = None,
) -> int:
    """Returns the exit code. `arguments` are the audit's own, and `mapping` is the file that it wrote."""
    summary, err = result.summary, as_json
    say_findings(result, remarks(summary), err=err)
    plain = ("--sample", "--no-rehearse", "--write-mapping")
    if summary.unproven and arguments and (not summary.rehearsal or summary.rehearsal.sample):
        say_line(f"  {command_again(arguments, without=plain)}", err=err)
    if mapping:
        say_line(f"Wrote {mapping}. Check it, and fill in its comments.", err=err)
    if moving := migration_arguments(arguments, summary, str(mapping or "mapping.toml")):
        first = "" if mapping else " add --write-mapping mapping.toml, check that file, and"
        say(f"To move the blocked threads,{first} run:", err=err)
        say_line(f"  {command_again(moving)}", err=err)
    verdict, sentence = headline(summary)
    counts = ", ".join(
        f"{count:,} {status}" for status, count in summary.counts.items() if count or status != "unproven"
    )
    rehearsed = f"; {summary.rehearsal.threads:,} rehearsed" if summary.rehearsal else ""
    say_line(f"Report: {result.report}", err=err)
    say(f"\n{sentence} ({counts}; {summary.finished:,} finished{rehearsed}).", verdict=verdict, err=err)
    if as_json:
        print_json(result)
    return result.exit_code(fail_on_warning=fail_on is not None)


def say_findings(result: Audit, remarks: Sequence[str], *, err: bool) -> None:
    """Each cause, what was not seen, and the remarks."""

    def paragraph(text: str, first: str = "  ") -> None:
        say(
            textwrap.fill(one_line(text), 100, initial_indent=first, subsequent_indent=" " * len(first)),
            err=err,
        )

    summary = result.summary
    findings = {finding.id: finding for finding in summary.findings}
    for cause in summary.causes[:_MOST_CAUSES]:
        finding = findings.get(cause.finding)
        line = f"{cause.status}, {counted(cause.count, 'thread')}: {cause.detail} [{cause.code}]"
        if finding and finding.accepted:
            say_line(f"accepted {line}", err=err)
            paragraph(f"Id {finding.id}: {finding.reason or 'accepted on the command line'}")
            say(err=err)
            continue
        say_line(line, verdict=_TONES[cause.status], err=err)
        if example := example_of(cause):
            paragraph(example)
        paragraph(cause.consequence)
        for symptom in cause.symptoms:
            say_line(f"  In {counted(symptom.count, 'thread')}: {symptom.detail} [{symptom.code}]", err=err)
            if example := example_of(symptom):
                paragraph(example, "    ")
        paragraph(f"{'Next' if cause.status == 'unproven' else 'Repair'}: {cause.repair}")
        more = (
            f", ... (all in {result.path / (cause.file or '')})"
            if cause.count > len(cause.sample_ids)
            else ""
        )
        say_line(f"  Threads: {', '.join(cause.sample_ids)}{more}", err=err)
        if finding and finding.verdict != "unknown":
            say_line(f"  At {finding.where}. To accept it: --accept {finding.id}", err=err)
        say(err=err)
    if len(summary.causes) > _MOST_CAUSES:
        say(f"The report has {counted(len(summary.causes) - _MOST_CAUSES, 'more cause')}.\n", err=err)
    say("Not seen:", err=err)
    for limit in summary.not_seen:
        paragraph(limit, "  - ")
    say(err=err)
    for remark in remarks:
        paragraph(remark, "")


def print_json(result: Audit) -> None:
    """One document, written a page at a time, so that memory does not grow with the database."""

    def as_json(thread: object) -> str:
        text = msgspec.json.encode(thread)
        # `json` escapes what a terminal could act on.
        return text.decode() if text.isascii() else json.dumps(msgspec.to_builtins(thread))

    head = json.dumps(msgspec.to_builtins(result.summary), indent=2).removesuffix("\n}")
    sys.stdout.write(f'{head},\n  "threads": [')
    lines, separator = map(as_json, result.threads()), "\n    "
    while page := list(itertools.islice(lines, _THREADS_AT_A_TIME)):
        sys.stdout.write(separator + ",\n    ".join(page))
        separator = ",\n    "
    sys.stdout.write("\n  ]\n}\n")
