"""Completing needs to a full set of hashed pins with uv, and remembering the answer."""

import logging
import os
import platform
import re
import sys
import time
import urllib.parse
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_version

from replayproof.confinement.project_copy import ProjectCopy
from replayproof.environments import cache
from replayproof.environments.interpreters import Interpreter
from replayproof.environments.locks import Pin, is_address, pins_in, requirement_for
from replayproof.environments.needs import Needs
from replayproof.environments.releases import FRESH_SECONDS
from replayproof.environments.tools import (
    ToolFailed,
    run_uv_on,
    run_uv_without_dead_indexes,
    without_credentials,
)
from replayproof.errors import HarnessError
from replayproof.scratch import scratch_folder

_log = logging.getLogger(__name__)


class Solution(msgspec.Struct, frozen=True):
    pins: list[Pin]
    left_out_indexes: list[int]
    """Positions, among the index options, of extra indexes that could not be reached."""
    at: float
    settled: bool
    """True if no later release can change it."""


def solve(needs: Needs, interpreter: Interpreter, name: str, as_of: datetime | None = None) -> list[Pin]:
    """With `as_of`, whatever is not pinned is chosen among the files uploaded before then."""
    if needs.complete and all(each.hashes or each.requirement.url for each in needs.wanted):
        return [Pin(each.name, without_credentials(str(each.pinned)), each.hashes) for each in needs.wanted]
    wanted = [*sorted(needs.first), *sorted({str(need.requirement) for need in needs.wanted})]
    constraints = sorted({str(need.requirement) for need in needs.constraints})
    question = [
        wanted, constraints, needs.projects, needs.index_options, str(as_of),
        interpreter.minor, sys.platform, platform.machine(), needs.complete,
        [str(each.requirement) for each in needs.overrides], [pin.requirement for pin in needs.preferred],
    ]  # fmt: skip
    kept = msgspec.convert(cache.recall(question), Solution | None)
    changes_locally = needs.projects or any("file:" in option for option in needs.index_options)
    if kept is None or changes_locally or not (kept.settled or time.time() - kept.at < FRESH_SECONDS):
        try:
            kept = _ask_uv(needs, wanted, constraints, interpreter, as_of)
            cache.remember(question, msgspec.to_builtins(kept))
        except ToolFailed as failure:
            if kept is None or not failure.unreachable:
                raise HarnessError(
                    f"{name} cannot be resolved for Python {interpreter.version}: {failure.explanation}"
                ) from None
            day = date.fromtimestamp(kept.at)
            _log.warning("The index cannot be reached, so %s is as it was resolved on %s.", name, day)
    if kept.left_out_indexes:
        _log.warning(
            "An extra index of %s could not be reached. As pip would, this goes on without it.", name
        )
        options = enumerate(needs.index_options)
        needs.index_options = [
            option for position, option in options if position not in kept.left_out_indexes
        ]
    return [with_hashes_of(pin, needs) for pin in kept.pins]


def _ask_uv(
    needs: Needs,
    wanted: list[str],
    constraints: list[str],
    interpreter: Interpreter,
    as_of: datetime | None,
) -> Solution:
    pinned = {need.name for need in (*needs.wanted, *needs.constraints) if need.pinned}
    arguments: list[str | Path] = ["compile", "--python", interpreter.path, "--generate-hashes"]
    arguments += ["--no-header", "--no-annotate", "--no-sources", "--quiet"]
    arguments += ["--no-deps"] if needs.complete else []
    if as_of:
        arguments += [f"--exclude-newer={as_of.isoformat()}"]
        arguments += [f"--exclude-newer-package={name}=9000-01-01T00:00:00Z" for name in sorted(pinned)]
    with scratch_folder() as scratch:
        # As an address, so that a space in the path does not split it.
        bounds, output = Path(scratch, "constraints.txt"), Path(scratch, "resolved.txt")
        bounds.write_text("\n".join(constraints), encoding="utf-8")
        overrides = Path(scratch, "overrides.txt")
        overrides.write_text("\n".join(str(each.requirement) for each in needs.overrides), encoding="utf-8")
        arguments += ["--overrides", overrides.as_uri()]
        # uv keeps the pins that it finds in the file that it is to write.
        output.write_text("\n".join(pin.requirement for pin in needs.preferred), encoding="utf-8")
        lines = [
            f"-c {bounds.as_uri()}",
            *wanted,
            *(_copied(project, Path(scratch)) for project in needs.projects),
        ]
        left_out = run_uv_without_dead_indexes(
            lines,
            needs.index_options,
            *arguments,
            "--output-file",
            output,
            within=Path(scratch) if needs.projects else None,
        )
        text = output.read_text(encoding="utf-8")
    # Local projects were named only for the sake of their dependencies.
    text = re.sub(r"(?m)^(-.*|(\S+ @ )?(file:|[./]).*)$", "", text.replace("\\\n", " "))
    pins = pins_in(without_credentials(text), "uv's answer")
    floating = any(pin.name not in pinned or is_address(pin.version) for pin in pins)
    in_the_past = as_of is not None and as_of < datetime.now(UTC)
    return Solution(pins, left_out, time.time(), settled=not left_out and (in_the_past or not floating))


def _copied(project: str, scratch: Path) -> str:
    """A build backend writes into the project that it is asked about."""
    address = re.split(r"[\[ ]", project.removeprefix("-e "))[0]
    folder = Path(os.fsdecode(urllib.parse.unquote_to_bytes(address.removeprefix("file://"))))
    copy = ProjectCopy.made(folder, scratch.resolve() / "projects", {})
    copy.fill_for_programs()
    return project.replace(address, Path(copy.root).as_uri(), 1)


def with_hashes_of(pin: Pin, needs: Needs) -> Pin:
    """The user's own hashes are the ones to enforce, not those that the index offers today."""
    given = {
        found
        for need in (*needs.wanted, *needs.constraints)
        if need.name == pin.name
        and canonicalize_version(need.pinned or pin.version) == canonicalize_version(pin.version)
        for found in need.hashes
    }
    return Pin(pin.name, pin.version, tuple(sorted(given))) if given else pin


def dependencies(
    pins: Mapping[str, str], interpreter: Interpreter, index_options: Sequence[str]
) -> dict[str, list[str]]:
    """For each package of a complete set, those that it requires directly."""
    question = ["dependencies", sorted(pins.items()), interpreter.minor, sys.platform]
    needs: dict[str, list[str]] | None = cache.recall(question)
    if needs is None:
        lines = [requirement_for(name, version) for name, version in pins.items()]
        arguments: list[str | Path] = ["--python", interpreter.path, "--no-header", "--annotation-style=line"]
        try:
            text = run_uv_on(lines, index_options, "compile", *arguments)
        except ToolFailed as failure:
            raise HarnessError(f"The packages' dependencies cannot be read: {failure.explanation}") from None
        needs = {name: [] for name in pins}
        for needed, users in re.findall(r"(?m)^([\w-]+).*# via (.*)", text):
            for user in needs.keys() & set(users.split(", ")):
                needs[user].append(needed)
        cache.remember(question, needs)
    return needs
