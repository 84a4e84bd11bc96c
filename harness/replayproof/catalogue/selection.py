"""From selectors to scenarios."""

import fnmatch
import functools
from collections.abc import Sequence
from pathlib import Path

from replayproof import bundled
from replayproof.catalogue.story_files import load, refuse_duplicates
from replayproof.errors import InputError, suggestion
from replayproof.story import Scenario


@functools.cache
def built_in() -> tuple[Scenario, ...]:
    return tuple(load(bundled.SCENARIOS))


def select(selectors: Sequence[str | Path] = (), *, also: Sequence[str] = ()) -> list[Scenario]:
    """A selector is a topic, a tag, a name or glob, or a path. None means the default catalogue."""
    found = [scenario for selector in [*selectors, *also] for scenario in _matching(selector)]
    if not selectors:
        found = [scenario for scenario in built_in() if not scenario.optional] + found
    chosen = list({(scenario.file, scenario.name): scenario for scenario in found}.values())
    refuse_duplicates(chosen)
    return chosen


def _matching(selector: str | Path) -> list[Scenario]:
    path = Path(selector)
    # A bare word is a topic or a tag first, so that a folder called `core` does not change its meaning.
    if isinstance(selector, str) and "/" not in selector and not selector.endswith(".py"):
        named = [each for each in built_in() if selector in (each.name, each.topic, *each.tags)]
        globbed = [each for each in built_in() if fnmatch.fnmatchcase(each.name, selector)]
        if named or globbed:
            return named or [each for each in globbed if not each.optional] or globbed
        if not selector or not path.exists():
            words = {word for each in built_in() for word in (each.name, each.topic, *each.tags)}
            raise InputError(
                f'No scenario, topic, tag or path matches "{selector}".{suggestion(selector, words)} '
                "`replayproof list --all` shows them."
            )
    if not path.exists():
        nearby = [each.name for each in path.parent.iterdir()] if path.parent.is_dir() else []
        raise InputError(f"There is no story file or folder {selector}.{suggestion(path.name, nearby)}")
    return load(path)
