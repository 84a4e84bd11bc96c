"""The guesses of a check, as sentences and as an options file."""

import json
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from replayproof.commands.check.pins import WrittenAnswers, written_answers
from replayproof.commands.check.trial import AppTrial
from replayproof.errors import InputError
from replayproof.model.check import AppFinding
from replayproof.report.wording import counted
from replayproof.textfiles import read_toml

_HEADING = """# Guessed by replayproof check. Refine it: what stands here counts as your own word,
# so a fault that it shows is a violation, where a guess gave only a hazard.
"""
_NAMES = {
    "answers": "the answers",
    "rejections": "the rejections",
    "effects": "the effects",
    "variables": "keys that the app asked for",
    "stubs": "stubs for the tools that failed",
}


def as_options(trial: AppTrial) -> dict[str, Any]:
    options, given = dict(trial.guesses.options), trial.options
    deliveries = trial.control.of_turn(0).deliveries if trial.baseline.references.approved else []
    written = written_answers(trial.conversation, trial.control) if deliveries else WrittenAnswers([], [])
    if any(given.is_guessed for given in deliveries):
        options["answers"] = written.answers
    if written.rejections and not given.rejections:
        options["rejections"] = written.rejections
    return options


def sentences(trial: AppTrial) -> Iterator[str]:
    """An answer that was made from the user's own holds their values, so it is not spelled out."""
    options = as_options(trial)
    for name, value in options.items():
        is_theirs = name == "rejections" and "answers" not in options and value != ["leave"]
        yield (
            f"{trial.prefix}{_NAMES.get(name, f'the {name}')}: "
            f"{'the opposite of --answer' if is_theirs else json.dumps(value)}"
        )
    if trial.guesses.model:
        yield f"{trial.prefix}the model: a stand-in that calls each tool once, then ends"
    if trial.anatomy.is_async and not (trial.options.stores or trial.app.project.served):
        yield f"{trial.prefix}the graph is async, so it is driven with ainvoke"


def refuse_to_write(existing: Path | None, graphs: Sequence[str], *, searches: bool) -> None:
    if existing and not searches:
        raise InputError(f"--write-options: {existing} holds options already, and is left as it is.")
    if len(graphs) > 1:
        raise InputError(f"--write-options is for one graph. Name it: {graphs[0]}")


def write(trial: AppTrial, findings: Sequence[AppFinding], file: Path) -> str:
    """A file that is there only gains paths, at its end. Returns what was done, for the terminal."""
    exists, paths = file.exists(), trial.options.paths
    table = _table_of(file)
    try:
        text = "" if exists else _HEADING + tomli_w.dumps(as_options(trial))
    except TypeError:
        raise InputError("--write-options: a guess holds null, which TOML cannot express.") from None
    pinned = {
        finding.pin.partition("]")[0].removeprefix("[paths."): finding for finding in findings if finding.pin
    }
    new = [finding for name, finding in pinned.items() if name not in paths]
    if new and not paths:
        text += f"\n# Only named paths run, so this one stands for the options above.\n[{table}paths.usual]\n"
    for finding in new:
        policy = " As a path it is policy, and no finding." if finding.code == "effect-ungated" else ""
        text += f"\n# It showed {finding.code} at {finding.where}.{policy}\n[{table}{str(finding.pin)[1:]}\n"
    if not text:
        return f"{file.name} holds options already, and the search has no path to add."
    _append(text, file)
    found = counted(len(new), "path")
    return (
        f"Added {found} to {file.name}."
        if exists
        else f"Wrote the guesses{f' and {found}' if new else ''} to {file.name}."
    )


def write_table(draft: str, file: Path) -> str:
    """The input that a draft begins with cannot follow a file's tables, and can be guessed."""
    text = f"\n[{_table_of(file)}server]{draft.partition('[server]')[2]}" if file.exists() else draft
    _append(text, file)
    return f"Wrote a draft of the [server] table to {file.name}. See that it names the right routes."


def _append(text: str, file: Path) -> None:
    old = file.read_bytes() if file.exists() else b""
    added = (text.replace("\n", "\r\n") if b"\r\n" in old else text).encode()
    try:
        tomllib.loads((old + added).decode("utf-8-sig"))
    except ValueError:
        raise InputError(
            f"--write-options: this cannot be added to {file} as that is written:\n{text}"
        ) from None
    with file.open("ab") as opened:
        opened.write(added)


def _table_of(file: Path) -> str:
    tools = read_toml(file).get("tool", {}) if file.exists() else {}
    return "tool.replayproof." if file.name == "pyproject.toml" or "replayproof" in tools else ""
