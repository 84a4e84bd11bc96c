"""pylock.toml, read by `packaging`, and uv.lock, which uv exports to that format.

What a deployment installs is wanted: no development group and no extra of the project itself.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from packaging import pylock, tags

from replayproof.environments.interpreters import Interpreter
from replayproof.environments.needs import Needs, git_address
from replayproof.environments.tools import ToolFailed, run_uv
from replayproof.environments.workspaces import local_packages
from replayproof.errors import InputError
from replayproof.scratch import scratch_folder
from replayproof.textfiles import parse_toml


def read_pylock(document: dict[str, Any], path: Path, python_for: Callable[[str], Interpreter]) -> Needs:
    try:
        lock = pylock.Pylock.from_dict(document)
    except pylock.PylockValidationError as error:
        raise InputError(f"{path}: not a valid pylock.toml: {error}.\nHave its tool rewrite it.") from None
    needs = Needs(requires_python=str(lock.requires_python or ""), complete=True)
    interpreter = python_for(needs.requires_python)
    version = tuple(map(int, interpreter.minor.split(".")))
    fitting = [*tags.cpython_tags(version), *tags.compatible_tags(version, f"cp{version[0]}{version[1]}")]
    try:
        selected = list(lock.select(environment=interpreter.markers(), tags=fitting))
    except pylock.PylockSelectError as error:
        raise InputError(f"{path} cannot be installed on Python {interpreter.version}: {error}.") from None
    for package, source in selected:
        where = f"{path}, package {package.name}"
        if isinstance(source, pylock.PackageDirectory):
            needs.folders[package.name] = path.parent / source.path
        elif isinstance(source, pylock.PackageVcs):
            if source.url is None:
                raise InputError(f"{where}: a lock cannot name a repository on this machine.")
            needs.add_pin(package.name, git_address(source.url, source.commit_id, source.subdirectory), where)
        elif source.path:
            needs.add_file(path.parent / source.path, where, _hashes(source))
        elif isinstance(source, pylock.PackageArchive):
            inner = f"#subdirectory={source.subdirectory}" if source.subdirectory else ""
            needs.add_pin(package.name, f"{source.url}{inner}", where, _hashes(source))
        else:
            if package.index:
                needs.add_index(package.index, path.parent)
            hashes = _hashes(*package.wheels or ()) + (_hashes(package.sdist) if package.sdist else [])
            pinned = package.version or source.filename.removesuffix(".tar.gz").split("-")[1]
            needs.add_pin(package.name, str(pinned), where, hashes)
    return needs


def read_uv_lock(text: str, path: Path, member: Path, python_for: Callable[[str], Interpreter]) -> Needs:
    """For the project in the folder `member`; if that is a workspace with no project, for all of it."""
    document = parse_toml(text, path)
    local = local_packages(document, path.parent.resolve())
    name = next((name for name, folder in local.items() if folder == member.resolve()), None)
    members = [name] if name else document.get("manifest", {}).get("members", [])
    interpreter = python_for(document.get("requires-python", ""))
    # From a copy, so that the lock may have any name, and a pyproject.toml that moved on has no say.
    with scratch_folder() as scratch:
        Path(scratch, "uv.lock").write_text(text, encoding="utf-8")
        stub = f'[project]\nname = "{next(iter(members), "app")}"\nversion = "0"\n[tool.uv.workspace]\n'
        Path(scratch, "pyproject.toml").write_text(stub, encoding="utf-8")
        chosen = [f"--package={each}" for each in members]
        try:
            exported = run_uv(
                "export", "--frozen", "--no-default-groups", "--format=pylock.toml", *chosen,
                "--project", scratch, "--python", interpreter.path,
            )  # fmt: skip
        except ToolFailed as failure:
            raise InputError(f"{path}: uv cannot read it: {failure.explanation}") from None
    needs = read_pylock(parse_toml(exported, path), path, python_for)
    needs.folders |= {each: local[each] for each in members if each in local}
    return needs


def _hashes(*files: pylock.PackageWheel | pylock.PackageSdist | pylock.PackageArchive) -> list[str]:
    return [f"{kind}:{value}" for file in files for kind, value in file.hashes.items()]
