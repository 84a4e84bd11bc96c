"""The conversation with one worker, written to the journal as it goes."""

import contextlib
import time
from collections.abc import Callable, Iterator
from typing import Any, cast

from replayproof.processes import Child, OperationFailed, ProcessFailure
from replayproof.processes.child import Unjudgeable, describe_status
from replayproof.story.journal import Journal, NotApplicable
from replayproof.wire.records import Operation, Reply

_KEPT_OUTPUT = 4000


class Connection:
    def __init__(self, name: str, child: Child, index: int, journal: Journal, timeout: float) -> None:
        self.name = name
        self.child = child
        self.index = index
        self.journal = journal
        self.timeout = timeout
        self.alive = True
        self.points: list[str] = []
        """Those passed by the latest request."""
        self.progress: list[Any] | None = None
        """Of an app: the node that it last entered, about how many bytes its state held, and its tool."""
        self.explain: Callable[[ProcessFailure], None] = lambda failure: None
        """Sees each failure first, and may add to its message."""

    def request(self, operation: Operation[Reply]) -> Reply:
        """For the harness's own work, which is not ordered and has no business raising."""
        answer = self.ask(operation)
        if raised := answer.get("raised"):
            raise OperationFailed(self.name, f"{raised['type']}: {raised['message']}", raised["trace"])
        return cast(Reply, answer["reply"])

    def ask(
        self, operation: Operation[Any], *, order: str = "free", holds: list[str] | None = None, **saver: Any
    ) -> dict[str, Any]:
        """Returns a `reply`, `raised` or `held` message. `saver` is `inside` and `cuts` of the announcer."""
        self.points = []
        return self._exchange({"op": operation, "order": order, "holds": holds or [], "saver": saver})

    def release(self, holds: list[str]) -> dict[str, Any]:
        return self._exchange({"holds": holds})

    def listen(self) -> dict[str, Any]:
        """The next answer of a request that has given one already."""
        return self._exchange(None)

    def wait_for_exit(self) -> int:
        with self._waiting():
            status = self.child.wait(time.monotonic() + self.timeout)
        self.end()
        return status

    def end(self, how: str | None = None) -> None:
        if self.alive:
            self.alive = False
            self.child.close()
            output = self.child.output(-1)
            # From a whole line, so that the cut cannot leave half a secret that is no longer recognised.
            kept = output if len(output) <= _KEPT_OUTPUT else output[-_KEPT_OUTPUT:].partition("\n")[2]
            self.journal.ended(self.index, how or describe_status(self.child.end()), kept)

    def _exchange(self, request: dict[str, Any] | None) -> dict[str, Any]:
        with self._waiting():
            if request is not None:
                self.child.send(request, self.timeout)
            deadline = time.monotonic() + self.timeout
            while True:
                message = self.child.receive(deadline)
                if "points" in message:
                    for point in message["points"]:
                        self.points.append(point["point"])
                        self.journal.passed(self.index, point)
                elif "progress" in message:
                    self.progress = message["progress"]
                elif "failed" in message:
                    kind = Unjudgeable if message.get("cannot_judge") else OperationFailed
                    raise kind(self.name, *message["failed"])
                elif "lacks" in message:
                    raise NotApplicable(message["lacks"])
                elif message.keys() & {"reply", "raised", "held"}:
                    return message
                else:
                    raise ProcessFailure("sent a message that the harness did not ask for")

    @contextlib.contextmanager
    def _waiting(self) -> Iterator[None]:
        self.journal.idle_since = None
        try:
            yield
        except ProcessFailure as failure:
            self.end()
            named = failure
            if not isinstance(failure, OperationFailed):
                named = type(failure)(f'process "{self.name}" {failure}', failure.detail)
            self.explain(named)
            self.journal.failure = self.journal.failure or str(named)
            raise named from None
        finally:
            self.journal.idle_since = time.monotonic()
