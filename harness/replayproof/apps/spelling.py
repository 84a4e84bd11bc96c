"""The words that an app's source spells. A dict's key that is none of them is data, and is never saved."""

import contextlib
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from replayproof.wire.projects import Loaded
from replayproof.wire.values import LARGE

_NAME = re.compile(r"[^\W\d]\w*")
_QUOTED = re.compile(r"""(?=["']([^"'\n]{1,60})["'])""")
_OF_OUR_ENCODING = ("(key)", LARGE, "time", "zone", "items", "maxlen")
# Of messages, documents and the approval middleware's questions.
_OF_LIBRARIES = (
    *(
        "content",
        "type",
        "name",
        "id",
        "args",
        "text",
        "status",
        "artifact",
        "role",
        "metadata",
        "page_content",
    ),
    *("additional_kwargs", "response_metadata", "usage_metadata", "tool_calls", "invalid_tool_calls"),
    *("tool_call_id", "action_requests", "review_configs", "description", "action_name", "allowed_decisions"),
    *("action_request", "action", "config", "decisions", "edited_action"),
)


def words_of(apps: Iterable[Loaded]) -> frozenset[str]:
    files, keys = set[str](), set[str]()
    for loaded in apps:
        files.update(file for file in loaded.files if file.endswith(".py"))
        keys.update(loaded.keys)
    return frozenset(
        {*_OF_OUR_ENCODING, *_OF_LIBRARIES, *keys, *(word for file in files for word in _words_in(file))}
    )


def _words_in(file: str) -> Iterator[str]:
    with contextlib.suppress(OSError):
        source = Path(file).read_text(errors="replace")
        yield from _NAME.findall(source)
        yield from _QUOTED.findall(source)
