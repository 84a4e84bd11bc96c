"""Findings as SARIF 2.1.0, with all that GitHub needs to show each on its line in a pull request."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from replayproof import __version__
from replayproof.model.finding import Finding
from replayproof.receipts import readable_json
from replayproof.receipts.atomic import write_atomically
from replayproof.report.wording import cause_and_remedy

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_FILE_AND_LINE = re.compile(r"(.+):([1-9][0-9]*)", re.DOTALL)


def write_sarif(
    file: Path, command: str, findings: Sequence[Finding], folder: Path, errors: Sequence[str] = ()
) -> None:
    """Each `where` is relative to `folder`. With `errors` the run has failed, and is no all-clear."""
    root, codes = _repository_of(folder.resolve()), list(dict.fromkeys(finding.code for finding in findings))
    # GitHub keeps one upload for each tool and category, so `check` and `audit` must not share a name.
    tool = f"replayproof {command}"
    run = {
        "tool": {
            "driver": {"name": tool, "version": __version__, "rules": [_rule(code, tool) for code in codes]}
        },
        "invocations": [
            {
                "executionSuccessful": not errors,
                "toolExecutionNotifications": [
                    {"level": "error", "message": _message(error)} for error in errors
                ],
            }
        ],
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(finding, codes.index(finding.code), folder.resolve(), root) for finding in findings
        ],
    }
    write_atomically(file, readable_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}))


def _repository_of(folder: Path) -> Path:
    """A checkout may come without its .git, and a job then runs at its root."""
    roots = (parent for parent in (folder, *folder.parents) if (parent / ".git").exists())
    return next(roots, Path.cwd() if folder.is_relative_to(Path.cwd()) else folder)


def _rule(code: str, tool: str) -> dict[str, Any]:
    """One code has several causes, so those stand in the results."""
    return {
        "id": code,
        "shortDescription": {"text": code.replace("-", " ").capitalize()},
        "fullDescription": {"text": f"A finding of {tool} with the code {code}."},
        "help": {
            "text": "The message gives the cause and the remedy. The run's report.html has the evidence."
        },
    }


def _result(finding: Finding, rule: int, folder: Path, root: Path) -> dict[str, Any]:
    level = "error" if finding.verdict == "violated" else "warning"
    lines = [f"{finding.summary.rstrip('.')}.", *cause_and_remedy(finding)]
    return {
        "ruleId": finding.code,
        "ruleIndex": rule,
        # GitHub ignores suppressions, and an accepted finding must not fail a pull request.
        "level": "note" if finding.accepted else level,
        "suppressions": [{"kind": "external", "status": "accepted"}] if finding.accepted else [],
        "message": _message("\n".join([*lines, f"Id: {finding.id}"])),
        "locations": [{"physicalLocation": _location(finding.where, folder, root)}],
        # GitHub's upload adds `primaryLocationLineHash`, and warns of one that it has not made itself.
        "partialFingerprints": {"findingId/v1": finding.id},
    }


def _location(where: str, folder: Path, root: Path) -> dict[str, Any]:
    found = _FILE_AND_LINE.fullmatch(where)
    file, number = (folder / found[1], int(found[2])) if found else (folder / where, 1)
    lines = file.read_bytes().splitlines()[number - 1 : number] if file.is_file() else []
    line = b"".join(lines).decode("utf-8-sig", errors="replace").rstrip()
    columns = {"startColumn": len(line) - len(line.lstrip()) + 1, "endColumn": len(line) + 1}
    return {
        "artifactLocation": {
            "uri": quote(os.fsencode(os.path.relpath(file, root))),
            "uriBaseId": "%SRCROOT%",
        },
        "region": {"startLine": number, "endLine": number, **columns},
    }


def _message(text: str) -> dict[str, str]:
    """Braces would be placeholders, and [text](target) a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
