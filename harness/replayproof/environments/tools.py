"""Running uv and interpreters as children that do not outlive the call."""

import configparser
import contextlib
import os
import re
import signal
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from replayproof.environments import cache

# These would change what is installed, or how it is checked, behind the lock's back.
_IGNORED_VARIABLES = re.compile(
    r"UV_(CONSTRAINT|OVERRIDE|EXCLUDE.*|RESOLUTION|PRERELEASE|NO_VERIFY_HASHES|REQUIRE_HASHES|COMPILE_BYTECODE"
    r"|LOCKED|FROZEN|NO_SOURCES|ONLY_GROUP|DEV|PYTHON|SYSTEM_PYTHON|MANAGED_PYTHON|NO_CACHE|VENV_SEED|PROJECT|WORKING_DIR|CONFIG_SETTINGS?)"
    r"|VIRTUAL_ENV|CONDA_PREFIX|PYTHONPATH|PYTHONHOME"
)
_UNREACHABLE = re.compile(
    r"Failed to fetch|Failed to download|Request failed|error sending request|network (was|is) disabled"
    r"|Network connectivity is disabled",
    re.I,
)


class ToolFailed(Exception):
    """What the child wrote to stderr."""

    @property
    def unreachable(self) -> bool:
        return bool(_UNREACHABLE.search(str(self)))

    @property
    def explanation(self) -> str:
        """Fit for a manifest: no address, no absolute path."""
        text = re.sub(r"\b[a-z+]+://[^\s`'\")]+", "<address>", str(self))
        text = re.sub(r"(?<![\w>])/(?:[^/`'\"\n]+/)+", ".../", text)
        return text.strip().removeprefix("error: ")


def run_tool(command: Sequence[str | Path], stdin: str = "", env: Mapping[str, str] | None = None) -> str:
    pipe = subprocess.PIPE
    # The root folder, so that the settings of whatever project we stand in do not apply.
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, env=env, cwd="/", process_group=0,
        encoding="utf-8", errors="replace",
    ) as child:  # fmt: skip
        try:
            output, complaint = child.communicate(stdin)
        finally:
            if child.returncode is None:
                # Not yet reaped, so the group is still ours. It includes any build that uv started.
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(child.pid, signal.SIGKILL)
                child.wait()
    if child.returncode:
        raise ToolFailed(complaint or output or f"exit code {child.returncode}")
    return output


def run_uv(*arguments: str | Path, stdin: str = "", within: Path | None = None) -> str:
    """With `within`, it and the builds that it starts can write only there and in its cache."""
    from uv import find_uv_bin

    env = {name: value for name, value in os.environ.items() if not _IGNORED_VARIABLES.fullmatch(name)}
    env |= {"UV_CACHE_DIR": str(cache.folder("downloads")), "UV_PYTHON_DOWNLOADS": "never", "UV_NO_WRAP": "1"}
    if "UV_CONFIG_FILE" in env:
        env["UV_CONFIG_FILE"] = os.path.abspath(env["UV_CONFIG_FILE"])
    command = [find_uv_bin(), "--color=never", "--no-progress", *arguments]
    if within:
        from replayproof.confinement.build_tools import writing_only_in

        command[:0], env["TMPDIR"] = writing_only_in(str(within), env["UV_CACHE_DIR"]), str(within)
    with cache.in_use():
        return run_tool(command, stdin, env)


def run_uv_on(
    requirements: Sequence[str],
    index_options: Sequence[str],
    *arguments: str | Path,
    within: Path | None = None,
) -> str:
    """Run `uv pip ...` on requirement lines. They go in by stdin, since index options may hold passwords."""
    options = with_pip_index(index_options)
    extra = [option for option in options if option.startswith("--extra-index-url")]
    # As with pip, a version that an extra index lacks may come from the next one.
    strategy = ["--index-strategy=unsafe-first-match"] if extra else []
    return run_uv(
        "pip", *arguments, *strategy, "-", stdin="\n".join([*options, *requirements, ""]), within=within
    )


def run_uv_without_dead_indexes(
    lines: Sequence[str], options: Sequence[str], *arguments: str | Path, within: Path | None = None
) -> list[int]:
    """As pip would, go on without an extra index that cannot be reached. Returns the positions of those."""
    left_out: list[int] = []
    while True:
        try:
            kept = [option for place, option in enumerate(options) if place not in left_out]
            run_uv_on(lines, kept, *arguments, within=within)
            return left_out
        except ToolFailed as failure:
            down = [
                place
                for place, option in enumerate(options)
                if place not in left_out
                and option.startswith("--extra-index-url")
                and without_credentials(option.split()[1]).rstrip("/") in without_credentials(str(failure))
            ]
            if not down or not failure.unreachable or os.environ.get("UV_OFFLINE"):
                raise
            left_out += down


def without_credentials(text: str) -> str:
    return re.sub(r"(?<=://)(?!git@)[^/\s]*@", "", text)


def with_pip_index(index_options: Sequence[str]) -> list[str]:
    """uv does not read pip's settings, where many firms name their only index."""
    if any(option.startswith(("--index-url", "--no-index")) for option in index_options):
        return list(index_options)
    if os.environ.keys() & {"UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_CONFIG_FILE"}:
        return list(index_options)
    config = Path(os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config"))
    if os.path.exists(config / "uv/uv.toml") or os.path.exists("/etc/uv/uv.toml"):
        return list(index_options)
    settings = configparser.RawConfigParser()
    files = ["/etc/pip.conf", os.path.expanduser("~/.pip/pip.conf"), f"{config}/pip/pip.conf"]
    with contextlib.suppress(configparser.Error, UnicodeDecodeError):
        settings.read([*files, os.environ.get("PIP_CONFIG_FILE", "")])
    sections = ("install", "global")  # A command's own section wins.
    stated = (
        settings.get(each, key, fallback=None) for each in sections for key in ("index-url", "index_url")
    )
    index = os.environ.get("PIP_INDEX_URL") or next(filter(None, stated), None)
    return [f"--index-url {index}", *index_options] if index else list(index_options)
