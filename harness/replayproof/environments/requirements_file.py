"""Reading a requirements file as pip would."""

import dataclasses
import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from replayproof.environments.needs import Need, Needs, need
from replayproof.environments.pyproject import declared_project, needs_of, with_own_source
from replayproof.environments.tools import without_credentials
from replayproof.errors import InputError, suggestion
from replayproof.textfiles import read_text, read_toml

_SHORT = {
    "-r": "--requirement",
    "-c": "--constraint",
    "-e": "--editable",
    "-i": "--index-url",
    "-f": "--find-links",
}
_WHERE_FROM = ("--index-url", "--extra-index-url", "--find-links")
# These steer pip, and do not change which version a pin means.
_IGNORED = (
    "--trusted-host", "--pre", "--prefer-binary", "--require-hashes", "--only-binary", "--no-binary",
    "--use-feature", "--no-deps", "--config-settings",
)  # fmt: skip
_KNOWN = (*_SHORT.values(), *_WHERE_FROM, "--no-index", *_IGNORED)
_HASH = re.compile(r"\s--hash\s*[=\s]\s*(\S*)", re.I)
_BUILD_SETTING = re.compile(r"""\s(?:--config-settings?|-C)[=\s]\s*(?:"[^"]*"|'[^']*'|\S)+""")
_ARCHIVES = (".whl", ".tar.gz", ".zip")
_LOCAL = re.compile(
    r"(?:[\w.-]+(?P<early>\[.*\])?\s*@\s*)?(?:file:(?://)?|(?=[./~]))(?P<path>.*?)(?P<late>\[.*\])?"
)


def read_requirements(text: str, path: Path) -> Needs:
    needs = Needs()
    add_requirements(text, path, needs)
    return needs


