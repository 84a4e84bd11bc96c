"""Plain values at their limits, and one that is not plain."""

import hashlib
import random
from typing import Any

from replayproof.story import Hazard, Instance, Lab, Process, harms, headlines, scenario
from replayproof.story.hazards import CODE, METADATA_REPEATS_THE_WRITES

PLAIN = "payload_graph.py:plain"

STORED_AS_JSONB = Hazard(
    harm=harms.REFUSED_BY_JSONB,
    cause="The PostgreSQL savers write a state key that is a string or a number straight into a jsonb "
    "column, which refuses NUL and infinity and turns a huge float into an integer.",
    remedy="Keep such a value inside a list or a dict, which goes through the serializer.",
    source=f"{CODE}/checkpoint-postgres/langgraph/checkpoint/postgres/__init__.py",
    documented=False,
)


def reloaded(app: Process, value: Any) -> Any:
    """The value as the state gives it back, or the name of what storing it raised."""
    thread = ascii(value)
    stored = app.start({"given": [value]}, thread=thread, may_raise=True)
    return stored.raised or app.state(thread=thread).values.get("value", "missing")


@scenario(PLAIN, headline=headlines.SAME_VALUES)
def plain_values_come_back_unchanged(lab: Lab) -> None:
    """Empty values, a 63-bit integer, a whole float and text outside ASCII keep their value and type."""
    values: list[Any] = [
        None,
        False,
        0,
        "",
        2**63 - 1,
        1.0,
        0.1 + 0.2,
        "007",
        "\u00e9\U0001f600\n",
        {"a.b": {"$c": []}},
    ]
    with lab.process("app") as app:
        for value in values:
            lab.check(ascii(value), reloaded(app, value), value)


@scenario(PLAIN, needs={"built-in"}, headline=headlines.SAME_VALUES)
def values_that_json_cannot_hold_come_back_unchanged(lab: Lab) -> None:
    """A state key holds text with a NUL character, infinity or a huge float. Each should come back."""
    in_jsonb = {"a\x00b": "UntranslatableCharacter", float("inf"): "InvalidTextRepresentation", 1e20: 10**20}
    with lab.process("app") as app:
        copies = app.call("copies_writes_into_metadata").value
        for value, known in in_jsonb.items():
            bad = [known] if lab.has("postgres") else []
            lab.check(ascii(value), reloaded(app, value), value, hazards=bad, because=STORED_AS_JSONB)
            name, listed = f"remedy: {value!a} in a list", reloaded(app, [value])
            lab.check(
                name, listed, [value], hazards=bad if copies else [], because=METADATA_REPEATS_THE_WRITES
            )


@scenario("payload_graph.py:large", needs={"durable", "interrupt"})
def large_state_survives_a_restart(lab: Lab) -> None:
    """Four megabytes that do not compress wait for a review. A new process resumes with the same bytes."""
    seed, size = 7, 4_000_000
    with lab.process("starter") as starter:
        starter.call("start_quietly", {"given": [seed, size]})
    with lab.process("approver") as approver:
        result = approver.resume(True).value
    want = hashlib.sha256(random.Random(seed).randbytes(size)).hexdigest()
    lab.check("SHA-256 of what the node received", (result or {}).get("digest"), want)


@scenario("payload_graph.py:unsupported", needs={"built-in", "pickle-fallback"})
def unsupported_value_is_an_error_unless_pickled(lab: Lab) -> None:
    """Storing a `Fraction` raises, instead of losing it. With `pickle_fallback` it comes back."""
    with lab.process("app") as app:
        copies = app.call("copies_writes_into_metadata").value
        lab.check("raises", app.start({"given": []}, may_raise=True).raised, "TypeError")
        app.call("allow_pickle")
        error = app.start({"given": []}, thread="pickled", may_raise=True).error
        value = error.message if error else app.state(thread="pickled").values.get("value")
    want = Instance("fractions.Fraction", "Fraction(1, 3)")
    known = ["Object of type Fraction is not JSON serializable"] if copies else []
    lab.check("pickled", value, want, hazards=known, because=METADATA_REPEATS_THE_WRITES)
