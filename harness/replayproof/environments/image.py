"""Where LangGraph's image would differ from the environment that a project's own files give."""

import os
from collections.abc import Iterator
from pathlib import Path

from replayproof.environments.deployment import ServerInstall
from replayproof.environments.env_forms import IMAGE, read_env
from replayproof.environments.interpreters import Interpreter
from replayproof.environments.locks import Lock
from replayproof.environments.solver import solve
from replayproof.errors import ReplayproofError


def other_python(deployed: ServerInstall, used: Interpreter) -> Iterator[str]:
    if not deployed.is_aegra and not f"{used.version}.".startswith(f"{deployed.image_python}."):
        remedy = "" if deployed.python else ', or set "python_version" in langgraph.json'
        yield (
            f"LangGraph's image would get Python {deployed.image_python}, and this run uses {used.minor}. "
            f"Test that with --python {deployed.image_python}{remedy}."
        )


def other_langgraph(config: Path, deployed: ServerInstall, lock: Lock, used: Interpreter) -> Iterator[str]:
    """`lock` is made from `deployed.files`."""
    unread = [file for file in deployed.files if file not in deployed.image_files]
    if deployed.is_aegra or not unread:
        return
    env, ours = f"{IMAGE}{os.path.relpath(config)}", lock.pins.get("langgraph")
    theirs = _langgraph_of(env, used)
    if theirs is None or theirs != ours:
        instead = " and ".join(os.path.relpath(file) for file in deployed.image_files) or "its own packages"
        gets = f"would get langgraph {theirs}" if theirs else "may get another langgraph"
        yield (
            f"LangGraph's image installs {instead} and not {os.path.relpath(unread[0])}, so it {gets}, "
            f"and this run uses {ours}. Test that with --env {env}"
        )


def _langgraph_of(env: str, interpreter: Interpreter) -> str | None:
    """`None` if the index cannot tell."""
    try:
        read = read_env(env, str(interpreter.path))
        # Nobody asked for these packages, and a private one may have a namesake, so none is built.
        read.needs.add_index_option("--only-binary :all:")
        read.needs.projects[:] = [f"-e {project}" for project in read.needs.projects]  # uv still asks these.
        return next(pin.version for pin in solve(read.needs, interpreter, env) if pin.name == "langgraph")
    except (ReplayproofError, StopIteration):
        return None
