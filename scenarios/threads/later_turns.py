"""What one turn of a thread leaves for the next."""

from replayproof.story import Harm, Hazard, Lab, scenario
from replayproof.story.hazards import DOCS

RESULT_OUTLIVES_THE_TURN = Hazard(
    harm=Harm("corrupted", "A later turn ends early, and returns the last turn's result"),
    cause="A new input replaces only the keys that it names. The last turn's result is still in the state, "
    "so a router that reads it takes the new turn for finished.",
    remedy='Reset the key with every input, as in {"parcel": "P2", "status": None}.',
    source=f"{DOCS}/persistence",
    documented=True,
)


@scenario("tracking_graph.py:graph")
def later_turn_gets_its_own_result(lab: Lab) -> None:
    """A router ends the turn once there is a status. Asked about a second parcel, it should look that up."""
    first, second = "P1 is on its way", "P2 is on its way"
    with lab.process("app") as app:
        lab.check("in a new thread", app.start({"parcel": "P2"}, thread="new").value.get("status"), second)
        app.start({"parcel": "P1"})
        lab.check("stored by the first turn", app.state().values.get("status"), first)
        status = app.start({"parcel": "P2"}).value.get("status")
        lab.check("the second turn", status, second, hazards=[first], because=RESULT_OUTLIVES_THE_TURN)
        status = app.start({"parcel": "P2", "status": None}).value.get("status")
        lab.check("remedy: the input resets the key", status, second)
