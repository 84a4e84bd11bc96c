"""Keeps this machine's paths and the user's secrets out of receipts."""

import base64
import functools
import html
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

_CREDENTIALS = re.compile(r"(?<=://)[^/\s:@]*:[^/\s]*@")
# In tracebacks and output only: an observed value such as "/api/orders" is the user's own text.
_NO_ROUTE = "".join(f"(?<!{method} )" for method in ("GET", "POST", "PUT", "PATCH", "DELETE"))
_ANY_PATH = re.compile(rf"""(?<=File ")/[^"\n]*/|{_NO_ROUTE}(?<![\w>/.:~-])/(?:[^\s/"':<>()]+/)+""")
# Replacing a value such as "1" or "true" would garble everything else.
_SHORTEST_SECRET, _SHORTEST_LINE = 6, 20
_SHORT_SECRET = re.compile(r"(?!(?:true|false|yes|off|none|null)$).{3,5}", re.IGNORECASE)
_BY_LETTER = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}
# Each further repr or JSON doubles the backslashes.
_ESCAPE = r"\\{1,8}"


class Scrubber:
    def __init__(self, places: Mapping[Path, str], secrets: Iterable[str]) -> None:
        self._names = {str(path): name for path, name in places.items() if len(path.parts) > 1}
        given = set(secrets)
        self._short_secrets = sorted(filter(_SHORT_SECRET.fullmatch, given))
        whole = {each for each in given if len(each) >= _SHORTEST_SECRET}
        # A message may be cut to its first or last line.
        lines = {line for each in whole for line in each.splitlines() if len(line) >= _SHORTEST_LINE}
        self._secrets = sorted(whole | lines, key=lambda each: (-len(each), each))

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = _spellings(secret).sub("<secret>", text)
        if "/" in text:
            text = _CREDENTIALS.sub("<secret>@", text)
            for path in sorted(self._names, key=len, reverse=True):
                if path in text:
                    text = re.sub(rf"(?<![\w>]){re.escape(path)}(?![\w-])", self._names[path], text)
        return text

    def log(self, text: str) -> str:
        return _ANY_PATH.sub("…/", self.text(text)).encode(errors="replace").decode()

    def quoted(self, text: str) -> str:
        """For an app's own words, in which a short secret is hidden too where it stands alone."""
        text = self.text(text)
        for secret in self._short_secrets:
            text = re.sub(rf"(?<![^\W_]){re.escape(secret)}(?![^\W_])", "<secret>", text)
        return text

    def value(self, data: Any) -> Any:
        if isinstance(data, str):
            return self.text(data)
        if isinstance(data, list):
            return [self.value(item) for item in data]
        if isinstance(data, dict) and data.keys() in ({"$bytes"}, {"$str"}):
            return {tag: self._in_base64(body) for tag, body in data.items()}
        if isinstance(data, dict):
            return {self.text(key): self.value(item) for key, item in data.items()}
        return data

    def _in_base64(self, body: str) -> str:
        """How `wire.values` encodes bytes, which must still decode afterwards."""
        text = base64.b64decode(body).decode(errors="surrogateescape")
        return base64.b64encode(self.text(text).encode(errors="surrogateescape")).decode()


@functools.cache
def _spellings(secret: str) -> re.Pattern[str]:
    """As it is, in a repr, in JSON, in a URL, in HTML, or in several of those; or as hex or base64."""
    raw = secret.encode(errors="replace")
    escaped = "".join(_spellings_of_run(each[0]) for each in re.finditer(r"\\+|.", secret, re.DOTALL))
    forms = [raw.hex(), raw.hex().upper()]
    for before in range(3):  # Within a longer text, such as "user:password", it may start at any byte.
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            whole = encode(bytes(before) + raw).decode()
            forms.append(whole[-(-before * 4 // 3) : (before + len(raw)) * 4 // 3])
    return re.compile("|".join([escaped, *map(re.escape, dict.fromkeys(forms))]))


def _spellings_of_run(run: str) -> str:
    """Of one character, or of several backslashes, which are taken together so that no match backtracks."""
    character = run[0]
    if character.isascii() and character.isalnum():
        return character
    if character == "\\":
        return rf"(?:\\|%(?:25)?5[cC]){{1,{8 * len(run)}}}"
    code, utf8 = ord(character), character.encode(errors="replace")
    utf16 = character.encode("utf-16-be", "surrogatepass").hex(" ", 2).split()
    forms = [
        "".join(f"%(?:25)?{each:02x}" for each in utf8),
        "".join(f"{_ESCAPE}x{each:02x}" for each in utf8),
        "".join(f"{_ESCAPE}u{each}" for each in utf16),
        f"{_ESCAPE}(?:x{code:02x}|u{code:08x}|{_BY_LETTER.get(character, re.escape(character))})",
        f"&#(?:{code}|x{code:x});",
        re.escape(html.escape(character)),
        *([r"\+"] * (character == " ")),
    ]
    return f"(?i:{'|'.join(forms)}|{re.escape(character)})"
