"""What the table of words is made of."""

from collections.abc import Mapping
from typing import NamedTuple


class IfFact(NamedTuple):
    """A part of a text that is told only if the fault has this fact, and that is not empty or false."""

    fact: str
    text: str


Text = str | tuple[str | IfFact, ...]
"""It may hold {subject}, {node}, {line}, {how} and the name of any fact, and add a form: {subject:plain}.

Code and commands stand in backticks, which pages render as code. A --flag with no value needs none.
"""


class Advice(NamedTuple):
    cause: Text
    """Only what was seen. What may lie behind it belongs in the remedy, with an "if"."""
    remedy: Text
    summary: Text = ""
    """In place of its entry's."""
    details: str = ""
    """The name of the fact that is listed under the summary."""
    code: str = ""
    """The name under which it is reported, if that is not the fault's code."""
    seen: Text = ""
    """What one sighting showed, for a command that saves this apart from the summary."""


def entry(
    summary: Text, advice: Mapping[str, Advice], *, details: str = "", also: tuple[IfFact, ...] = ()
) -> dict[str, Advice]:
    """A code's words by the fault's `how`, the most telling first. `also` follows each remedy.

    A `how` that has none takes those of what stands before its last slash, and at last those of "".
    """
    return {
        how: own._replace(
            summary=own.summary or summary,
            details=own.details or details,
            remedy=(*parts_of(own.remedy), *also),
        )
        for how, own in advice.items()
    }


def parts_of(text: Text) -> tuple[str | IfFact, ...]:
    return (text,) if isinstance(text, str) else text
