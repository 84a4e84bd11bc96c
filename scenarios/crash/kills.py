"""Telling kill points before the question. The sweep tries all of them."""

from replayproof.story import Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import CODE

INPUT = {"log": ["order"]}
QUOTED = {"log": ["order", "air", "rail", "sea", "choose"]}

NO_CHECKPOINT_YET = Hazard(
    harm=harms.RUN_IS_NEVER_SAVED,
    cause="No checkpoint had been saved, so the store has never heard of the run.",
    remedy="Keep the input until the run ends, and send it again if invoke(None) raises EmptyInputError.",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)
INPUT_STARTS_ANOTHER_RUN = Hazard(
    harm=harms.INPUT_RUNS_AGAIN,
    cause="Input always starts a new run on top of the thread's state, even if the last run did not end.",
    remedy="Recover with invoke(None). Send the input again only if that raises EmptyInputError.",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)


@scenario("payout_graph.py:quotes", needs={"durable"}, headline=headlines.CONTINUES)
def saved_checkpoint_survives_a_kill(lab: Lab) -> None:
    """Killed the moment that put() returns, the checkpoint is in the store and the run goes on from it."""
    lab.process("victim").start(INPUT, hold_at="after:put:1").kill()
    with lab.process("recovery") as process:
        lab.check("step of the last checkpoint that put() saved", process.state().step, 1)
        lab.check("final state", process.proceed().value, QUOTED)
    lab.check("effects", [lab.effects(name) for name in QUOTED["log"][1:]], [1, 1, 1, 1])


@scenario("payout_graph.py:quotes", needs={"durable"}, headline=headlines.CONTINUES)
def saved_writes_survive_a_kill(lab: Lab) -> None:
    """Killed the moment that put_writes() returns for the second of three branches, neither runs again."""
    lab.process("victim").start(INPUT, hold_at="after:put_writes:rail").kill()
    with lab.process("recovery") as process:
        lab.check("final state", process.proceed().value, QUOTED)
    lab.check("runs of branches whose pending writes were saved", [lab.runs("air"), lab.runs("rail")], [1, 1])
    lab.check("runs of the rest", [lab.runs("sea"), lab.runs("choose")], [1, 1])


@scenario("payout_graph.py:side_by_side", needs={"durable"}, headline=headlines.CONTINUES)
def kill_inside_put_writes_loses_no_step(lab: Lab) -> None:
    """Killed after each statement or request of one put_writes(), while a sibling is due. It must still pay.

    LangGraph takes a task with any saved write for finished, so a saver must keep all of them or none.
    """
    paid, saving = {"log": ["order", "reserve", "verify", "pay"]}, "put_writes:reserve"
    with lab.process("clean run") as process:
        clean = process.start(INPUT, inside=True)
    points = [point for point in clean.points if point.startswith(f"inside:{saving}@")]
    if not points:
        lab.require("saver:client-in-python")
    endings = {}
    for point in points:
        lab.reset()
        lab.process("victim").start(INPUT, hold_at=[point, f"after:{saving}"]).kill()
        with lab.process("recovery") as process:
            outcome = process.proceed(may_raise=True)
        endings[point] = outcome.raised or outcome.value
    wrong = {point: ending for point, ending in endings.items() if ending != paid}
    lab.check("kills after which half a put_writes() ends the run otherwise", wrong, {})


@scenario("payout_graph.py:quotes", needs={"durable"}, headline=headlines.CONTINUES)
def kill_before_the_first_checkpoint_loses_the_run(lab: Lab) -> None:
    """Until its first checkpoint lands, a run exists only in its process."""
    lab.process("victim").start(INPUT, hold_at="before:put:-1").kill()
    with lab.process("recovery") as process:
        raised = process.proceed(may_raise=True).raised
        lab.check("invoke(None) raises", raised, None, hazards=["EmptyInputError"], because=NO_CHECKPOINT_YET)
        lab.check("remedy: final state, with the input sent again", process.start(INPUT).value, QUOTED)


@scenario("payout_graph.py:graph", needs={"durable"}, headline=headlines.CONTINUES)
def sending_the_input_again_duplicates_state(lab: Lab) -> None:
    """A job queue retries a killed run with its input, although the thread has checkpoints."""
    lab.process("victim").start(INPUT, hold_at="after:put:1").kill()
    lab.process("other victim", thread="continued").start(INPUT, hold_at="after:put:1").kill()
    once = ["order", "prepare"]
    with lab.process("retry") as process:
        log = process.start(INPUT).value["log"]
        lab.check("state, input sent again", log, once, hazards=[once * 2], because=INPUT_STARTS_ANOTHER_RUN)
        process.proceed(thread="continued")
        lab.check(
            "remedy: state, after invoke(None)", process.state(thread="continued").values.get("log"), once
        )
