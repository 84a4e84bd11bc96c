"""ENV `upgraded`, and what another ENV does to a project's own requirements."""

import dataclasses
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

from packaging.version import Version

from replayproof.environments.interpreters import Interpreter
from replayproof.environments.locks import Pin, is_address
from replayproof.environments.needs import Need, Needs, need
from replayproof.environments.pyproject import declared_needs, uv_setting
from replayproof.environments.requirements_file import read_requirements
from replayproof.environments.solver import solve, with_hashes_of
from replayproof.textfiles import read_text

_log = logging.getLogger(__name__)


def is_langgraphs(name: str) -> bool:
    return name in ("langgraph", "langgraph-prebuilt", "langgraph-sdk") or name.startswith(
        "langgraph-checkpoint"
    )


def own_requirements(needs: Needs, pins: Sequence[Pin], file: Path | None) -> list[Need]:
    """What the project itself asks for, as opposed to what a tool pinned. Empty if there is only a lock."""
    written = {wanted.name for wanted in needs.wanted if wanted.pinned}
    if not needs.complete and not (len(pins) > 1 and all(pin.name in written for pin in pins)):
        # Written by hand. Its pins of LangGraph's packages are the very thing to raise.
        return [need(each.name, each.where) if _pins_langgraph(each) else each for each in needs.wanted]
    # A uv.lock names its projects. In a workspace, the one at the top may not be among those deployed.
    folders = [*needs.folders.values(), *([file.parent] if file and file.name != "uv.lock" else [])]
    if file and (source := file.with_suffix(".in")).is_file():
        return read_requirements(read_text(source), source).wanted
    declared = [each for folder in folders for each in declared_needs(folder / "pyproject.toml")]
    return [each for each in declared if each.name not in needs.folders]


def _pins_langgraph(wanted: Need) -> bool:
    return bool(wanted.pinned) and is_langgraphs(wanted.name) and "pyproject.toml" not in wanted.where


def upgraded(
    pins: list[Pin], needs: Needs, file: Path | None, interpreter: Interpreter, name: str
) -> list[Pin]:
    """Every other pin stays, unless the new LangGraph cannot do with it."""
    versions = {pin.name: pin.version for pin in pins}
    own = [each for each in own_requirements(needs, pins, file) if each.applies(interpreter.markers())]
    own = own or [need(package, name) for package in versions]
    # A package from a repository, a file or another source stays that very package.
    held = [each for each in needs.wanted if each.requirement.url or each.name in needs.files]
    own = [each for each in own if each.name not in {one.name for one in held}]
    rising = [each for each in versions if is_langgraphs(each) and not is_address(versions[each])]
    # Without a floor, the resolver would make room by going back to a langchain that asks for nothing.
    floors = [
        need(f"{package}>={Version(versions[package]).public}", name)
        for package in {*rising, *(each.name for each in own if each.name.startswith(("lang", "deep")))}
        if package in versions
    ]
    settings = file.with_name("pyproject.toml") if file else None
    asked = dataclasses.replace(
        needs,
        wanted=[*own, *held, *(need(package, name) for package in rising)],
        constraints=[*needs.constraints, *floors, *uv_setting(settings, "constraint-dependencies")],
        overrides=uv_setting(settings, "override-dependencies"),
        first=rising,
        complete=False,
    )
    highest = [pin for pin in solve(asked, interpreter, name) if pin.name in rising]
    if all(pin.version == versions[pin.name] for pin in highest):
        _log.warning("%s: LangGraph is already as new as the project allows, so nothing changes.", name)
        return pins
    asked.wanted += [need(pin.requirement, name) for pin in highest]
    asked.preferred = pins
    raised = [with_hashes_of(pin, needs) for pin in solve(asked, interpreter, name)]
    for pin in raised:
        before = versions.get(pin.name, pin.version)
        if not is_address(before + pin.version) and Version(pin.version) < Version(before):
            _log.warning("%s: to make room, %s goes back from %s to %s.", name, pin.name, before, pin.version)
    return raised


def misfits(own: Sequence[Need], pins: Mapping[str, str], markers: Mapping[str, object]) -> list[str]:
    """How `pins` fail a project's requirements, in words that follow the environment's name."""
    own = [each for each in own if each.applies(markers)]
    dropped = sorted({each.name for each in own if each.name not in pins})
    found = [f"lacks the project's {', '.join(dropped)}"] if dropped else []
    for each in own:
        version, allowed = pins.get(each.name), each.requirement.specifier
        if version and not is_address(version) and not allowed.contains(version, prereleases=True):
            found.append(f"has {each.name} {version}, where the project asks for {allowed}")
    return list(dict.fromkeys(found))
