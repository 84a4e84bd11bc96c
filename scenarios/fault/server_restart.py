"""The database server goes down and comes back."""

from replayproof.story import Harm, Hazard, Lab, scenario
from replayproof.story.hazards import CODE

NO_RECONNECT = Hazard(
    harm=Harm("stuck", "After the database restarts, every request fails"),
    cause="A saver made by from_conn_string holds one connection, and does not open another when it breaks.",
    remedy="Open the saver again, or give it a psycopg pool that checks its connections.",
    source=f"{CODE}/checkpoint-postgres/langgraph/checkpoint/postgres/__init__.py",
    documented=False,
)


@scenario("invoice_graph.py:graph", needs={"restartable"})
def wait_survives_a_server_restart(lab: Lab) -> None:
    """PostgreSQL is stopped without warning while a run waits, and recovers from its log."""
    survivor = lab.process("started before")
    survivor.start({"number": 7})
    pooled = lab.process("started before, with a pool")
    pooled.call("use_a_pool", order="free")
    lab.check("waits", pooled.state().questions, ["Pay the invoice?"])
    lab.restart_store()
    reads = [survivor.state(may_raise=True).error is None for _ in range(2)]
    lab.check(
        "two reads on the old connection work",
        reads,
        [True, True],
        hazards=[[False, False]],
        because=NO_RECONNECT,
    )
    lab.check("remedy: a read through the pool", pooled.state().questions, ["Pay the invoice?"])
    with lab.process("started after") as approver:
        lab.check("still waits", approver.state().questions, ["Pay the invoice?"])
        lab.check("result", approver.resume(True).value, {"number": 7, "approved": True, "paid": True})
    lab.check("effects", [effect.name for effect in lab.effect_log()], ["reserve", "pay"])
