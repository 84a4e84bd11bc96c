"""A package's releases and their dates, from the index that uv is set up to use."""

import json
import logging
import os
import sys
import time
from base64 import b64encode
from datetime import date, datetime
from urllib.parse import unquote, urlsplit

import msgspec
from msgspec import Struct
from packaging.utils import parse_sdist_filename, parse_wheel_filename
from packaging.version import InvalidVersion, Version

from replayproof.environments import cache
from replayproof.environments.tools import ToolFailed, run_uv_on
from replayproof.errors import HarnessError, InputError

FRESH_SECONDS = 600
"""How long an answer that the next release could change is used without asking again."""


class Release(Struct, frozen=True):
    version: str
    day: date | None
    """In UTC; `None` if the index does not tell."""
    yanked: bool


def releases(package: str) -> list[Release]:
    """Oldest version first, pre-releases and yanked ones included."""
    kept = cache.recall(["releases", package])
    if kept is None or time.time() - kept["at"] > FRESH_SECONDS:
        try:
            kept = {"at": time.time(), "releases": msgspec.to_builtins(_ask_index(package))}
            cache.remember(["releases", package], kept)
        except HarnessError:
            if kept is None:
                raise
            logging.getLogger(__name__).warning(
                "The index cannot be reached, so the releases of %s are those of %s.",
                package,
                date.fromtimestamp(kept["at"]),
            )
    return msgspec.convert(kept["releases"], list[Release])


def find_release(package: str, version: str) -> Release:
    try:
        wanted = Version(version)
    except InvalidVersion:
        raise InputError(f'"{version}" is not a version of {package}.\nWrite one like 1.2.16') from None
    known = _known_releases(package)
    if all(Version(release.version) != wanted for release in known):
        known = releases(package)
    for release in known:
        if Version(release.version) == wanted:
            return release
    final = [Version(release.version) for release in known if not Version(release.version).is_prerelease]
    around = [one for one in final if one < wanted][-1:] + [one for one in final if one > wanted][:1]
    raise InputError(f"{package} has no release {version}.\nNearest: {' and '.join(map(str, around))}.")


def existed(package: str, moment: datetime) -> bool:
    known = _known_releases(package) or releases(package)
    return any(release.day is None or release.day < moment.date() for release in known)


def _known_releases(package: str) -> list[Release]:
    """However old the list is. That will do for a release's date, which never changes."""
    kept = cache.recall(["releases", package])
    return msgspec.convert(kept["releases"], list[Release]) if kept else []


def _ask_index(package: str) -> list[Release]:
    files: dict[Version, list[dict[str, str]]] = {}
    for file in _files_on_index(package):
        parse = parse_wheel_filename if file["filename"].endswith(".whl") else parse_sdist_filename
        try:
            files.setdefault(parse(file["filename"])[1], []).append(file)
        except ValueError:
            continue  # an egg or an installer
    found = []
    for version, its_files in sorted(files.items()):
        days = [date.fromisoformat(file["upload-time"][:10]) for file in its_files if file.get("upload-time")]
        found.append(Release(str(version), min(days, default=None), all(f.get("yanked") for f in its_files)))
    return found


def _files_on_index(package: str) -> list[dict[str, str]]:
    import http.client
    import urllib.error
    import urllib.request

    cannot = f"The releases of {package} cannot be listed"
    if os.environ.get("UV_OFFLINE", "").lower() in ("1", "true"):
        raise HarnessError(f"{cannot}: UV_OFFLINE is set, and they are not in the cache.")
    index = urlsplit(_index_address())
    bare = index._replace(netloc=index.netloc.rpartition("@")[2]).geturl().rstrip("/")
    request = urllib.request.Request(
        f"{bare}/{package}/", headers={"Accept": "application/vnd.pypi.simple.v1+json"}
    )
    if index.username:
        login = unquote(f"{index.username}:{index.password or ''}")
        request.add_unredirected_header("Authorization", f"Basic {b64encode(login.encode()).decode()}")
    try:
        with urllib.request.urlopen(request, timeout=60) as response:
            files: list[dict[str, str]] = json.load(response)["files"]
            return files
    except urllib.error.HTTPError as error:
        if error.code == 404:
            raise InputError(f'The index has no package "{package}".\nCheck its spelling.') from None
        raise HarnessError(f"{cannot}: the index answered {error.code}.") from None
    except (OSError, http.client.HTTPException):
        raise HarnessError(f"{cannot}: the index cannot be reached, and they are not in the cache.") from None
    except (ValueError, KeyError):
        raise HarnessError(
            f"{cannot}: the index does not answer in JSON.\nGive a lock file instead."
        ) from None


def _index_address() -> str:
    try:
        told = run_uv_on([], [], "compile", "--emit-index-url", "--no-header", "--python", sys.executable)
    except ToolFailed as failure:
        raise HarnessError(f"uv does not say which index it uses: {failure.explanation}") from None
    for line in told.splitlines():
        if line.startswith("--index-url "):
            return line.split()[1]
    raise HarnessError("uv is set up with no index, so releases cannot be listed.\nGive a lock file instead.")
