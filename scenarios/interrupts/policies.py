"""Questions and failures under a node's retry policy or cache policy."""

from replayproof.story import Harm, Hazard, Lab, Outcome, Process, headlines, scenario
from replayproof.story.hazards import CODE

RETRY_COUNTS_ON = Hazard(
    harm=Harm("lost", "A node that is retried after its answer asks again, and does not act"),
    cause="A retry keeps the first attempt's count of questions and tasks, so the same question passes "
    "for a further one, which has no answer.",
    remedy="Ask in a node before the one with the retry policy.",
    source=f"{CODE}/langgraph/langgraph/pregel/_retry.py",
    documented=False,
)
PAUSE_IS_CACHED = Hazard(
    harm=Harm("stuck", "A node with a cache policy raises when its question is answered"),
    cause="The sync loop caches a paused node's empty output as its result, and fails on it at the resume.",
    remedy="Ask in a node that has no cache policy.",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)
FAILURE_IS_CACHED = Hazard(
    harm=Harm("lost", "After a node with a cache policy fails, continuing skips the rest of the run"),
    cause="The sync loop caches a failed node's error as its result. The next attempt finds it and leads "
    "nowhere, so the run ends without an error.",
    remedy="Clear the cache before you continue: graph.clear_cache().",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)


def approve(app: Process, order: int, asks_in: str) -> Outcome:
    app.start({"order": order, "asks_in": asks_in}, thread=asks_in)
    answers = {each.id: "yes" for each in app.state(thread=asks_in).interrupts}
    return app.resume(answers, thread=asks_in, may_raise=True)


@scenario(
    "policies_graph.py:retried",
    needs={"interrupt-ids", "functional-api"},
    parameters={"asks_in": ["node", "task"]},
    control=True,
)
def retried_node_keeps_its_answer(lab: Lab, asks_in: str) -> None:
    """A node is answered, fails once and is retried by its policy. It should pay, and not ask again."""
    with lab.process("app") as app:
        seen = [
            {"asked": approve(app, order, place).questions, "refunds": lab.effects("refund", order=order)}
            for order, place in ((7, asks_in), (8, "an earlier node"))
        ]
    want, again = {"asked": [], "refunds": 1}, {"asked": ["Refund?"], "refunds": 0}
    lab.check("after the answer", seen[0], want, hazards=[again], because=RETRY_COUNTS_ON)
    lab.check("remedy: asked in an earlier node", seen[1], want)


@scenario("policies_graph.py:cached", needs={"interrupt-ids", "node-cache"}, tags={"releases"}, control=True)
def cached_node_takes_its_answer(lab: Lab) -> None:
    """A node with a cache policy asks. Its answer should arrive."""
    with lab.process("app") as app:
        seen = [
            approve(app, 7, place).raised or app.state(thread=place).values.get("answer")
            for place in ("node", "a later node")
        ]
    lab.check(
        "the answer, or what is raised", seen[0], "yes", hazards=["IndexError"], because=PAUSE_IS_CACHED
    )
    lab.check("remedy: asked in a node with no cache", seen[1], "yes")


@scenario(
    "policies_graph.py:cached_and_failing",
    needs={"node-cache"},
    tags={"releases"},
    headline=headlines.GOES_ON,
    control=True,
)
def cached_node_runs_again_after_it_fails(lab: Lab) -> None:
    """A node with a cache policy fails once. Continuing should run it again, and then the refund."""
    with lab.process("app") as app:
        for order in (7, 8):
            failed = app.start({"order": order}, thread=str(order), may_raise=True)
            lab.check(f"order {order} fails", failed.raised, "ConnectionError")
            if order == 8:
                app.call("clear_cache")
            app.proceed(thread=str(order))
    lab.check("refunds", lab.effects("refund", order=7), 1, hazards=[0], because=FAILURE_IS_CACHED)
    lab.check("remedy: refunds once the cache is cleared", lab.effects("refund", order=8), 1)
