"""A user goes back in a chat and says something else, as with an Edit button on a message."""

from replayproof.story import Harm, Hazard, Lab, Process, scenario
from replayproof.story.hazards import CODE

GRAPHS = "chat_fork_graph.py"

SUBGRAPH_MEMORY_DOES_NOT_FORK = Hazard(
    harm=Harm("corrupted", "A subgraph with its own memory carries the other branch's turn into a fork"),
    cause="With checkpointer=True, a subgraph has one line of checkpoints for the whole thread. When new "
    "input forks the parent, the subgraph still loads its latest, which the other branch wrote.",
    remedy="Keep what the subgraph must remember in the parent's state, and compile it without "
    "checkpointer=True.",
    source=f"{CODE}/langgraph/langgraph/pregel/_loop.py",
    documented=False,
)


def reply_in_a_fork(app: Process) -> object:
    """Says "hello" and "Oslo", then goes back and says "Rome" in place of "Oslo"."""
    app.start({"said": "hello"})
    after_hello = app.state().checkpoint
    app.start({"said": "Oslo"})
    return app.start({"said": "Rome"}, checkpoint=after_hello).value.get("reply")


@scenario(f"{GRAPHS}:flat")
def fork_of_a_chat_holds_nothing_of_the_other_branch(lab: Lab) -> None:
    """A chat's second turn is replaced by new input at the end of its first. It goes on from the fork."""
    with lab.process("app") as app:
        lab.check("heard in the fork", reply_in_a_fork(app), ["hello", "Rome"])
        reply = app.start({"said": "thanks"}).value.get("reply")
        lab.check("heard in the next turn", reply, ["hello", "Rome", "thanks"])
        ends = [state.values.get("heard") for state in app.history() if not state.next]
    lab.check("the other branch is still in the history", ["hello", "Oslo"] in ends, True)


@scenario(f"{GRAPHS}:subgraph_remembers")
def fork_of_a_chat_turns_back_a_subgraphs_own_memory(lab: Lab) -> None:
    """A subgraph with `checkpointer=True` answers a chat. In a fork it should not know the replaced turn."""
    with lab.process("app") as app:
        known = [SUBGRAPH_MEMORY_DOES_NOT_FORK.when(["hello", "Oslo", "Rome"])]
        lab.check("heard in the fork", reply_in_a_fork(app), ["hello", "Rome"], hazards=known)
    with lab.process("mended", f"{GRAPHS}:parent_remembers", thread="mended") as app:
        lab.check("remedy: the parent remembers", reply_in_a_fork(app), ["hello", "Rome"])
