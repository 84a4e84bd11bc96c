"""A value as TOML on one line, which tomli-w does not write."""

import json
import re
from typing import Any


def inline(value: Any) -> str:
    """TOML has no null, so a key or an item that holds one is left out."""
    if isinstance(value, dict):
        pairs = [f"{_key(str(key))} = {inline(item)}" for key, item in value.items() if item is not None]
        return f"{{ {', '.join(pairs)} }}" if pairs else "{}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(inline(item) for item in value if item is not None)}]"
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else inline(key)
