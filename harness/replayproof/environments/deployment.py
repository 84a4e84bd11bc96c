"""What a langgraph.json or an aegra.json deploys, and what langgraph-cli's image installs for it."""

import os
import re
from pathlib import Path

import msgspec
from packaging.utils import canonicalize_name

from replayproof.environments.project_files import (
    SETUP_FILES,
    declaring_file,
    lock_above,
    names_langgraph,
    packaging_file,
)
from replayproof.environments.workspaces import local_packages
from replayproof.errors import InputError
from replayproof.textfiles import parse_json, read_text, read_toml

CONFIGS = ("langgraph.json", "aegra.json")
_IMAGE_PYTHON = "3.11"


class _Source(msgspec.Struct):
    root: str = "."
    package: str | None = None


class _Installs(msgspec.Struct):
    dependencies: list[str] = []
    source: _Source | None = None
    python_version: str | None = None


class ServerInstall(msgspec.Struct, frozen=True):
    folders: list[Path]
    """The local projects."""
    files: list[Path]
    """The lock or the requirements of each."""
    packages: list[str]
    """Requirements that stand in langgraph.json itself."""
    python: str | None
    is_aegra: bool = False
    image_files: list[Path] = []
    """What LangGraph's image installs in place of `files`. It reads a lock only for a uv `source`."""

    @property
    def image_python(self) -> str:
        return self.python or _IMAGE_PYTHON

    @property
    def only_file(self) -> Path | None:
        """The one file that says it all, if there is one."""
        alone = len(self.files) == 1 and not self.packages and names_langgraph(self.files[0])
        return self.files[0] if alone and self.files[0].name not in SETUP_FILES else None


def read_deployment(path: Path) -> ServerInstall:
    try:
        stated = msgspec.convert(parse_json(read_text(path), str(path)), _Installs)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}.") from None
    root, listed = path.parent.resolve(), [entry.strip() for entry in stated.dependencies]
    own = declaring_file(root)
    if _is_aegras(path, own or lock_above(root)):
        # Aegra only puts each on `sys.path`. What is installed is one project, as a rule the config's.
        folders = [(root / entry).resolve() for entry in listed]
        found = filter(None, [own, *map(declaring_file, folders), lock_above(root)])
        return ServerInstall([*folders, root], list(found)[:1], [], None, is_aegra=True)
    # Aegra reads a langgraph.json too, and a folder's namesake on the index would be a stranger's code.
    packages = [
        entry for entry in listed if not entry.startswith((".", "/")) and not os.path.isdir(root / entry)
    ]
    folders = [(root / entry.replace("\\", "/")).resolve() for entry in listed if entry not in packages]
    if stated.source:
        folders, own = [_uv_project(stated.source, path)], None
    # The folder of langgraph.json counts too: a lock there is the project's, whatever is listed.
    files = [own] if own and own != packaging_file(root) else []
    if not files or files[0].name == "requirements.txt":
        files += filter(None, map(declaring_file, folders))
    files = list(dict.fromkeys(files or filter(None, [own or lock_above(root)])))
    in_the_image = files if stated.source else list(filter(None, map(_installed_by_the_image, folders)))
    # The version may carry the image's flavour, as in 3.11-bookworm.
    python = (stated.python_version or "").split("-")[0] or None
    return ServerInstall(folders or [root], files, packages, python, image_files=in_the_image)


def _is_aegras(config: Path, declaring: Path | None) -> bool:
    """Aegra prefers an aegra.json, and otherwise reads langgraph.json."""
    if "aegra" in config.name.lower():
        return True
    needs_aegra = declaring and re.search(
        r"(?im)(^|[\"'])aegra([-_](api|cli))?(?![-\w])", read_text(declaring)
    )
    return bool(needs_aegra) and not config.with_name("aegra.json").exists()


def _installed_by_the_image(folder: Path) -> Path | None:
    """A folder's requirements.txt is read only if the folder is no package."""
    if (folder / "pyproject.toml").is_file() or (folder / "setup.py").is_file():
        return packaging_file(folder)
    return folder / "requirements.txt" if (folder / "requirements.txt").is_file() else None


def _uv_project(source: _Source, path: Path) -> Path:
    root, here = (path.parent / source.root).resolve(), path.parent.resolve()
    local = local_packages(read_toml(root / "uv.lock"), root)
    if source.package is None:
        return next((folder for folder in (here, *here.parents) if folder in local.values()), root)
    if canonicalize_name(source.package) not in local:
        raise InputError(
            f'{path}: its uv.lock has no project "{source.package}".\nIt has: {", ".join(local)}.'
        )
    return local[canonicalize_name(source.package)]
