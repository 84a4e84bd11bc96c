"""The state's keys and stored classes change while a thread waits."""

from replayproof.story import Harm, Hazard, Lab, scenario
from replayproof.story.hazards import DOCS

GRAPHS = "values_graph.py"
KEYS_CHANGE = Harm("corrupted", "After a state key is renamed or added, waiting threads have no value for it")
REBUILT = Harm(
    "corrupted", "After a class is changed, its stored objects come back as dicts or with wrong fields"
)
KEY_LOST = Hazard(
    harm=KEYS_CHANGE,
    cause="Only the keys that the new state declares are loaded, and the next checkpoint is saved without "
    "the others.",
    remedy="Keep the old key beside the new one, and read whichever has a value.",
    source=f"{DOCS}/backward-compatibility",
    documented=True,
)
KEY_ABSENT = Hazard(
    harm=KEYS_CHANGE,
    cause="A thread that started before the key existed has no value for it.",
    remedy="Give a new key a default.",
    source=f"{DOCS}/backward-compatibility",
    documented=True,
)
REBUILT_BADLY = {
    "class_renamed": Hazard(
        harm=REBUILT,
        cause="A stored object names its class by module and name. If that cannot be imported, the "
        "serializer returns the fields as a dict and raises nothing.",
        remedy="Leave an alias under the old module and name.",
        source="langgraph.checkpoint.serde.jsonplus",
        documented=False,
    ),
    "field_renamed": Hazard(
        harm=REBUILT,
        cause="Pydantic ignores the stored field that it no longer knows, and fills the new one's default.",
        remedy="Accept both names: Field(validation_alias=AliasChoices(new, old)).",
        source="langgraph.checkpoint.serde.jsonplus",
        documented=False,
    ),
    "field_required": Hazard(
        harm=REBUILT,
        cause="When validation fails, the serializer builds the model without validating it.",
        remedy="Give a new field a default.",
        source="langgraph.checkpoint.serde.jsonplus",
        documented=False,
    ),
}


def paid(lab: Lab) -> list[int]:
    return [payment.details["amount"] for payment in lab.effect_log("pay")]


def pause(lab: Lab) -> None:
    with lab.process("old") as old:
        for thread in ("plain", "repaired"):
            old.start({"amount": 40}, thread=thread)


def check_the_remedy(lab: Lab, graph: str) -> None:
    earlier = len(paid(lab))
    with lab.process("repaired", f"{GRAPHS}:{graph}") as repaired:
        repaired.resume(True, thread="repaired")
    lab.check("remedy: amounts paid", paid(lab)[earlier:], [40])


@scenario(f"{GRAPHS}:plain", needs={"durable"})
def a_renamed_key_keeps_its_value(lab: Lab) -> None:
    """`amount` becomes `total`. When the approved payment fails, the old code is put back."""
    pause(lab)
    with lab.process("new", f"{GRAPHS}:renamed") as new:
        raised = new.resume(True, thread="plain", may_raise=True).raised
        lab.check("the resume raises", raised, None, hazards=["KeyError"], because=KEY_LOST)
        lab.check("the approval is taken", new.state(thread="plain").values.get("approved"), True)
    with lab.process("rolled back") as old:
        raised = old.proceed(thread="plain", may_raise=True).raised
        lab.check("after rolling back it raises", raised, None, hazards=["KeyError"], because=KEY_LOST)
    check_the_remedy(lab, "with_both_keys")


@scenario(f"{GRAPHS}:plain", needs={"durable"})
def a_renamed_key_read_with_a_default_keeps_its_value(lab: Lab) -> None:
    """`amount` becomes `total`, which the payment reads as `state.get("total", 0)`."""
    pause(lab)
    with lab.process("new", f"{GRAPHS}:renamed_with_a_default") as new:
        new.resume(True, thread="plain")
    lab.check("amounts paid", paid(lab), [40], hazards=[[0]], because=KEY_LOST)
    check_the_remedy(lab, "with_both_keys")


@scenario(f"{GRAPHS}:plain", needs={"durable"}, parameters={"state": ["typeddict", "pydantic"]})
def a_thread_survives_a_new_required_key(lab: Lab, state: str) -> None:
    """The state gains a key, `rate`, that the payment reads and the waiting thread lacks."""
    pause(lab)
    with lab.process("new", f"{GRAPHS}:required_in_{state}") as new:
        error = new.state(thread="plain", may_raise=True).error
        known = ["ValidationError"] if state == "pydantic" else []
        lab.check("get_state raises", error and error.type, None, hazards=known, because=KEY_ABSENT)
        raised = new.resume(True, thread="plain", may_raise=True).raised
        known = ["ValidationError" if state == "pydantic" else "KeyError"]
        lab.check("the resume raises", raised, None, hazards=known, because=KEY_ABSENT)
    check_the_remedy(lab, f"optional_in_{state}")


@scenario(f"{GRAPHS}:with_an_order", needs={"durable"}, parameters={"edit": list(REBUILT_BADLY)})
def a_stored_model_survives_an_edit_to_its_class(lab: Lab, edit: str) -> None:
    """The state holds `Order(total=40)`. The class or its field is renamed, or a required field is added."""
    remedy, want, known_bad = {
        "class_renamed": ("an_alias", ["Purchase", {"total": 40}], ["dict", {"total": 40}]),
        "field_renamed": ("an_alias", ["Order", {"price": 40}], ["Order", {"price": 0}]),
        "field_required": ("a_default", ["Order", {"total": 40, "rate": 1}], ["Order", {"total": 40}]),
    }[edit]
    with lab.process("old") as old:
        old.call("start_with_an_order")
    with lab.process("new", f"{GRAPHS}:{edit}") as new:
        order = new.call("stored_order").value
    lab.check("the order as loaded", order, want, hazards=[known_bad], because=REBUILT_BADLY[edit])
    with lab.process("repaired", f"{GRAPHS}:{edit}_with_{remedy}") as repaired:
        lab.check("remedy: the order as loaded", repaired.call("stored_order").value, want)
