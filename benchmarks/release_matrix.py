"""Writes docs/releases.md: the catalogue on the last release of each minor line of LangGraph.

python benchmarks/release_matrix.py               run the catalogue on each, then write the page
python benchmarks/release_matrix.py --run RUN     write the page from a saved run
"""

import collections
from collections.abc import Iterator
from pathlib import Path

import click
from packaging.version import Version

from replayproof import api
from replayproof.cli.terminal import note, stop_on_signals
from replayproof.environments.releases import releases
from replayproof.errors import ReplayproofError
from replayproof.model.manifest import Manifest
from replayproof.model.verdicts import VERDICTS, Verdict
from replayproof.receipts import SavedRun, open_run
from replayproof.receipts.atomic import write_text
from replayproof.report import markdown_code, markdown_text
from replayproof.report.wording import MARKS, listed, worst
from replayproof.runner import Options
from replayproof.verify import verify

OLDEST_LINE = Version("0.4")
PAGE = Path(__file__).resolve().parent.parent / "docs/releases.md"


def last_of_each_line() -> list[str]:
    usable = (Version(release.version) for release in releases("langgraph") if not release.yanked)
    lines = {one.release[:2]: one for one in usable if one >= OLDEST_LINE and not one.is_prerelease}
    return [str(version) for version in lines.values()]


def page(run: SavedRun) -> Iterator[str]:
    manifest = run.manifest
    names = [environment.name for environment in manifest.environments]
    stores = listed(markdown_code(store.name) for store in manifest.stores)
    yield "# LangGraph releases\n"
    yield "The catalogue on the last release of each minor line."
    yield "The other packages are pinned to the versions that were current one day after that release.\n"
    yield (
        f"`python benchmarks/release_matrix.py` wrote this page from {len(manifest.receipts):,} receipts on "
        f"{stores}, on {manifest.started[:10]}. Their digest is `{manifest.digest}`. For the values behind "
        "a cell, use [`compare` or `bisect`](upgrading.md).\n"
    )
    yield from _table(["", *names], _about(manifest))
    yield from _lacks(manifest)

    rows = _verdicts(run)
    differing = {name: row for name, row in rows.items() if len(set(row)) > 1}
    yield "## Scenarios that differ\n"
    legend = ", ".join(f"{MARKS[verdict]} {verdict}" for verdict in VERDICTS)
    yield f"A cell is the worst verdict among the scenario's cases: {legend}.\n"
    cells = [[markdown_code(name), *(MARKS[verdict] for verdict in row)] for name, row in differing.items()]
    yield from _table(["Scenario", *names], cells)
    yield "## Scenarios with one verdict throughout\n"
    alike = sorted((VERDICTS.index(row[0]), name) for name, row in rows.items() if name not in differing)
    yield from _table(
        ["Scenario", "Verdict"], [[markdown_code(name), MARKS[VERDICTS[at]]] for at, name in alike]
    )


def _about(manifest: Manifest) -> list[list[str]]:
    environments = manifest.environments
    companions = "langgraph-checkpoint", "langgraph-checkpoint-sqlite", "langchain-core"
    rows = [[package, *(one.pins.get(package, "") for one in environments)] for package in companions]
    rows.append(["Python", *(one.python for one in environments)])
    cases = collections.Counter((entry.environments[0], entry.verdict) for entry in manifest.receipts)
    return rows + [
        [f"Cases: {verdict}", *(str(cases[one.name, verdict]) for one in environments)]
        for verdict in VERDICTS
    ]


def _lacks(manifest: Manifest) -> Iterator[str]:
    for one in manifest.environments:
        if one.error or one.lacks:
            said = f"cannot be used: {one.error}" if one.error else f"lacks {listed(one.lacks)}"
            yield f"- {markdown_text(f'{one.name} {said}')}."
    yield ""


def _verdicts(run: SavedRun) -> dict[str, list[Verdict]]:
    seen: dict[tuple[str, str], list[Verdict]] = collections.defaultdict(list)
    for entry in run.manifest.receipts:
        seen[entry.scenario, entry.environments[0]].append(entry.verdict)
    return {
        scenario: [
            worst(seen.get((scenario, one.name), ["error" if one.error else "not-applicable"]))
            for one in run.manifest.environments
        ]
        for scenario in sorted({scenario for scenario, _ in seen})
    }


def _table(heads: list[str], rows: list[list[str]]) -> Iterator[str]:
    yield f"| {' | '.join(map(markdown_text, heads))} |"
    yield "|---" + "|:-:" * (len(heads) - 1) + "|"
    yield from (f"|{'|'.join(row)}|" for row in rows)
    yield ""


@click.command(help=__doc__)
@click.option("--run", "saved", type=click.Path(path_type=Path), help="A saved run with several --env.")
@click.option("--page", "target", type=click.Path(path_type=Path), default=PAGE, help="The file to write.")
def main(saved: Path | None, target: Path) -> None:
    try:
        with stop_on_signals():
            saved = (
                saved
                or api.run(envs=last_of_each_line(), stores=["sqlite"], options=Options(progress=note)).path
            )
        run = open_run(saved)
        checked = verify(run)
        if checked.partial or not checked.ok:
            raise click.ClickException(
                f"{saved} is partial or fails verification, so the page stays as it is."
            )
        write_text(target, "\n".join(page(run)))
    except ReplayproofError as error:
        raise click.ClickException(str(error)) from None
    note(f"Wrote {target} from {saved}")


if __name__ == "__main__":
    main()
