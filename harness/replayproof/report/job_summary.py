"""A run's findings as Markdown. A pull request shows only those on the lines that it changes."""

from collections.abc import Sequence

from replayproof.model.finding import Finding
from replayproof.report.markdown import markdown_code, markdown_prose, markdown_text


def job_summary(command: str, sentence: str, findings: Sequence[Finding], errors: Sequence[str]) -> str:
    lines = [f"### replayproof {command}", "", markdown_text(sentence), ""]
    lines += [f"- **error**: {markdown_text(error)}" for error in errors]
    for finding in findings:
        verdict = "accepted" if finding.accepted else finding.verdict
        where, name = markdown_code(finding.where), markdown_code(f"{finding.code} {finding.id}")
        lines.append(f"- **{verdict}** at {where}: {markdown_prose(finding.summary)} ({name})")
        if not finding.accepted:
            lines += [f"  - {markdown_prose(text)}" for text in (finding.cause, finding.remedy)]
    return "\n".join([*lines, "", ""])
