import shlex
import sys
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replayproof.cli import options
from replayproof.cli.app_options import app_options, given_options
from replayproof.cli.terminal import note, say

if TYPE_CHECKING:
    from replayproof.commands.audit import Audit

_MOST_CAUSES = 20


@click.command("audit")
@click.argument("graph")
@click.option("--db", metavar="PATH_OR_URL", help="A SQLite file or a postgresql:// URL. It is only read.")
@click.option("--old", metavar="GRAPH", help="The code that the threads were started under.")
@click.option(
    "--old-env", metavar="ENV", help="The old code's pins. Default: its own lock, or else the new code's."
)
@click.option(
    "--rehearse", is_flag=True, help="Also resume copies of sampled threads under the old and the new code."
)
@click.option(
    "--finished", is_flag=True, help="Also judge finished threads, whose next turn loads their values."
)
@click.option(
    "--sample", type=click.IntRange(min=1), metavar="N", help="Threads to rehearse of each kind. Default: 5."
)
@click.option(
    "--thread", "threads", metavar="GLOB", multiple=True, help="Only threads with such an id. Repeatable."
)
@click.option(
    "--serializer", metavar="FILE.py:ATTR", help="The saver's serializer, if GRAPH has no saver of its own."
)
@click.option(
    "--reject", "rejections", metavar="JSON", multiple=True, help="An answer that says no. Repeatable."
)
@app_options
@click.option(
    "--env", "envs", metavar="ENV", multiple=True, help=f"{options.ENV_HELP} Default: the project's lock."
)
@options.of_every_run
@click.option("--fail-on", type=click.Choice(["hazard", "change"]), help="Also exit 1 on a warning.")
@options.as_json
def command(
    graph: str,
    rehearse: bool,
    finished: bool,
    config: Path | None,
    exact: bool,
    out: Path | None,
    jobs: int | None,
    no_fork: bool,
    timeout: float,
    fail_on: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Tell which stored threads the new code in GRAPH would harm.

    GRAPH is file.py:attr, package.module:attr, langgraph.json#name, or a langgraph.json for all its
    graphs. The scan imports it and runs no node; --rehearse runs your nodes, on a copy.
    Exits 1 if a thread is blocked.
    """
    from replayproof.commands.audit import audit
    from replayproof.runner import Options

    how = Options(exact=exact, jobs=jobs, fork=not no_fork, timeout=timeout, progress=note)
    result = audit(
        graph,
        given_options(**given),
        rehearse=rehearse,
        finished=finished,
        config=config,
        out=out,
        options=how,
    )
    _summarise(result, err=as_json)
    if as_json:
        _print_json(result)
    sys.exit(result.exit_code(fail_on_warning=fail_on is not None))


def _summarise(result: "Audit", *, err: bool) -> None:
    from replayproof.report.audit_page import headline, remarks
    from replayproof.report.wording import counted

    def paragraph(text: str, first: str = "  ") -> None:
        say(textwrap.fill(text, 100, initial_indent=first, subsequent_indent=" " * len(first)), err=err)

    summary = result.summary
    for cause in summary.causes[:_MOST_CAUSES]:
        line = f"{cause.status}, {counted(cause.count, 'thread')}: {cause.detail} [{cause.code}]"
        say(line, verdict="violated" if cause.status == "blocked" else "hazard", err=err)
        paragraph(cause.consequence)
        paragraph(f"Repair: {cause.repair}")
        more = f", ... (all in {result.path / (cause.file or '')})" * (cause.count > len(cause.sample_ids))
        say(f"  Threads: {', '.join(cause.sample_ids)}{more}\n", err=err)
    if len(summary.causes) > _MOST_CAUSES:
        say(f"The report has {counted(len(summary.causes) - _MOST_CAUSES, 'more cause')}.\n", err=err)
    say("Not seen:", err=err)
    for limit in summary.not_seen:
        paragraph(limit, "  - ")
    say(err=err)
    for remark in remarks(summary):
        paragraph(remark, "")
    if summary.unproven and not summary.rehearsal:
        say(f"  {_proving_command(has_old=summary.old is not None)}", err=err)
    verdict, sentence = headline(summary)
    counts = ", ".join(f"{count:,} {status}" for status, count in summary.counts.items())
    rehearsed = f"; {summary.rehearsal.threads:,} rehearsed" if summary.rehearsal else ""
    say(f"\n{sentence} ({counts}; {summary.finished:,} finished{rehearsed}).", verdict=verdict, err=err)
    say(f"Report: {result.report}", err=err)


def _proving_command(*, has_old: bool) -> str:
    """This command as a rehearsal, without its folder and without what may be a secret."""
    context = click.get_current_context()
    words = ["replayproof", "audit", shlex.quote(context.params["graph"])]
    for option in context.command.params:
        name = option.name or ""
        if not isinstance(option, click.Option) or name in ("out", "as_json"):
            continue
        if context.get_parameter_source(name) is not click.core.ParameterSource.COMMANDLINE:
            continue
        flag, given = max(option.opts, key=len), context.params[name]
        for value in map(str, given if option.multiple else [given]):
            if flag == "--db" and "://" in value and not value.startswith("sqlite"):
                words += [flag, '"$DATABASE_URL"']
            else:
                shown = value.partition("=")[0] if flag == "--var" else value
                words += [flag] if option.is_flag else [flag, shlex.quote(shown)]
    return " ".join([*words, *([] if has_old else ["--old", "OLD_GRAPH"]), "--rehearse"])


def _print_json(result: "Audit") -> None:
    """One document, written a thread at a time, so that memory does not grow with the database."""
    import json

    import msgspec

    def _one_line(thread: object) -> str:
        text = msgspec.json.encode(thread)
        # `json` escapes what a terminal could act on.
        return text.decode() if text.isascii() else json.dumps(msgspec.to_builtins(thread))

    head = json.dumps(msgspec.to_builtins(result.summary), indent=2).removesuffix("\n}")
    sys.stdout.write(f'{head},\n  "threads": [')
    for index, thread in enumerate(result.threads()):
        sys.stdout.write(f"{',' if index else ''}\n    {_one_line(thread)}")
    sys.stdout.write("\n  ]\n}\n")
