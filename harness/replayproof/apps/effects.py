"""Effects as the user names them, and the record of one that fired."""

import dataclasses
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from replayproof.errors import InputError, suggestion
from replayproof.story import Lab
from replayproof.wire.values import encode
from replayproof.wire.watching import Watch

_KINDS = ("node", "tool", "call")
_FORMS = "Write node:NAME, tool:NAME or call:module.function."


@dataclasses.dataclass(frozen=True)
class Effect:
    name: str
    """`node:NAME`, `tool:NAME`, `tool:*` for every tool, or `call:module.function`."""
    key: str | None = None
    """The argument that holds its idempotency key; dots lead into a dict or an object."""

    def covers(self, name: str) -> bool:
        return name == self.name or (self.name == "tool:*" and name.startswith("tool:"))

    def __str__(self) -> str:
        return f"{self.name}:key={self.key}" if self.key else self.name


@dataclasses.dataclass(frozen=True)
class Firing:
    effect: str
    arguments: Any
    """By parameter name, without the key, and encoded by `wire.values`."""
    key: Any
    """Encoded; `None` if the effect names no key or got none."""
    node: str
    """`sub/node` inside a subgraph."""
    task: str
    """The same whenever this task is executed again, also from checkpoints with other ids."""
    execution: str
    """Different for each execution of a task."""
    raised: str | None = None
    """The class of the exception that the call ended with."""


def parse_effect(text: str) -> Effect:
    name, has_key, key = (part.strip() for part in text.partition(":key="))
    kind, colon, target = (part.strip() for part in name.partition(":"))
    if not colon or not target:
        raise InputError(f'"{text}" is not an effect. {_FORMS}')
    if kind.lower() not in _KINDS:
        raise InputError(f'"{text}": there is no kind of effect "{kind}".{suggestion(kind, _KINDS)} {_FORMS}')
    if kind.lower() == "call" and ("." not in target or not all(map(str.isidentifier, target.split(".")))):
        raise InputError(f'"{text}" must name a module and a function in it, as in call:billing.charge.')
    if has_key and not key:
        raise InputError(f'"{text}" names no argument after "key=".')
    return Effect(f"{kind.lower()}:{target}", key or None)


def watch(root: Path, effects: Iterable[Effect], stubs: dict[str, Any]) -> Watch:
    return Watch({effect.name: effect.key for effect in effects}, encode(stubs))


def firings(effects: Iterable[Effect], lab: Lab) -> list[Firing]:
    found = []
    for effect in lab.effect_log():
        if any(named.covers(effect.name) for named in effects):
            data = {name: portable(effect.details[name], lab) for name in ("arguments", "key")}
            found.append(Firing(effect.name, **{**effect.details, **data}))
    return found


def portable(value: Any, lab: Lab) -> Any:
    return json.loads(json.dumps(encode(value)).replace(json.dumps(str(lab.dir))[1:-1], "<case>"))
