"""A comparison as a comment on a pull request."""

from collections.abc import Iterator

from replayproof.model.comparison import ReleaseComparison
from replayproof.report.markdown import markdown_code, markdown_text
from replayproof.report.releases.comparison_outline import ChangeSection, headline, label, remarks, sections
from replayproof.report.wording import clipped

# GitHub refuses a comment of more than 65,536 characters.
_MOST_CHARACTERS = 45_000
_MOST_ROWS_OF_A_SCENARIO, _MOST_PACKAGES, _WIDEST_VALUE = 6, 100, 120
_MOST_REMEDIES = 4


def as_markdown(comparison: ReleaseComparison) -> str:
    lines = [
        f"## replayproof: {markdown_text(label(comparison.old))} to {markdown_text(label(comparison.new))}",
        "",
        f"**{headline(comparison)[1]}**",
        "",
        *(f"- {markdown_text(remark)}" for remark in remarks(comparison)),
        "",
        *_packages(comparison),
    ]
    room = _MOST_CHARACTERS
    for section in sections(comparison):
        rows = []
        for row in _rows(section):
            room -= len(row)
            if room < 0:
                rows.append("| More are in `report.html`. | | | |")
                break
            rows.append(row)
        old, new = map(markdown_text, section.columns)
        table = [f"| Scenario | Check | {old} | {new} |", "|---|---|---|---|", *rows]
        if section.relation in ("added", "removed") and not section.cannot_run:
            lines += _folded(f"{section.title} ({len(section.scenarios)})", table)
        else:
            lines += [f"### {section.title}", "", *table, ""]
        if section.relation == "worse":
            lines += _remedies(section)
    return "\n".join([*lines, f"Digest: `{comparison.digest}`", ""])


def _folded(summary: str, lines: list[str]) -> list[str]:
    return [f"<details><summary>{summary}</summary>", "", *lines, "", "</details>", ""]


def _packages(comparison: ReleaseComparison) -> list[str]:
    rows = [
        f"| {' | '.join(markdown_text(text or 'absent') for text in (one.name, one.old, one.new))} |"
        for one in comparison.packages[:_MOST_PACKAGES]
    ]
    table = ["| Package | Old | New |", "|---|---|---|", *rows]
    return _folded(f"Packages that differ ({len(comparison.packages)})", table) if rows else []


def _remedies(section: ChangeSection) -> Iterator[str]:
    for hazard, scenario in list(section.new_hazards.items())[:_MOST_REMEDIES]:
        cause, remedy = (markdown_text(clipped(text, 400)) for text in (hazard.cause, hazard.remedy))
        yield f"{markdown_code(scenario)}: {cause} **Remedy:** {remedy}\n"


def _rows(section: ChangeSection) -> Iterator[str]:
    for scenario, rows in section.scenarios.items():
        for row in rows[:_MOST_ROWS_OF_A_SCENARIO]:
            change = row.change
            cells = [
                "no such check" if value is None else f"{markdown_code(value)} {verdict}"
                for value, verdict in zip(
                    row.values(_WIDEST_VALUE), (change.old_verdict, change.new_verdict), strict=True
                )
            ]
            check = f"{change.check}: {change.reason[:300]}" if change.reason else change.check
            case = f"{markdown_code(scenario)} ({markdown_text(row.where)})"
            yield f"| {case} | {markdown_text(check)} | {' | '.join(cells)} |"
        if len(rows) > _MOST_ROWS_OF_A_SCENARIO:
            yield f"| {markdown_code(scenario)} | and {len(rows) - _MOST_ROWS_OF_A_SCENARIO} more | | |"
