"""The words for the records that faults have among their facts."""

from replayproof.findings.words.entries import IfFact, Text
from replayproof.judging.checkers.deploys.culprits import StaleValue
from replayproof.judging.departures import Departure
from replayproof.judging.differences import Change

# By the record's `kind`. A text may name the record's fields.
PHRASES: dict[type, dict[str, Text]] = {
    Change: {
        "type": "{path}: {before} became {after}",
        "length": "{path}: length {before} became {after}",
        "value": (
            "{path}: ",
            IfFact("is_hidden", "another value"),
            IfFact("after", "{before} became {after}"),
        ),
        "missing": "{path}: missing",
        "added": "{path}: added",
    },
    StaleValue: {
        **dict.fromkeys(("value", "type", "length"), "{path} is {stored}, and {fresh} in a fresh thread"),
        "added": "{path} is missing, and {fresh} in a fresh thread",
        "missing": "{path} is {stored}, and missing in a fresh thread",
    },
    Departure: {
        "raised": "it raised {raised}",
        "missing": "{effect} is not called",
        "extra": "{effect} is called once more",
        "argument": "{effect} gets other {change}",
        "place": "it stops at {waits_at:place}, not at {should_wait_at:place}",
        "value": "{change}, at {waits_at:place}",
        "unforeseen": "{effect} is called as it was not before",
        "unasked": "the question is not asked again, and its old answer stands",
    },
}
