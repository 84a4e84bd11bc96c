"""A node raises, and the run is continued with `invoke(None)`."""

from replayproof.story import Lab, headlines, scenario

NO_HOTEL = {"configurable": {"outage": "hotel"}}


def bookings(lab: Lab) -> list[str]:
    return [each.details["what"] for each in lab.effect_log("book")]


@scenario("outage_graph.py:chain", headline=headlines.GOES_ON)
def failed_step_is_shown_and_runs_again_alone(lab: Lab) -> None:
    """The second of two steps raises. The state shows its error, and continuing does not repeat the first."""
    with lab.process("app") as app:
        lab.check(
            "raises", app.start({"booked": []}, config=NO_HOTEL, may_raise=True).raised, "ConnectionError"
        )
        tasks = [[task.name, "no hotel today" in (task.error or "")] for task in app.state().tasks]
        lab.check("the task and its error", tasks, [["hotel", True]])
        app.proceed()
        lab.check("final state", app.state().values, {"booked": ["flight", "hotel"]})
    lab.check("bookings", bookings(lab), ["flight", "hotel"])


@scenario("outage_graph.py:siblings", needs={"durable"}, tags={"upgrade"}, headline=headlines.GOES_ON)
def finished_sibling_of_a_failed_node_is_not_rerun(lab: Lab) -> None:
    """A flight is booked while the hotel, in parallel, fails. A new process books the hotel only."""
    with lab.process("starter") as starter:
        failed = starter.start({"booked": []}, config=NO_HOTEL, may_raise=True)
        lab.check("raises", failed.raised, "ConnectionError")
    with lab.process("retrier") as retrier:
        state = retrier.state()
        lab.check("kept, and left to run", [state.values.get("booked"), state.next], [["flight"], ["hotel"]])
        retrier.proceed()
        lab.check("final state", retrier.state().values, {"booked": ["flight", "hotel"]})
    lab.check("bookings", bookings(lab), ["flight", "hotel"])


@scenario(
    "outage_graph.py:asking", needs={"durable", "interrupt"}, tags={"upgrade"}, headline=headlines.GOES_ON
)
def answer_outlives_a_failure_of_its_node(lab: Lab) -> None:
    """A node gets its answer and then raises. A new process continues it without asking again."""
    with lab.process("approver") as approver:
        approver.start({"booked": []})
        lab.check(
            "raises", approver.resume("hotel", config=NO_HOTEL, may_raise=True).raised, "ConnectionError"
        )
    with lab.process("retrier") as retrier:
        retrier.proceed()
        state = retrier.state()
    lab.check("final state and questions", [state.values, state.questions], [{"booked": ["hotel"]}, []])
    lab.check("bookings", bookings(lab), ["hotel"])


@scenario("outage_graph.py:twelve_pages")
def run_stopped_by_the_recursion_limit_can_continue(lab: Lab) -> None:
    """A loop of twelve steps meets a limit of five. Continuing does each remaining step once."""
    with lab.process("app") as app:
        stopped = app.start({"pages": 0}, config={"recursion_limit": 5}, may_raise=True)
        lab.check("raises", stopped.raised, "GraphRecursionError")
        app.proceed()
        lab.check("pages", app.state().values.get("pages"), 12)
    lab.check("pages fetched", [each.details["number"] for each in lab.effect_log()], list(range(1, 13)))
