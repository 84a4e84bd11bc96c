"""Which task is running, which execution of it, and what its models say.

LangGraph's task ids derive from checkpoint ids, and those are new when a crash loses a checkpoint.
So a task is named by meaning here: node, step and place among its siblings, at each depth.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import re
import uuid
import zlib
from collections.abc import Callable
from typing import Any

from replayproof.plays.events import Execution, Made, Reloaded, Started
from replayproof.worker.apps import arrival
from replayproof.worker.apps.portable import rough_size
from replayproof.worker.apps.updates import UpdateWatch
from replayproof.worker.apps.witness import Witness
from replayproof.worker.compat import channels
from replayproof.worker.node_watch import NodeWatch
from replayproof.worker.points import announcer, path_of

# A UUID, or an id that the model's stand-in made.
_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|_[0-9a-f]{24}")


class TaskWatch(NodeWatch):
    """Takes the place of `NodeWatch`, so that a node counts as started only once it has been admitted."""

    def __init__(self, witness: Witness) -> None:
        self._witness = witness
        self._inputs: dict[str, Any] = {}
        self._size = 0
        self._ids = map(f"{uuid.uuid4().hex}-{{}}".format, itertools.count())
        self._runs: dict[Any, tuple[Execution, Any]] = {}
        self._prompts: dict[Any, int] = {}
        self.updates = UpdateWatch(witness)
        self.on_start: list[Callable[[Execution, Any], None]] = []

    def entered(self, metadata: dict[str, Any], inputs: Any, run_id: Any, *, is_step: bool) -> None:
        # A @task has no step tag. Its path ends in True.
        if not is_step and (metadata.get("langgraph_path") or [False])[-1] is not True:
            return
        if not is_step:
            arrival.task_arrives(metadata["langgraph_path"][-2])
        started = self._start(metadata, None if is_step else self._witness.checksum(inputs))
        if announcer().tells_progress:
            self._size = rough_size(inputs)
            announcer().tell_progress(started.node, self._size)
        if is_step:
            self._runs[run_id] = started, inputs
        if self._witness.request.inspects and is_step:
            given = self._witness.portable(inputs)
            if (first := self._inputs.setdefault(started.task, given)) is not given:
                self._witness.see(Reloaded(started, first, given))
        for listener in self.on_start:
            listener(started, inputs)

    def on_chain_end(self, outputs: Any, **others: Any) -> None:
        if announcer().tells_progress and (size := rough_size(outputs)) > 2 * self._size + 100_000:
            self._size = size
            announcer().tell_progress(self._witness.latest.node, size)
        if run := self._runs.pop(others.get("run_id"), None):
            self.updates.returned(*run, outputs)

    def on_chain_error(self, error: BaseException, **others: Any) -> None:
        run = self._runs.pop(others.get("run_id"), None)
        # A subgraph hands a `Command` up by raising it. It is then the result of the node around it.
        command = error.args[0] if type(error).__name__ == "ParentCommand" else None
        if run and command and command.graph != command.PARENT:
            self.updates.returned(*run, command)

    def on_chat_model_start(self, serialized: Any, messages: list[list[Any]], **others: Any) -> None:
        self.on_llm_start(serialized, [message.content for chat in messages for message in chat], **others)

    def on_llm_start(self, serialized: Any, prompts: list[Any], **others: Any) -> None:
        self._prompts[others.get("run_id")] = zlib.crc32(_ID.sub("", ascii(prompts)).encode())

    def is_in_tool(self, name: str | None) -> None:
        announcer().tell_progress(self._witness.current().node, self._size, name)

    def on_llm_end(self, response: Any, **others: Any) -> None:
        said: list[Any] = []
        calls: list[Any] = []
        for generation in (each for choices in response.generations for each in choices):
            made = getattr(getattr(generation, "message", None), "tool_calls", ())
            calls += [[call["name"], call["args"]] for call in made]
            said += [call["args"] for call in made]
            said.append(generation.text.strip())
            with contextlib.suppress(ValueError):
                said.append(json.loads(generation.text))
        witness, prompt = self._witness, self._prompts.pop(others.get("run_id"), None)
        siblings = witness.portable(calls) if calls[1:] else None
        witness.see(Made(witness.current(), "model", witness.portable(said), prompt, siblings))

    def _start(self, metadata: dict[str, Any], given: int | None) -> Execution:
        witness, namespace = self._witness, metadata["langgraph_checkpoint_ns"]
        parts = namespace.split("|")
        outer = (witness.executions.get("|".join(parts[:depth])) for depth in range(len(parts) - 1, 0, -1))
        parent = next((each.task for each in outer if each), "")
        place = _ID.sub("", f"{namespace} {metadata.get('langgraph_path')}")
        step = int(metadata.get("langgraph_step", 0))
        started = Execution(path_of(namespace), f"{parent}/{step} {place}", next(self._ids))
        witness.executions[namespace] = witness.latest = started
        witness.see(Started(started, step, parent, channels.PUSH in place, given))
        return started
