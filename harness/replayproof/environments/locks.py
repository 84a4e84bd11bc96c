"""A lock: every package of an environment at one version, as text that stands on its own."""

import re
from collections.abc import Iterable

from msgspec import Struct

from replayproof.errors import InputError

_HEADER = re.compile(
    r"^\s*#\s*(python|resolved-for|requirements-sha256)\s*:\s*(\d+(?:\.\d+)+|[0-9a-f]{64})\s*$", re.M | re.I
)
_AS_LOCKED = "# These pins are installed as they are, even where a package asks for others."
_PIN = re.compile(
    r"(?P<name>[a-z0-9][a-z0-9-]*)(?:==(?P<version>[\w.!+-]+)| @ (?P<url>[a-z+]+://\S+))"
    r"(?P<hashes>(?:\s+--hash=\w+:[0-9a-f]+)*)"
)


class Pin(Struct, frozen=True):
    name: str
    version: str
    """Or the address of a package that comes from a repository or an archive."""
    hashes: tuple[str, ...] = ()

    @property
    def requirement(self) -> str:
        return requirement_for(self.name, self.version)


class Lock(Struct, frozen=True):
    name: str
    """A short label, never an absolute path."""
    text: str
    """What a run saves. It names no index and no path."""
    pins: dict[str, str]
    requirements_sha256: str | None
    """Of the user's file, byte for byte; `None` for a version, `latest` or pins."""
    python: str | None
    """The Python that it was published on."""
    resolved_for: str | None = None
    """The minor version of Python for which the pins are complete."""
    index_options: tuple[str, ...] = ()
    """Lines of the user's file that say where to download from. They may hold passwords: never save them."""

    @property
    def as_locked(self) -> bool:
        """Its pins are another tool's decision, which may override what packages require."""
        return is_as_locked(self.text)


def is_as_locked(text: str) -> bool:
    return _AS_LOCKED in text


def is_address(version: str) -> bool:
    return "://" in version


def requirement_for(name: str, version: str) -> str:
    return f"{name} @ {version}" if is_address(version) else f"{name}=={version}"


def headers(text: str) -> dict[str, str]:
    return {key.lower(): value for key, value in _HEADER.findall(text)}


def lock_text(
    pins: Iterable[Pin],
    *,
    python: str | None,
    resolved_for: str | None,
    requirements_sha256: str | None,
    as_locked: bool = False,
) -> str:
    stated = {"python": python, "resolved-for": resolved_for, "requirements-sha256": requirements_sha256}
    lines = ["# Written by replayproof.", *(f"# {key}: {value}" for key, value in stated.items() if value)]
    lines += [_AS_LOCKED] if as_locked else []
    for pin in sorted(pins, key=lambda pin: pin.name):
        lines.append(" \\\n    --hash=".join([pin.requirement, *sorted(pin.hashes)]))
    return "\n".join(lines) + "\n"


def pins_in(text: str, where: str) -> list[Pin]:
    """Strict, because a saved lock may come from someone else's run and is handed to the installer."""
    pins = []
    for line in text.replace("\\\n", " ").splitlines():
        if not line or line.startswith("#"):
            continue
        found = _PIN.fullmatch(line)
        if not found:
            raise InputError(f'{where}: "{line[:80]}" is not a line of a lock that replayproof wrote.')
        hashes = tuple(option.removeprefix("--hash=") for option in found["hashes"].split())
        pins.append(Pin(found["name"], found["version"] or found["url"], hashes))
    return pins


def saved_lock(text: str, name: str) -> Lock:
    """The lock that wrote `text`."""
    stated = headers(text)
    return Lock(
        name=name,
        text=text,
        pins={pin.name: pin.version for pin in pins_in(text, name)},
        requirements_sha256=stated.get("requirements-sha256"),
        python=stated.get("python"),
        resolved_for=stated.get("resolved-for"),
    )
