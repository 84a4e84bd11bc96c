"""Instances of classes in the state."""

from replayproof.story import Harm, Hazard, Instance, Lab, headlines, scenario
from replayproof.story.hazards import ISSUES

INVOICE = Instance("objects_graph.Invoice", {"amount": 5})

CLASS_IS_NOT_ALLOWED = Hazard(
    harm=Harm("corrupted", "In strict mode, an object that the schema does not name comes back as a dict"),
    cause="Strict mode rebuilds only the classes that the state's schema names. Any other is loaded as a "
    "dict, with a logged warning and no error.",
    remedy="Name the class in the state's schema, or in the serializer's allowed_msgpack_modules.",
    source=f"{ISSUES}/7695",
    documented=False,
)


@scenario("objects_graph.py:graph", needs={"durable"}, tags={"upgrade"}, headline=headlines.SAME_VALUES)
def supported_types_come_back_unchanged(lab: Lab) -> None:
    """An enum, a model, a dataclass, a set, a `Decimal`, a UTC time, a UUID and bytes survive a restart."""
    with lab.process("writer") as writer:
        writer.start({"order": 7})
    with lab.process("reader") as reader:
        kept = reader.state().values.get("kept", {})
    wanted = {
        "enum": Instance("objects_graph.Status", "OPEN"),
        "model": INVOICE,
        "dataclass": Instance("objects_graph.Address", {"city": "Oslo"}),
        "set": {3, 4},
        "Decimal": Instance("decimal.Decimal", "Decimal('0.10')"),
        "UTC time": Instance("datetime.datetime", {"time": "2026-03-28T09:00:00+00:00", "zone": "UTC"}),
        "UUID": Instance("uuid.UUID", "UUID('00000000-0000-0000-0000-000000000007')"),
        "bytes": b"\x00\xff",
    }
    for name, want in wanted.items():
        lab.check(name, kept.get(name), want)


@scenario(
    "objects_graph.py:undeclared",
    needs={"built-in", "strict-msgpack"},
    strict_msgpack=True,
    headline=headlines.SAME_VALUES,
)
def strict_mode_gives_a_model_or_an_error(lab: Lab) -> None:
    """Under strict msgpack a model sits in a field typed `Any`. Loading should give the model, or refuse."""
    with lab.process("app") as app:
        app.start({"order": 7})
        state = app.state(may_raise=True)
        seen = (
            "the model or an error"
            if state.error or state.values["kept"] == INVOICE
            else state.values["kept"]
        )
        lab.check(
            "loaded", seen, "the model or an error", hazards=[{"amount": 5}], because=CLASS_IS_NOT_ALLOWED
        )
        lab.check("remedy: with the class in the schema", app.call("loaded_where_declared").value, INVOICE)
