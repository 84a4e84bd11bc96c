"""What a checkpoint holds, and where a run goes on from it."""

from replayproof.story import Harm, Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import CODE, DOCS

EMPTY: dict[str, list[str]] = {"log": []}
ALL_THREE = {"log": ["plan", "search", "write"]}

SAVES_LAG = Hazard(
    harm=harms.SAVED_IN_THE_BACKGROUND,
    cause='Under the default durability, "async", the next step starts while earlier checkpoints are '
    "still being saved. A kill loses those that had not landed; here none had.",
    remedy='Invoke with durability="sync".',
    source=f"{DOCS}/durable-execution",
    documented=True,
)
FORK_INHERITS_THE_NEXT_STEP = Hazard(
    harm=harms.FORK_TAKES_OTHER_WRITES,
    cause="update_state applies what the original run's next step wrote, so the fork has it twice.",
    remedy="Upgrade: 1.0.10 does not do this.",
    source=f"{CODE}/langgraph/langgraph/pregel/main.py",
    documented=False,
)
DUMP_HAS_NO_POSITION = Hazard(
    harm=Harm("repeated", "A run rebuilt from a dump of its fields does all its work again"),
    cause="The business fields do not say which tasks are done, so a run started from them does all again.",
    remedy="Resume the thread from its checkpoint.",
    source=f"{DOCS}/persistence",
    documented=False,
)


@scenario("research_graph.py:graph", tags={"core"})
def each_step_leaves_a_checkpoint(lab: Lab) -> None:
    """Plan, search and write each leave a checkpoint, and a newly compiled graph sees the same state."""
    with lab.step("run") as process:
        lab.check("result", process.start(EMPTY).value, ALL_THREE)
    with lab.step("read") as process:
        lab.check(
            "state, through a newly compiled graph", process.call("values_seen_afresh").value, ALL_THREE
        )
        logs = [state.values.get("log") for state in reversed(process.history()) if state.source == "loop"]
    lab.check("checkpoints", logs, [[], ["plan"], ["plan", "search"], ["plan", "search", "write"]])


@scenario(
    "research_graph.py:ten_steps",
    needs={"durable"},
    tags={"core"},
    parameters={"durability": ["default", "sync"]},
    headline=headlines.CONTINUES,
)
def killed_at_step_seven_continues_there(lab: Lab, durability: str) -> None:
    """Killed at step 7 of 10 with saves as late as the mode allows. Only "sync" spares steps 1 to 6."""
    mode = "sync" if durability == "sync" else None
    lab.process("victim").start(EMPTY, durability=mode, order="lag", hold_at="node:step7").kill()
    with lab.process("recovery") as process:
        saved = process.state().checkpoint is not None
        result = process.proceed(durability=mode) if saved else process.start(EMPTY, durability=mode)
    lab.check("final state", result.value, {"log": [f"step{number}" for number in range(1, 11)]})
    fired = [lab.effects(f"step{number}") for number in range(1, 11)]
    lab.check(
        "runs of steps 1 to 6", fired[:6], [1] * 6, hazards=[] if mode else [[2] * 6], because=SAVES_LAG
    )
    lab.check("runs of steps 7 to 10", fired[6:], [1] * 4)


@scenario("research_graph.py:graph", tags={"core"}, control=True)
def history_can_be_inspected_replayed_and_forked(lab: Lab) -> None:
    """History lists every step. One is inspected, replayed and forked, and the original stays intact."""
    with lab.step("run") as process:
        process.start(EMPTY)
    with lab.step("replay") as process:
        history = process.history()
        lab.check(
            "steps", [state.next for state in history], [[], ["write"], ["search"], ["plan"], ["__start__"]]
        )
        end, before_search = history[0].checkpoint, history[2].checkpoint
        lab.check("inspected", process.state(checkpoint=before_search).values, {"log": ["plan"]})
        lab.check("replayed", process.proceed(checkpoint=before_search).value, ALL_THREE)
        lab.check("runs after the replay", [lab.effects(name) for name in ALL_THREE["log"]], [1, 2, 2])
    with lab.step("fork") as process:
        fork = process.update({"log": ["edit"]}, as_node="plan", checkpoint=before_search).value
        forked = process.proceed(checkpoint=fork).value
        stale = FORK_INHERITS_THE_NEXT_STEP.when({"log": ["plan", "search", "edit", "search", "write"]})
        lab.check("forked", forked, {"log": ["plan", "edit", "search", "write"]}, hazards=[stale])
        lab.check("the original's end", process.state(checkpoint=end).values, ALL_THREE)
        lab.check("the fork's origin", process.state(checkpoint=before_search).values, {"log": ["plan"]})


@scenario("research_graph.py:reviewed", tags={"core"})
def question_and_typed_answer_both_arrive(lab: Lab) -> None:
    """The question's payload reaches the reviewer, and their structured answer reaches the node."""
    answer = {"approved": False, "feedback": "Cite the second source."}
    with lab.step("ask") as process:
        process.start(EMPTY)
    with lab.step("review") as process:
        lab.check("question", process.state().questions, [{"draft": "Q3 summary", "sources": 2}])
        lab.check("answer, as the node saw it", process.resume(answer).value, {"log": [answer]})


@scenario("research_graph.py:fan_out", tags={"core"})
def finished_branches_do_not_run_again(lab: Lab) -> None:
    """Paused mid-fan-out, a resume keeps finished branches. A run from a dump of the fields repeats them."""
    with lab.step("start") as process:
        process.start(EMPTY)
        dump = process.state().values
    with lab.step("resume") as process:
        lab.check("result", process.resume("ok").value, {"log": ["books", "ok", "web", "write"]})
    lab.check("remedy: branch runs, resumed", [lab.effects("books"), lab.effects("web")], [1, 1])
    with lab.step("from the dump") as process:
        process.start(dump, thread="restored")
    repeated = [lab.effects("books") - 1, lab.effects("web") - 1]
    lab.check(
        "branches repeated, from a dump", repeated, [0, 0], hazards=[[1, 1]], because=DUMP_HAS_NO_POSITION
    )
