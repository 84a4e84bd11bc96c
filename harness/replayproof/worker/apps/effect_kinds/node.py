"""`node:NAME` fires when the node or `@task` starts."""

from __future__ import annotations

from typing import Any

from replayproof.plays.events import Call, Execution
from replayproof.worker.apps.arguments import as_data, take_key
from replayproof.worker.apps.effects import Effects


def install(effects: Effects) -> None:
    def started(by: Execution, given: Any) -> None:
        for name in dict.fromkeys([f"node:{by.node}", f"node:{by.node.rpartition('/')[2]}"]):
            if name[5:] in effects.named("node"):
                path, witness = effects.key_of(name), effects.witness
                key = take_key({"state": as_data(given)}, f"state.{path}")[0] if path else None
                effects.report(Call(by, name, {}, witness.portable(key), given=witness.checksum(given)))

    effects.tasks.on_start.append(started)
