"""Two inputs that reach one thread at the same time."""

from replayproof.story import Harm, Hazard, Lab, scenario

LOADED = "after:get_tuple"

LAST_TURN_WINS = Hazard(
    harm=Harm("lost", "Of two turns that arrive at once, both act and the thread keeps one"),
    cause="LangGraph neither queues nor refuses a second run of a thread. Both turns go on from the same "
    "checkpoint, and the thread shows only the branch that was saved last.",
    remedy="Hold a lock on the thread for the whole turn, and queue or refuse a turn that finds it taken.",
    source="https://docs.langchain.com/langsmith/double-texting",
    documented=True,
)


@scenario("expenses_graph.py:graph", needs={"durable", "built-in"})
def two_turns_at_once_are_both_kept(lab: Lab) -> None:
    """Two processes load one thread, and each books an expense without an error. It should list both."""
    first, second = lab.process("first"), lab.process("second")
    first.start({"expense": "train"})
    taxi = first.start({"expense": "taxi"}, hold_at=LOADED)
    lunch = second.start({"expense": "lunch"}, hold_at=LOADED)
    told = [turn.release().value.get("booked") for turn in (taxi, lunch)]
    lab.check("each caller's last booking", [booked[-1] for booked in told], ["taxi", "lunch"])
    expenses = ["train", "taxi", "lunch"]
    lab.check("bookings made", [booking.details["expense"] for booking in lab.effect_log()], expenses)
    kept = first.state().values.get("booked")
    lab.check("bookings kept", kept, expenses, hazards=[["train", "lunch"]], because=LAST_TURN_WINS)

    taxi = first.call("take_turn", "locked", "taxi", hold_at=LOADED)
    told = [second.call("take_turn", "locked", "lunch").value, taxi.release().value]
    lab.check("remedy: under a lock, the callers are told", told, ["busy", "booked"])
    second.call("take_turn", "locked", "lunch")
    kept = first.state(thread="locked").values.get("booked")
    lab.check("remedy: bookings kept, once the refused turn is sent again", kept, ["taxi", "lunch"])
