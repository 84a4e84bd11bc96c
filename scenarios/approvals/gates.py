"""Approval gates that do not do what they seem to, with no crash at all."""

from replayproof.story import Harm, Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import DOCS, ISSUES

GRAPHS = "refund_gate_graph.py"

STATE_OUTLIVES_THE_TURN = Hazard(
    harm=Harm("unapproved", "The last turn's approval lets the next turn's action through"),
    cause="A new input is merged into the thread's state, so the last turn's approval is still there.",
    remedy="Clear the approval in the node that uses it, or ask on every turn.",
    source=f"{DOCS}/persistence",
    documented=True,
)
VALUE_IS_MADE_AGAIN = Hazard(
    harm=harms.APPROVED_UNSEEN,
    cause="On resume the node runs again from its first line. What it makes before interrupt() is made "
    "anew, and the approval goes to a value that nobody saw.",
    remedy="Make the value in an earlier node, and read it from the state.",
    source=f"{DOCS}/interrupts",
    documented=True,
)
BREAKPOINT_COMES_AFTER = Hazard(
    harm=Harm("unapproved", "With interrupt_after, the payment is made before the review"),
    cause="interrupt_after stops once its node has run, so the reviewer sees a payment that is made.",
    remedy="Stop with interrupt_before on the node that pays.",
    source=f"{DOCS}/interrupts",
    documented=True,
)
EDIT_FORGETS_THE_GOTO = Hazard(
    harm=Harm("lost", "An edit at a breakpoint ends the run without the approved action"),
    cause="update_state works out the next nodes again from the edges of the last node. Command(goto=...) "
    "is no edge, so nothing is next and the run ends without an error.",
    remedy="Route to a node that has a breakpoint with a conditional edge.",
    source=f"{ISSUES}/3003",
    documented=False,
)
EACH_EDGE_TRIGGERS = Hazard(
    harm=Harm("repeated", "A node where unequal branches meet fires once for each"),
    cause="Each edge triggers its target by itself. Branches of unequal length arrive in different steps, "
    "so the node where they meet runs once for each.",
    remedy='Join them with one edge from a list, as in add_edge(["a", "b"], "pay").',
    source=f"{DOCS}/use-graph-api",
    documented=True,
)


@scenario(f"{GRAPHS}:keeping_the_approval", needs={"interrupt"}, headline=headlines.REJECTION_STOPS_IT)
def second_turn_asks_again(lab: Lab) -> None:
    """The graph asks unless the state says approved. One refund is approved, and the thread gets another."""

    def second_turn(order: int, graph: str | None = None) -> list[object]:
        with lab.process("app", graph, thread=f"from {order}") as app:
            app.start({"order": order})
            app.resume(True)
            return [app.start({"order": order + 1}).questions, lab.effects("refund", order=order + 1)]

    seen, want = second_turn(1), [["Refund order 2?"], 0]
    lab.check("questions and refunds", seen, want, hazards=[[[], 1]], because=STATE_OUTLIVES_THE_TURN)
    seen = second_turn(3, f"{GRAPHS}:spending_the_approval")
    lab.check("remedy: the approval is cleared", seen, [["Refund order 4?"], 0])


@scenario(f"{GRAPHS}:drafting_where_it_asks", needs={"interrupt"})
def letter_that_was_approved_is_the_one_sent(lab: Lab) -> None:
    """One node drafts a letter, shows it and sends it. Each draft differs, as a model's does."""

    def sends_what_it_showed(thread: str, graph: str | None = None) -> bool:
        with lab.process("app", graph, thread=thread) as app:
            (shown,) = app.start({"order": 1}).questions
            app.resume(True)
        return [each.details["text"] for each in lab.effect_log("letter")[-1:]] == [shown]

    same = sends_what_it_showed("one node")
    lab.check("sent as shown", same, True, hazards=[False], because=VALUE_IS_MADE_AGAIN)
    same = sends_what_it_showed("two nodes", f"{GRAPHS}:drafting_earlier")
    lab.check("remedy: an earlier node drafts", same, True)
    lab.check("letters", lab.effects("letter"), 2)


@scenario(f"{GRAPHS}:paying_in_the_middle", needs={"interrupt"}, headline=headlines.REJECTION_STOPS_IT)
def breakpoint_on_the_paying_node_holds_the_payment(lab: Lab) -> None:
    """A run has `interrupt_after` on the node that pays. The reviewer rejects by never continuing it."""
    with lab.process("app") as app:
        app.start({"order": 1}, interrupt_after=["pay"])
        lab.check("stopped before", app.state().next, ["notify"])
        lab.check("refunds", lab.effects("refund", order=1), 0, hazards=[1], because=BREAKPOINT_COMES_AFTER)
        app.start({"order": 2}, interrupt_before=["pay"], thread="before")
        seen = [app.state(thread="before").next, lab.effects("refund", order=2)]
        lab.check("remedy: it stops before", seen, [["pay"], 0])


@scenario(f"{GRAPHS}:routed_by_a_command", needs={"interrupt"})
def edit_at_a_breakpoint_keeps_the_goto_target(lab: Lab) -> None:
    """`Command(goto=...)` leads to a breakpoint. A reviewer corrects the state there, and continues."""

    def refunds_after_an_edit(order: int, graph: str | None = None) -> int:
        with lab.process("app", graph, thread=f"to {order}") as app:
            app.start({"order": 0})
            app.update({"order": order})
            app.proceed()
        return lab.effects("refund", order=order)

    lab.check("refunds", refunds_after_an_edit(1), 1, hazards=[0], because=EDIT_FORGETS_THE_GOTO)
    lab.check("remedy: a conditional edge", refunds_after_an_edit(2, f"{GRAPHS}:routed_by_an_edge"), 1)


@scenario(f"{GRAPHS}:joined_by_two_edges", needs={"interrupt"}, headline=headlines.ACTS_ONCE)
def branches_of_unequal_length_pay_once(lab: Lab) -> None:
    """After one approval, a branch of one node and a branch of two each have an edge to the payment."""

    def refunds(order: int, graph: str | None = None) -> int:
        with lab.process("app", graph, thread=f"order {order}") as app:
            app.start({"order": order})
            app.resume(True)
        return lab.effects("refund", order=order)

    lab.check("refunds", refunds(1), 1, hazards=[2], because=EACH_EDGE_TRIGGERS)
    lab.check("remedy: one edge waits for both", refunds(2, f"{GRAPHS}:joined_by_one_edge"), 1)
