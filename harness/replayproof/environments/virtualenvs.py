"""The pins of an existing virtual environment. It is only read: nothing in it runs."""

import importlib.metadata
import json
import logging
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from replayproof.environments.needs import Needs, git_address
from replayproof.environments.tools import without_credentials
from replayproof.errors import InputError
from replayproof.textfiles import read_text


def is_virtualenv(folder: Path) -> bool:
    return (folder / "pyvenv.cfg").is_file()


def read_virtualenv(folder: Path) -> tuple[Needs, str | None]:
    """With the version of its Python."""
    settings = read_text(folder / "pyvenv.cfg")
    if re.search(r"(?im)^include-system-site-packages\s*=\s*true", settings):
        logging.getLogger(__name__).warning("%s also sees its Python's packages. They are left out.", folder)
    needs = Needs(complete=True)
    sites = [str(site) for site in (*folder.glob("lib/*/site-packages"), *folder.glob("Lib/site-packages"))]
    for package in importlib.metadata.distributions(path=sites):
        if "Name" not in package.metadata:  # what an interrupted uninstall leaves
            continue
        name, where = package.name, f"{folder}, package {package.name}"
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        url = without_credentials(origin.get("url", ""))
        if "dir_info" in origin:
            needs.folders[name] = Path(unquote(urlsplit(url).path))
        elif "vcs_info" in origin:
            address = git_address(url, origin["vcs_info"]["commit_id"], origin.get("subdirectory"))
            needs.add_pin(name, address, where)
        elif url.startswith("file:"):
            needs.add_file(Path(unquote(urlsplit(url).path)), where)
        else:
            needs.add_pin(name, url or package.version, where)
    if not needs.wanted:
        raise InputError(f"{folder} is a virtual environment with no package in it.")
    version = re.search(r"(?m)^version(?:_info)?\s*=\s*(\d+\.\d+(?:\.\d+)?)", settings)
    return needs, version[1] if version else None
