"""What a case's store and release can do. Asking for a name that nothing has is an error."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from replayproof.errors import suggestion
from replayproof.stores import STORE_CAPABILITIES
from replayproof.story.journal import StoryError

_OPEN_PREFIX = "saver:"


@dataclass(frozen=True)
class Capabilities:
    of_store: frozenset[str] = frozenset()
    of_release: Callable[[], Mapping[str, bool]] = dict
    """Called only when needed, since a script's environment may have no LangGraph."""
    of_other_stores: frozenset[str] = frozenset()
    """What the run's saver factories declare."""

    def __contains__(self, name: str) -> bool:
        if name in self.of_store:
            return True
        if name in STORE_CAPABILITIES or name.startswith(_OPEN_PREFIX):
            return False
        release = self.of_release()
        if name in release or name in self.of_other_stores:
            return release.get(name, False)
        hint = suggestion(name, sorted({*STORE_CAPABILITIES, *release, *self.of_other_stores}))
        raise StoryError(
            f'there is no capability "{name}".{hint} If a saver factory declares it, give that with '
            f'--store too, or call it "{_OPEN_PREFIX}{name}"'
        )
