"""`replayproof archive`"""

from pathlib import Path

import click

from replayproof.cli import options
from replayproof.cli.terminal import fail, note, say_json, say_line


@click.command("archive")
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="The zip to write. Default: RUN.zip, beside the run.",
)
@click.option(
    "--compress", is_flag=True, help="Much smaller, but the bytes then depend on the build of zlib."
)
@options.as_json
def command(path: Path, out: Path | None, compress: bool, as_json: bool) -> None:
    """Pack a saved run into one zip, the same bytes each time, with an in-toto Statement beside it.

    A run that fails verification is not packed. If the zip or the Statement exists with other contents,
    neither is written. Members are sorted, and have a fixed time and mode.

    \b
    The Statement has the test-result predicate:
      subject        The zip's SHA-256, the run's digest and counts, and
                     whether it is partial or a shard.
      result         FAILED after a violation or an error, or if the run is
                     partial, judged nothing or is a comparison that fails.
                     WARNED with a hazard or for a shard. Otherwise PASSED.
      configuration  Each lock and source, with its SHA-256.
      passedTests, warnedTests, failedTests
                     The cases that hold, show a hazard, or are violated or in
                     error. Scenarios that fail a comparison count as failed.
    """
    from replayproof.receipts import open_run
    from replayproof.receipts.archive import write_archive
    from replayproof.report.releases.comparison_page import saved_objections
    from replayproof.verify import verify

    run = open_run(path)
    verification = verify(run)
    for problem in verification.problems:
        say_line(problem, err=True)
    if not verification.ok:
        fail(f"{run.path} fails verification, so it was not archived", 1)
    if verification.partial:
        note("warning: this is a partial run, and its Statement says FAILED.")
    if verification.not_covered:
        left_out = ", ".join(verification.not_covered)
        say_line(f"Left out, since the manifest does not list them: {left_out}", err=True)
    archive = write_archive(
        run, out, also=verification.rendered, objections=saved_objections(run), compress=compress
    )
    facts = {
        "archive": str(archive.path),
        "statement": str(archive.statement),
        "sha256": archive.sha256,
        "digest": verification.digest,
    }
    if as_json:
        say_json(facts)
    else:
        for name, fact in facts.items():
            say_line(f"{name + ':':<11}{fact}")
