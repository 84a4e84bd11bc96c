"""`replayproof verify`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from replayproof.cli import options
from replayproof.cli.terminal import note, progress, say, say_json, say_line

if TYPE_CHECKING:
    from replayproof.model.receipt import Receipt
    from replayproof.verify import Verification

_PROOFS = {
    "consistent": "consistent: every file has its listed hash, and digests, verdicts and counts recompute",
    "same-digest": "equal to the digest you gave: the inputs and findings are those that it was taken from",
    "reproduced": "reproduced here: running it again from its own locks and sources gave the same findings",
    "cases-reproduced": "reproduced in part: the cases that you named gave the same findings again",
}


@click.command("verify")
@click.argument("path", metavar="RUN", type=click.Path(path_type=Path))
@click.option("--rerun", is_flag=True, help="Run it again and compare findings. Executes the run's code.")
@click.option(
    "--case",
    "only",
    metavar="ID",
    multiple=True,
    help="Rerun only this case, and show what it finds. Repeatable.",
)
@click.option("--digest", metavar="HEX", help="A digest from elsewhere that the run must have.")
@click.option(
    "--store", "stores", metavar="URL", multiple=True, help="The postgresql:// URL, which no run saves."
)
@options.passed_variables
@options.python
@options.jobs
@options.no_fork
@options.as_json
def command(
    path: Path,
    rerun: bool,
    only: tuple[str, ...],
    digest: str | None,
    no_fork: bool,
    as_json: bool,
    **how: Any,
) -> None:
    """Check a saved run: a folder, its manifest.json or a zip. Without --rerun, nothing is executed.

    \b
    It checks:
      - that no receipt, lock, source or report is edited, missing or extra;
      - each digest, verdict and count, by computing it again;
      - that a finding holds exactly if it observed what was wanted;
      - each receipt against the manifest, its pins, its Python and the sources;
      - each lock against those pins;
      - that a run with too few receipts says that it is partial;
      - that the run's kind fits its files.

    Exits 0 if the evidence is intact, whatever its verdicts, and 1 if it is not.
    """
    from replayproof.receipts import open_run
    from replayproof.verify import verify

    if not rerun and (only or no_fork or any(how.values())):
        raise click.UsageError(
            "--case, --store, --pass-variable, --python, --jobs and --no-fork only apply with --rerun."
        )
    run = open_run(path)
    verification = verify(run, digest=digest)
    if rerun and verification.problems:
        note("Not running it again, since it fails verification.")
    elif rerun:
        from replayproof.runner.rerun import rerun as run_again

        note("warning: --rerun executes the code in this run and installs its packages, with your rights.")
        seen = _tell_case if only else lambda _: None
        differences = run_again(run, fork=not no_fork, progress=progress, only=only, seen=seen, **how)
        verification = verification.after_rerun(differences, whole=not only)
    if as_json:
        say_json(verification)
    else:
        _tell(verification)
    sys.exit(0 if verification.ok else 1)


def _tell_case(receipt: "Receipt") -> None:
    from replayproof.report import shown_pair

    say_line(f"{receipt.verdict}: {receipt.case}", verdict=receipt.verdict, err=True)
    for finding in (each for each in receipt.findings if each.verdict != "holds"):
        want, observed = shown_pair(finding.want, finding.observed, 200)
        say_line(f"  {finding.check}: wanted {want}, observed {observed}", err=True)


def _tell(verification: "Verification") -> None:
    for problem in verification.problems:
        say_line(problem)
    cases = sum(verification.counts.values())
    if verification.partial:
        say(
            f"A partial run: its manifest lists only {cases} of {verification.planned} planned cases.",
            verdict="error",
        )
    if shard := verification.shard:
        say(f"Only shard {shard.index} of {shard.total} of a run.", verdict="error")
    if not verification.ok:
        found = len(verification.problems)
        say(f"Verification failed: {found} problem{'' if found == 1 else 's'}.", verdict="violated")
        return
    say("Proved of that part:" if verification.partial or shard else "Proved:")
    for proof in verification.proved:
        say(f"  {_PROOFS[proof]}")
    if verification.proved == ["consistent"]:
        say("Not proved: that it is genuine. Whoever edits a run can hash it again.")
        say("  Compare it with a digest held elsewhere (--digest), or reproduce it (--rerun).")
    if verification.rendered:
        pages = dict.fromkeys(name.partition("/")[0] for name in verification.rendered)
        say(f"Not evidence: {', '.join(pages)}. Only their own checksums cover them;")
        say("  `replayproof report` renders them again from the receipts.")
    if verification.not_covered:
        say_line(f"Not covered by any hash: {', '.join(verification.not_covered)}")
    counts = ", ".join(f"{number} {verdict}" for verdict, number in verification.counts.items() if number)
    say(f"Cases:  {counts or 'none'}")
    say(f"Digest: {verification.digest}")
