"""A thread's checkpoints form a tree, which `update_state` and replays add to."""

from replayproof.story import Harm, Hazard, Lab, Process, State, harms, scenario
from replayproof.story.hazards import CODE, DOCS
from replayproof.story.observations import Checkpoint

GRAPH = "steps_graph.py:graph"

REPLAY_RUNS_NODES_AGAIN = Hazard(
    harm=Harm("repeated", "A replay from an earlier checkpoint fires its effects again"),
    cause="A replay executes every node after its checkpoint, effects included.",
    remedy="To look at the past, pass the checkpoint to get_state, which runs nothing.",
    source=f"{DOCS}/use-time-travel",
    documented=True,
)
FORK_INHERITS_THE_NEXT_STEP = Hazard(
    harm=harms.FORK_TAKES_OTHER_WRITES,
    cause="update_state applies what the original run's next step wrote, so the fork starts after that step "
    "and its edit has no effect.",
    remedy="Upgrade: 1.0.10 does not do this.",
    source=f"{CODE}/langgraph/langgraph/pregel/main.py",
    documented=False,
)


def before_booking(lab: Lab, app: Process) -> Checkpoint | None:
    found = [state.checkpoint for state in app.history() if state.next == ["book"]]
    lab.check("checkpoints before the booking", len(found), 1)
    return found[0]


def parent_steps(history: list[State]) -> list[int | None]:
    """The step of each checkpoint's parent, since ids differ from run to run."""
    steps = {state.checkpoint["checkpoint_id"]: state.step for state in history if state.checkpoint}
    return [steps.get(state.parent["checkpoint_id"]) if state.parent else None for state in history]


@scenario(GRAPH, needs={"durable"}, tags={"upgrade"})
def history_links_each_checkpoint_to_its_parent(lab: Lab) -> None:
    """Two processes each run the thread once. Its history is one unbroken chain, newest first."""
    with lab.process("first") as first:
        first.start({"city": "Oslo"})
    with lab.process("second") as second:
        second.start({"city": "Rome"})
        history = second.history()
    lab.check("steps", [state.step for state in history], [6, 5, 4, 3, 2, 1, 0, -1])
    lab.check("their parents", parent_steps(history), [5, 4, 3, 2, 1, 0, -1, None])
    lab.check("sources", [state.source for state in history], ["loop", "loop", "loop", "input"] * 2)
    lab.check("next", [state.next for state in history], [[], ["book"], ["quote"], ["__start__"]] * 2)


@scenario(GRAPH, control=True)
def two_forks_of_one_checkpoint_stay_apart(lab: Lab) -> None:
    """One checkpoint is forked twice, with different edits. Each fork keeps its own, and the original its."""
    with lab.process("app") as app:
        app.start({"city": "Oslo"})
        original, base = app.state(), before_booking(lab, app)
        forks = [app.update({"city": city}, checkpoint=base).value for city in ("Rome", "Bern")]
        states = [app.state(checkpoint=fork) for fork in forks]
        lab.check("the forks' cities", [state.values.get("city") for state in states], ["Rome", "Bern"])
        lab.check(
            "both are children of the checkpoint", [state.parent == base for state in states], [True, True]
        )
        want, stale = ({"city": "Rome", "log": ["quote Oslo", f"book {city}"]} for city in ("Rome", "Oslo"))
        continued = app.proceed(checkpoint=forks[0]).value
        lab.check("a fork, continued", continued, want, hazards=[stale], because=FORK_INHERITS_THE_NEXT_STEP)
        kept = app.state(checkpoint=original.checkpoint).values
        lab.check("the original", kept, {"city": "Oslo", "log": ["quote Oslo", "book Oslo"]})


@scenario(GRAPH)
def update_goes_through_reducers_into_a_new_checkpoint(lab: Lab) -> None:
    """`update_state` appends where there is a reducer and replaces elsewhere, in a new checkpoint."""
    with lab.process("app") as app:
        app.start({"city": "Oslo"})
        app.update({"city": "Rome", "log": ["moved"]})
        history = app.history()
    lab.check("checkpoints", len(history), 5)
    new, old = history[:2]
    lab.check(
        "new",
        [new.source, new.values],
        ["update", {"city": "Rome", "log": ["quote Oslo", "book Oslo", "moved"]}],
    )
    lab.check("old", [old.source, old.values], ["loop", {"city": "Oslo", "log": ["quote Oslo", "book Oslo"]}])
    lab.check("the old one is its parent", new.parent == old.checkpoint, True)


@scenario(GRAPH)
def update_as_a_node_takes_its_place(lab: Lab) -> None:
    """`update_state(as_node="quote")` on a new thread stands in for that node. The run continues after it."""
    with lab.process("app") as app:
        app.update({"city": "Oslo", "log": ["quoted by hand"]}, as_node="quote")
        lab.check("next", app.state().next, ["book"])
        app.proceed()
        lab.check("log", app.state().values.get("log"), ["quoted by hand", "book Oslo"])
    lab.check("runs of the node replaced", lab.runs("quote"), 0)


@scenario(GRAPH)
def replay_does_not_repeat_an_effect(lab: Lab) -> None:
    """A finished run is replayed from before its booking, to see what happened. It should not book again."""
    with lab.process("app") as app:
        app.start({"city": "Oslo"})
        checkpoint = before_booking(lab, app)
        looked_at = [app.state(checkpoint=checkpoint).values.get("log"), lab.effects("book")]
        lab.check("remedy: get_state shows the past and books nothing", looked_at, [["quote Oslo"], 1])
        app.proceed(checkpoint=checkpoint)
        lab.check("log after the replay", app.state().values.get("log"), ["quote Oslo", "book Oslo"])
    lab.check("runs of the earlier node", lab.runs("quote"), 1)
    lab.check("bookings", lab.effects("book"), 1, hazards=[2], because=REPLAY_RUNS_NODES_AGAIN)


@scenario("decision_graph.py:graph", needs={"durable", "interrupt", "durability"}, tags={"upgrade"})
def exit_durability_saves_only_the_wait(lab: Lab) -> None:
    """Under `durability="exit"` a run that asks leaves one checkpoint, and a new process can answer it."""
    with lab.process("starter") as starter:
        starter.start({"order": 7}, durability="exit")
    with lab.process("approver") as approver:
        lab.check("checkpoints", [state.questions for state in approver.history()], [["Refund order 7?"]])
        approver.resume("approve", durability="exit")
        lab.check("answer", approver.state().values.get("answer"), "approve")
    lab.check("drafts", lab.runs("draft"), 1)
