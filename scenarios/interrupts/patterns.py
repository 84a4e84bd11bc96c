"""The usual ways to ask for approval."""

from replayproof.story import Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import DOCS

GRAPH = "transfer_graph.py:with_a_review"

PAUSE_IS_AN_EXCEPTION = Hazard(
    harm=harms.PAUSE_IS_CAUGHT,
    cause="interrupt() pauses by raising an exception. A handler for every exception catches it, and the "
    "run goes on as if approved.",
    remedy="Catch only the errors that you expect, or keep interrupt() outside the try block.",
    source=f"{DOCS}/interrupts",
    documented=True,
)


@scenario(GRAPH, needs={"interrupt"})
def answer_chooses_the_next_node(lab: Lab) -> None:
    """The review returns `Command(goto=...)`. An approval transfers, and a rejection cancels."""
    with lab.process("app") as app:
        for thread, amount, answer in (("approved", 500, True), ("rejected", 600, False)):
            app.start({"amount": amount}, thread=thread)
            app.resume(answer, thread=thread)
        statuses = [app.state(thread=each).values.get("status") for each in ("approved", "rejected")]
    lab.check("statuses", statuses, ["sent", "cancelled"])
    lab.check("transfers", [each.details["amount"] for each in lab.effect_log()], [500])


@scenario(GRAPH, needs={"interrupt"})
def answer_can_carry_an_edit(lab: Lab) -> None:
    """`Command(resume=..., update=...)` approves a lower amount, which is both sent and stored."""
    with lab.process("app") as app:
        app.start({"amount": 500})
        app.call("approve_with_changes", {"amount": 50})
        lab.check("final state", app.state().values, {"amount": 50, "status": "sent"})
    lab.check("transfers", [each.details["amount"] for each in lab.effect_log()], [50])


@scenario(GRAPH, needs={"interrupt"})
def stream_ends_with_the_question(lab: Lab) -> None:
    """A streamed run reports its question and stops. Streaming the answer reports the remaining steps."""
    with lab.process("app") as app:
        lab.check("first stream", app.call("streamed", {"amount": 500}).value, [{"asks": ["Send 500?"]}])
        rest = app.call("streamed", None).value
    lab.check("second stream", rest, [{"review": None}, {"transfer": {"status": "sent"}}])


@scenario(
    "transfer_graph.py:with_a_guarded_review", needs={"interrupt"}, headline=headlines.REJECTION_STOPS_IT
)
def question_inside_a_try_block_still_waits(lab: Lab) -> None:
    """A node catches every exception around `interrupt()`. The transfer should still wait for its answer."""
    with lab.process("app") as app:
        app.start({"amount": 500, "catches_everything": True})
        lab.check(
            "unapproved transfers", lab.effects("transfer"), 0, hazards=[1], because=PAUSE_IS_AN_EXCEPTION
        )
        app.start({"amount": 600, "catches_everything": False}, thread="narrow")
        seen = [lab.effects("transfer", amount=600), app.state(thread="narrow").questions]
        lab.check("remedy: a narrow handler waits", seen, [0, ["Send 600?"]])


@scenario("tool_graph.py:graph", needs={"durable", "interrupt", "tool-node"}, tags={"upgrade"})
def tool_that_asks_acts_once_after_a_restart(lab: Lab) -> None:
    """A tool in a `ToolNode` asks first. A new process approves, and the result answers the model's call."""
    call = {"name": "send_email", "args": {"to": "ann"}, "id": "call-1"}
    with lab.process("starter") as starter:
        starter.start({"messages": [{"role": "assistant", "content": "", "tool_calls": [call]}]})
    with lab.process("approver") as approver:
        lab.check("waiting", approver.state().questions, [{"email to": "ann"}])
        lab.check("emails before the answer", lab.effects("email"), 0)
        approver.resume(True)
        transcript = approver.call("transcript").value
    lab.check("messages", transcript, [["AIMessage", "", ["call-1"]], ["ToolMessage", "sent", ["call-1"]]])
    lab.check("emails", lab.effects("email", to="ann"), 1)
