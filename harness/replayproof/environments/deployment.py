"""What a langgraph.json deploys, as langgraph-cli's image installs it."""

from pathlib import Path

import msgspec

from replayproof.environments.project_files import declaring_file, lock_above, names_langgraph
from replayproof.errors import InputError
from replayproof.textfiles import parse_json, read_text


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

    @property
    def only_file(self) -> Path | None:
        """The one file that says it all, if there is one."""
        alone = len(self.files) == 1 and not self.packages and names_langgraph(self.files[0])
        return self.files[0] if alone else None


def read_deployment(path: Path) -> ServerInstall:
    try:
        stated = msgspec.convert(parse_json(read_text(path), str(path)), _Installs)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}.") from None
    root, listed = path.parent.resolve(), [each.strip() for each in stated.dependencies]
    folders = [(root / each.replace("\\", "/")).resolve() for each in listed if each.startswith(".")]
    if stated.source:
        folders = [_uv_project(stated.source, path)]
    # The folder of langgraph.json counts too: a lock there is the project's, whatever is listed.
    own = declaring_file(root) if not stated.source else None
    files = [own] if own and own.name != "pyproject.toml" else []
    if not files or files[0].name == "requirements.txt":
        files += filter(None, map(declaring_file, folders))
    files = list(dict.fromkeys(files or filter(None, [own or lock_above(root)])))
    packages = [each for each in listed if not each.startswith(".")]
    # The version may carry the image's flavour, as in 3.11-bookworm.
    return ServerInstall(
        folders or [root], files, packages, (stated.python_version or "").split("-")[0] or None
    )


def _uv_project(source: _Source, path: Path) -> Path:
    from packaging.utils import canonicalize_name

    from replayproof.environments.workspaces import local_packages
    from replayproof.textfiles import read_toml

    root, here = (path.parent / source.root).resolve(), path.parent.resolve()
    local = local_packages(read_toml(root / "uv.lock"), root)
    if source.package is None:
        return next((folder for folder in (here, *here.parents) if folder in local.values()), root)
    if canonicalize_name(source.package) not in local:
        raise InputError(
            f'{path}: its uv.lock has no project "{source.package}".\nIt has: {", ".join(local)}.'
        )
    return local[canonicalize_name(source.package)]
