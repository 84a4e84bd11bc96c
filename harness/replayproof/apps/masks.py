"""The user's secrets, and what an app in strict mode gets in their place."""

import contextlib
import dataclasses
import fnmatch
import json
import os
import re
import urllib.parse
from collections.abc import Iterator, Mapping
from pathlib import Path

from replayproof.apps.project import Project, read_env_file
from replayproof.confinement.project_copy import is_tool_folder
from replayproof.errors import InputError
from replayproof.textfiles import parse_json, read_text

MASK = "replayproof"
_ENV_FILES = (".env", ".env.*", "*.env", ".envrc")
_KEY_FILES = (
    *("*.key", "*.p12", "*.pfx", "*key*.pem", "id_rsa", "id_ed25519", ".netrc", ".pgpass"),
    *("*credentials*.json", "client_secret*.json", "service?account*.json", "token.json", "token.pickle"),
    *("secrets.toml", ".secrets.toml", "secrets.json", "secrets.yaml", "secrets.yml"),
)
_IN_HOME = (
    *(".aws", ".azure", ".config", ".docker", ".git-credentials", ".gnupg", ".kube", ".netrc", ".npmrc"),
    *(".pgpass", ".pypirc", ".ssh", ".cache/huggingface/token", ".bashrc", ".profile", ".zshrc"),
)
_SENSITIVE = re.compile(r"KEY|SECRET|TOKEN(?!S)|PASS|PWD|CREDENTIAL|AUTH|PRIVATE|SALT|PIN\b", re.IGNORECASE)
_SETTING = re.compile(
    r"(^|_)(MODEL|LLM|PROVIDER|REGION|LOCATION|VERSION|ENV|ENVIRONMENT|MODE|LEVEL|DIR|PATH|FILE|TZ|BACKEND)"
    r"(_NAME|_ID)?$|^PYTHON",
    re.IGNORECASE,
)
_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@|(?:password|pwd|token|key|secret)=([^&;\s]+)", re.IGNORECASE)
# A refusal must be able to name these.
_ADDRESS = re.compile(r"\w*(HOST|HOSTNAME|PORT|SOCK|SOCKET)=[\w./:-]+|\w+=(localhost|\d+(\.\d+){3})(:\d+)?")
_PLAIN = re.compile(r"|true|false|yes|no|on|off|-?\d{1,6}(\.\d+)?|sqlite[\w+]*:///[\w./-]+", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class Masks:
    files: dict[str, str]
    """What the copy holds in place of each file."""
    unreadable: list[str]


def masked(variables: Mapping[str, str]) -> dict[str, str]:
    """A value is a secret unless it is plainly a setting, which the app may need in order to load."""
    return {name: _mask(name, text) for name, text in variables.items()}


def looks_secret(name: str, text: str) -> bool:
    """By its name, or as an address."""
    return bool(_SENSITIVE.search(name)) or "://" in text


def secrets_of(project: Project, variables: Mapping[str, str]) -> list[str]:
    """The values of these variables, and of those that the app may load for itself, with their passwords."""
    given = [*variables.items(), *read_env_file(project.root / ".env").items()]
    found = [text for name, text in given if not _ADDRESS.fullmatch(f"{name}={text}")]
    folders = {project.root, project.working_folder()}
    for file in {file for folder in folders for pattern in _ENV_FILES for file in folder.glob(pattern)}:
        with contextlib.suppress(InputError):
            found += (text for name, text in read_env_file(file).items() if _mask(name, text) != text)
    passwords = [match[1] or match[2] for text in found for match in _PASSWORD.finditer(text)]
    return sorted({*found, *passwords, *map(urllib.parse.unquote, passwords)})


def masks_of(project: Project) -> Masks:
    files = dict(_secret_files(project.root))
    for folder in project.root.parents:
        if os.path.isfile(folder / ".env"):
            files[str(folder / ".env")] = _masked_env_file(folder / ".env")
    paths = [*files, *(os.path.expanduser(f"~/{name}") for name in _IN_HOME)]
    return Masks(files, sorted({os.path.realpath(path) for path in paths if os.path.exists(path)}))


def _mask(name: str, text: str) -> str:
    is_setting = _PLAIN.fullmatch(text) or (_SETTING.search(name) and "://" not in text and "=" not in text)
    if not text or (is_setting and not _SENSITIVE.search(name)):
        return text
    scheme = re.match(r"[a-z][\w+]*://", text)
    return f"{scheme[0]}{MASK}.invalid" if scheme else MASK


def _secret_files(root: Path) -> Iterator[tuple[str, str]]:
    env_files, key_files = (
        re.compile("|".join(map(fnmatch.translate, each))) for each in (_ENV_FILES, _KEY_FILES)
    )
    for folder, inner, names in os.walk(root):
        inner[:] = [name for name in inner if not is_tool_folder(f"{folder}/{name}")]
        for name in names:
            if env_files.match(name):
                yield f"{folder}/{name}", _masked_env_file(Path(folder, name))
            elif key_files.match(name):
                yield f"{folder}/{name}", "{}" if name.endswith(".json") else ""
            elif fnmatch.fnmatch(name, "langgraph*.json"):
                yield from _named_by(Path(folder, name))


def _named_by(config: Path) -> Iterator[tuple[str, str]]:
    try:
        document = parse_json(read_text(config), str(config))
    except InputError:
        return
    env = document.get("env") if isinstance(document, dict) else None
    if isinstance(env, dict):
        yield str(config), json.dumps({**document, "env": masked({name: str(env[name]) for name in env})})
    elif isinstance(env, str) and os.path.isfile(file := os.path.normpath(config.parent / env)):
        yield file, _masked_env_file(Path(file))


def _masked_env_file(path: Path) -> str:
    try:
        variables = masked(read_env_file(path))
    except InputError:  # Unreadable or encrypted.
        return ""
    return "".join(f"{name}={text}\n" for name, text in variables.items())
