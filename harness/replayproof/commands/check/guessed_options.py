"""The guesses of a check, as sentences and as an options file."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import tomli_w

from replayproof.commands.check.trial import AppTrial
from replayproof.errors import InputError
from replayproof.plays.conversation import Answer
from replayproof.plays.guesses import rejection_for
from replayproof.wire.values import decode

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
    if any(given.is_guessed for given in deliveries):
        options["answers"] = _shortened([_written(given.answer) for given in deliveries])
    if not given.rejections and any(given.can_reject for given in deliveries):
        rejections = [rejection_for(given.question, given.answer) or given.answer for given in deliveries]
        options["rejections"] = _shortened(list(map(_written, rejections)))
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


def refuse_to_replace(file: Path, existing: Path | None, graphs: Sequence[str]) -> None:
    if existing or file.exists():
        raise InputError(f"--write-options: {existing or file} holds options already, and is left as it is.")
    if len(graphs) > 1:
        raise InputError(f"--write-options is for one graph. Name it: {graphs[0]}")


def write(trial: AppTrial, file: Path) -> None:
    try:
        text = _HEADING + tomli_w.dumps(as_options(trial))
    except TypeError:
        raise InputError("--write-options: a guess holds null, which TOML cannot express.") from None
    with file.open("x", encoding="utf-8") as opened:
        opened.write(text)


def _written(answer: Answer) -> Any:
    """A breakpoint ignores a value, so one can keep its place among the answers."""
    return decode(answer.value) if answer.kind == "value" else "leave" if answer.kind == "leave" else True


def _shortened(values: list[Any]) -> list[Any]:
    """The last one serves all that follow."""
    while values[1:] and values[-1] == values[-2]:
        values.pop()
    return values