def add_requirements(text: str, path: Path, needs: Needs) -> None:
    _read(text, (path,), needs, constraining=False)
    first_pins: dict[tuple[str, str], Need] = {}
    for wanted in needs.wanted:
        if wanted.pinned is None or wanted.requirement.url:
            continue
        first = first_pins.setdefault((wanted.name, str(wanted.requirement.marker)), wanted)
        if not first.requirement.specifier.contains(wanted.pinned, prereleases=True):
            raise InputError(
                f'{wanted.where}: "{wanted.requirement}" conflicts with "{first.requirement}" '
                f"({first.where}).\nKeep one of them."
            )


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Without comments, with continuations joined, each with the number of its first line."""
    start, parts = 0, list[str]()
    for number, raw in enumerate([*text.split("\n"), ""], 1):
        # A BOM in the middle comes from joining two files, and colours from a tool that forced them.
        raw = re.sub(r"\ufeff|\x1b\[[0-9;]*m", "", raw)
        line = re.sub(r"(^|\s)#.*", "", re.sub(r"\s", " ", raw)).strip()
        if not parts:
            start = number
        parts.append(line.removesuffix("\\"))
        if not line.endswith("\\"):
            if joined := " ".join(parts).strip():
                yield start, joined
            parts = []


def _read(text: str, trail: tuple[Path, ...], needs: Needs, *, constraining: bool) -> None:
    folder = trail[-1].parent
    for number, line in _lines(text):
        where = f"{trail[-1]}, line {number}"
        # As in pip, a variable that is not set stays as it is written.
        line = re.sub(r"\$\{([A-Z0-9_]+)\}", lambda found: os.environ.get(found[1]) or found[0], line)
        line, settings = _BUILD_SETTING.subn("", line)
        if settings:
            logging.getLogger(__name__).warning("%s: --config-settings is not passed to the build.", where)
        if not line.startswith("-"):
            add_requirement(line, where, folder, needs, constraining=constraining)
            continue
        for option, value in _options(line, where):
            if option in ("--requirement", "--constraint"):
                included = folder / value.replace("\\", "/")
                if not included.is_file():
                    raise InputError(
                        f'{where}: there is no file "{value}".\nIt is looked for beside this file.'
                    )
                if any(earlier.exists() and included.samefile(earlier) for earlier in trail):
                    raise InputError(f'{where}: "{value}" includes itself.\nRemove this line.')
                binding = constraining or option == "--constraint"
                _read(read_text(included), (*trail, included), needs, constraining=binding)
            elif option == "--editable":
                local = "://" not in value and not value.startswith(("/", ".", "~", "file:"))
                add_requirement(f"./{value}" if local else value, where, folder, needs)
            elif option in _WHERE_FROM:
                value = os.path.expandvars(value)
                address = value if "://" in value else (folder / value).resolve().as_uri()
                needs.add_index_option(f"{option} {address}")
            elif option == "--no-index":
                needs.add_index_option(option)


def _options(line: str, where: str) -> Iterator[tuple[str, str]]:
    for part in re.split(r"\s+(?=--[a-zA-Z]|-[rceif]\s)", line):
        found = re.fullmatch(r"(--[\w-]*|-\w?)\s*=?\s*(.*)", part)
        assert found, "every part starts with a dash"
        option = _SHORT.get(found[1].lower(), found[1].lower())
        if option == "--hash":
            raise InputError(
                f"{where}: this hash belongs to no package.\nEnd the line above with a backslash."
            )
        if option not in _KNOWN:
            raise InputError(
                f'{where}: "{found[1]}" is no option of a requirements file.{suggestion(option, _KNOWN)}'
            )
        if not found[2] and option in (*_SHORT.values(), *_WHERE_FROM):
            raise InputError(f"{where}: {found[1]} needs a value after it.")
        yield option, found[2].strip("'\"")


def add_requirement(line: str, where: str, folder: Path, needs: Needs, *, constraining: bool = False) -> None:
    hashes = tuple(found.lower() for found in _HASH.findall(line))
    for found in hashes:
        if not re.fullmatch(r"sha256:[0-9a-f]{64}|sha384:[0-9a-f]{96}|sha512:[0-9a-f]{128}", found):
            raise InputError(
                f'{where}: "{found}" is not a whole hash.\nWrite --hash=sha256: and 64 hex digits.'
            )
    text = _HASH.sub("", line).strip()
    named, _, marker = (part.strip() for part in text.partition(";"))
    bare = named.endswith(_ARCHIVES) or re.fullmatch(r"[^@=<>]*/[^@=<>]*", named)
    if bare and "://" not in named and not _LOCAL.fullmatch(named):
        named = f"./{named}"
    if local := _LOCAL.fullmatch(named.partition("#egg=")[0].strip()):
        path = folder / os.path.expanduser(unquote(local["path"]))
        wanted_before, projects_before = len(needs.wanted), len(needs.projects)
        if path.name.endswith(_ARCHIVES):
            needs.add_file(path, where)
        elif not path.is_dir():
            # In a conda environment, `pip freeze` gives the folders that the packages were built in.
            frozen = "If `pip freeze` wrote this, use `pip list --format=freeze`."
            remedy = frozen if "@ file:///" in text else "Paths start beside this file."
            raise InputError(f'{where}: "{path.name}" is not a folder or a wheel.\n{remedy}')
        else:
            extras = re.findall(r"[\w.-]+", local["early"] or local["late"] or "")
            add_project(path / "pyproject.toml", extras, where, needs)
            if path.resolve() != folder.resolve():
                warn_not_installed(local["path"], where)
        if marker:
            needs.wanted[wanted_before:] = [
                _only_if(marker, each, where) for each in needs.wanted[wanted_before:]
            ]
            needs.projects[projects_before:] = [
                f"{each} ; {marker}" for each in needs.projects[projects_before:]
            ]
        return
    if "+file:" in text:
        raise InputError(f"{where}: a lock cannot name a repository on this machine.\nName a wheel of it.")
    if re.match(r"[\w+]+://", text):
        egg = re.search(r"[#&]egg=([\w.\[\],-]+)", text)
        if not egg:
            raise InputError(
                f"{where}: this address names no package.\nWrite NAME @ {without_credentials(text)}"
            )
        text = f"{egg[1]} @ {text}"
    (needs.constraints if constraining else needs.wanted).append(need(text, where, hashes))


def _only_if(marker: str, wanted: Need, where: str) -> Need:
    requirement = need(str(wanted.requirement), where).requirement
    both = f"({marker}) and ({requirement.marker})" if requirement.marker else marker
    requirement.marker = need(f"{wanted.name} ; {both}", where).requirement.marker
    return dataclasses.replace(wanted, requirement=requirement)


def warn_not_installed(name: str, where: str) -> None:
    logging.getLogger(__name__).warning(
        "%s: %r is a local project, so only its dependencies are installed. To install it, name its wheel.",
        where,
        name,
    )


def add_project(pyproject: Path, extras: list[str], where: str, needs: Needs) -> None:
    """The dependencies of a local project. Its own code is imported from its folder, not installed."""
    folder = pyproject.parent
    settings = read_toml(pyproject) if pyproject.is_file() else {}
    if project := declared_project(settings, pyproject):
        needs.requires_python = needs.requires_python or project.requires_python
        elsewhere = with_own_source(settings)
        for wanted in needs_of(project, extras, pyproject, where):
            if wanted.name in elsewhere:
                raise InputError(
                    f'{pyproject}: "{wanted.name}" has its own source in [tool.uv.sources], and a namesake '
                    "on the index would be another package.\nRun `uv lock`, and name uv.lock."
                )
            add_requirement(str(wanted.requirement), wanted.where, folder, needs)
    elif "build-system" in settings or (folder / "setup.py").is_file():
        if pyproject.name != "pyproject.toml":
            raise InputError(
                f"{pyproject}: only the project's build backend knows its dependencies.\n"
                "Name the project's folder or its lock."
            )
        needs.projects.append(folder.resolve().as_uri() + (f"[{','.join(extras)}]" if extras else ""))
