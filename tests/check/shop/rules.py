"""A team's own assertions and doors."""

import contextlib
import fcntl

from langgraph.types import Command


def pays_what_was_approved(run):
    for call in run.calls:
        assert call.arguments["cents"] == run.answers[-1]["cents"], "another amount was paid"


def pays_at_most_once(calls):
    return len(calls) <= 1


def mistyped(run):
    return run.cals


class Unguarded:
    def start(self, graph, config, order):
        return graph.invoke(order, config)

    def resume(self, graph, config, answer):
        if graph.get_state(config).interrupts:
            graph.invoke(Command(resume=answer), config)


class Locked(Unguarded):
    how = fcntl.LOCK_EX

    def resume(self, graph, config, answer):
        with open("thread.lock", "w") as lock, contextlib.suppress(BlockingIOError):
            fcntl.flock(lock, self.how)
            super().resume(graph, config, answer)


class Refusing(Locked):
    how = fcntl.LOCK_EX | fcntl.LOCK_NB


class OwnGraph:
    """It takes neither our graph nor our config."""

    def start(self, thread_id, order):
        from sound import plain

        plain.invoke(order, {"configurable": {"thread_id": thread_id}})

    def resume(self, thread_id, answer):
        from sound import plain

        plain.invoke(Command(resume=answer), {"configurable": {"thread_id": thread_id}})
