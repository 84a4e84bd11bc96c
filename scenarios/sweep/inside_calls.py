"""The sweep inside a saver's calls: between their statements or requests, while a sibling task is due.

The order of saves changes which effects have fired, and not what half a save leaves, so one is enough.
"""

from recovery import Sweep
from saved_work import call_of, saved_steps

from replayproof.story import Lab, headlines, scenario

SWEPT = {"needs": {"durable"}, "tags": {"sweep"}, "optional": True}


# With saves landing at once, "async" leaves the same behind as "sync".
@scenario(
    "sweep_graph.py:payout",
    parameters={"durability": ["sync", "exit"]},
    headline=headlines.CONTINUES,
    **SWEPT,
)
def run_recovers_from_a_kill_inside_every_save(lab: Lab, durability: str) -> None:
    """SIGKILL after each statement, commit or request within put and put_writes, then recover.

    LangGraph takes a task with any saved write for finished, so half a save can end a run early.
    """
    sweep = Sweep(lab, "payout", durability=durability, inside=True)
    requests = sweep.clean_run()
    points = [
        (request, point)
        for request, clean in requests.items()
        for point in clean.points
        if point.startswith("inside:put")
    ]
    if requests and not points:
        lab.require("saver:client-in-python")
    for request, point in points:
        sweep.recover(request + point, sweep.cut_short(request + point, hold_at=or_its_end(point)))


@scenario("sweep_graph.py:payout", parameters={"durability": ["sync", "async"]}, **SWEPT)
def run_recovers_from_a_cut_connection(lab: Lab, durability: str) -> None:
    """The connection breaks before each call of the saver, and as each reply arrives, which is then lost.

    The saver may raise or try again. It may not carry on as if it had saved, or had found nothing.
    """
    sweep = Sweep(lab, "payout", durability=durability, inside=True)
    requests = sweep.clean_run()
    if requests and not any(connection_points(clean.points) for clean in requests.values()):
        lab.require("saver:connection")
    for request, clean in requests.items():
        points = connection_points(clean.points)
        # What the saver makes of a lost reply is the same in every mode.
        for point in (each for each in points if durability == "sync" or each.startswith("before:")):
            name = request + point
            victim = sweep.cut_short(name, cut_at=or_its_end(point), may_raise=True)
            ended = victim.request.raised or (victim.request.value, victim.request.questions) == (
                clean.value,
                clean.questions,
            )
            sweep.check(name, "the request raises, or ends as usual", bool(ended), True)
            with sweep.process("reader") as reader:
                newest = reader.state(may_raise=True).step
            lost = [step for step in saved_steps(victim.passed, "") if newest is None or step > newest]
            sweep.check(name, "checkpoints lost although put returned", lost, [])
            sweep.recover(name, victim)


def connection_points(points: list[str]) -> list[str]:
    replies = [point for point in points if point.startswith("inside:") and "@reply" in point]
    starts = {f"before:{call_of(point)}" for point in replies}
    return [point for point in points if point in starts or point in replies]


def or_its_end(point: str) -> list[str]:
    """A client may need fewer requests than it did in the clean run, which is no fault."""
    return [point, f"after:{call_of(point)}"]
