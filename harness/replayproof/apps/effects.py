"""Effects as the user names them."""

import dataclasses
import re
from collections.abc import Iterable
from typing import Any

from replayproof.errors import InputError, suggestion
from replayproof.wire.values import encode
from replayproof.wire.watching import EFFECT_KINDS, Watch

_FORMS = f"Write {', '.join(kind.form for kind in EFFECT_KINDS.values())}."
_UNGATED = re.compile(r":\s*ungated\s*(?=:|$)")


@dataclasses.dataclass(frozen=True)
class NamedEffect:
    name: str
    """`KIND:TARGET`. `tool:*` is every tool."""
    key: str | None = None
    """The argument that holds its idempotency key; dots lead into a dict or an object."""
    ungated: bool = False
    """It is meant to fire whatever the reviewer says."""

    def covers(self, name: str) -> bool:
        return name == self.name or (self.name.endswith(":*") and name.startswith(self.name[:-1]))

    def __str__(self) -> str:
        return self.name + f":key={self.key}" * bool(self.key) + ":ungated" * self.ungated


def parse_effect(text: str) -> NamedEffect:
    kind, colon, rest = text.partition(":")
    rest, ungated = _UNGATED.subn("", rest)
    target, has_key, key = (part.strip() for part in rest.partition(":key="))
    if not colon or not target:
        raise InputError(f'"{text}" is not an effect. {_FORMS}')
    if (kind := kind.strip().lower()) not in EFFECT_KINDS:
        raise InputError(
            f'"{text}": there is no kind of effect "{kind}".{suggestion(kind, EFFECT_KINDS)} {_FORMS}'
        )
    if not re.fullmatch(EFFECT_KINDS[kind].target, target):
        form = EFFECT_KINDS[kind].form
        raise InputError(
            f'"{text}" must have the form {form}, which only :key=ARGUMENT and :ungated may follow.'
        )
    if has_key and not key:
        raise InputError(f'"{text}" names no argument after "key=".')
    return NamedEffect(f"{kind}:{target}", key or None, bool(ungated))


def watch(effects: Iterable[NamedEffect], stubs: dict[str, Any], **how: Any) -> Watch:
    results = {name: encode(result) for name, result in stubs.items()}
    return Watch({effect.name: effect.key for effect in effects}, results, **how)
