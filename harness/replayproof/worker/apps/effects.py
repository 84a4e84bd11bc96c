"""Reporting the named effects, and standing in for the stubbed ones. `effect_kinds` finds them.

A call or a tool is reported when it ends, so a kill at that point finds its work really done.
"""

from __future__ import annotations

import contextlib
import copy
from collections.abc import Callable, Iterator
from typing import Any

from replayproof.plays.events import Call, CodeLine, Made
from replayproof.worker.apps.arguments import as_data, take_key
from replayproof.worker.apps.tasks import TaskWatch
from replayproof.worker.apps.witness import OpenCall, Witness
from replayproof.worker.points import announcer


class Effects:
    def __init__(self, witness: Witness, keys: dict[str, str | None], stubs: dict[str, Any]) -> None:
        self.witness = witness
        self.tasks = TaskWatch(witness)
        self.tools_run: set[str] = set()
        self.once_loaded: list[Callable[[], None]] = []
        self.stragglers: set[Any] = set()
        """Tools that may run on after a sibling has paused their node."""
        self._keys, self._stubs = keys, stubs

    def named(self, kind: str) -> list[str]:
        """The watched or stubbed ones of a kind, without their prefix."""
        return [
            name.partition(":")[2] for name in {**self._keys, **self._stubs} if name.startswith(f"{kind}:")
        ]

    def is_watched(self, name: str) -> bool:
        return _entry(name, self._keys) is not None

    def is_stubbed(self, name: str) -> bool:
        return _entry(name, self._stubs) is not None

    def add_stubs(self, stubs: dict[str, Any]) -> None:
        """Of tools, which are looked up as they are called."""
        self._stubs |= stubs

    def key_of(self, name: str) -> str | None:
        return self._keys.get(_entry(name, self._keys) or "")

    def stub(self, name: str) -> Any:
        value = copy.deepcopy(self._stubs[_entry(name, self._stubs) or name])
        self.witness.see(Made(self.witness.current(), "stub", self.witness.portable(value)))
        return value

    def report(self, call: Call) -> None:
        self.witness.see(call)
        announcer().pass_effect(call.effect, {})

    @contextlib.contextmanager
    def firing(
        self, name: str, given: dict[str, Any], unseen: set[str], line: CodeLine | None
    ) -> Iterator[None]:
        """The `unseen` arguments may hold the key, but are no part of what is done."""
        if not self.is_watched(name):
            yield
            return
        witness, call, raised = self.witness, OpenCall(), None
        key, arguments = take_key(
            {each: as_data(item) for each, item in given.items()}, self.key_of(name) or ""
        )
        arguments = witness.portable({each: item for each, item in arguments.items() if each not in unseen})
        by, token = witness.current(), witness.open_calls.set((*witness.open_calls.get(), call))
        try:
            yield
        except BaseException as error:
            raised = type(error).__name__
            raise
        finally:
            witness.open_calls.reset(token)
            # What asks starts twice by design, so its name cannot vouch for what it writes.
            for write in call.writes if call.asks else ():
                witness.see(write)
            key, tool = witness.portable(key), witness.tool.get()
            self.report(Call(by, name, arguments, key, line, raised, call.asks, tool=tool))


def _entry(name: str, entries: dict[str, Any]) -> str | None:
    return next((each for each in (name, f"{name.partition(':')[0]}:*") if each in entries), None)
