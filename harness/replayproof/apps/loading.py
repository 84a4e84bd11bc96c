"""From an app to what the runner needs: its environments, its options and a first look at it."""

import contextlib
import dataclasses
import json
import logging
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
from packaging.version import InvalidVersion, Version

from replayproof.apps.launch import App, ServerDidNotStart
from replayproof.apps.workarounds import with_settings
from replayproof.environments import Lock, choose_interpreter, image, misfits, of_project
from replayproof.environments.env_forms import UPGRADED
from replayproof.environments.interpreters import find_interpreter
from replayproof.errors import HarnessError, InputError, ReplayproofError, suggestion
from replayproof.model.digests import sha256
from replayproof.processes import OperationFailed
from replayproof.runner import Options, locks_for
from replayproof.runner.scrubbing import Scrubber
from replayproof.story import Lab
from replayproof.story.backstage import Backstage
from replayproof.textfiles import read_bytes
from replayproof.wire.messages import IMPORT_TIME_PREFIXES, MALLOC_SETTINGS, PRELOAD
from replayproof.wire.projects import ListPreloadable, Loaded, WatchImports

_WORKER = f"{Path(__file__).resolve().parent.parent}/worker/"
_FRAME = re.compile(r'File "(.+)", line (\d+)(?:, in (.+))?(?:\n    (.+))?')
_MOST_FRAMES = 8
# Earlier releases do not tell a callback its task, lack the store, or need packages that were yanked.
_OLDEST_LANGGRAPH = "0.2.32"
# Seconds to import, in each of hundreds of processes. None reads a setting that matters at import.
_HEAVY_MODULES = (
    "replayproof.worker.apps.confinement",
    "replayproof.worker.apps.project",
    "replayproof.worker.apps.requests",
    "replayproof.worker.apps.models",
    "replayproof.worker.preloading",
    "langgraph.prebuilt",
    "langchain.agents",
    "langchain.agents.middleware",
    "langchain.chat_models",
    "langchain_openai",
    "openai.resources.chat.chat",
    "openai.resources.responses.responses",
    "httpcore",
    "httpcore2",
    "langchain_anthropic",
    "anthropic.resources.messages",
    "google.genai",
    "langchain_aws",
    "langchain_google_genai",
    "langchain_groq",
    "langchain_ollama",
    "deepagents",
    "anyio._backends._asyncio",
)
# Each save and load makes several copies of the state. By default glibc gets fresh, small pages for each.
_KEEP_FREED_MEMORY = ":".join(
    f"glibc.malloc.{each}"
    for each in (f"mmap_threshold={2**25}", f"trim_threshold={2**28}", "arena_max=1", "hugetlb=1")
)


class UnloadableApp(InputError):
    def __init__(self, app: App, failure: OperationFailed) -> None:
        scrub = Scrubber({}, app.secrets())
        frames = _own_frames(app, failure.trace)
        what = f"{app.project.name} cannot be loaded" + (f" ({frames[-1][0]})" if frames else "")
        lines = [f"  {place}: {code}".removesuffix(": ") for place, code in frames[-_MOST_FRAMES:]]
        remedy = list(filter(None, [failure.refusal or _remedy(failure)]))
        cause = scrub.quoted(failure.text)
        super().__init__(scrub.text("\n".join([f"{what}: {cause}", *lines, *remedy])))
        self._savable = scrub.log("\n".join([f"{what}: {failure.cause}", *remedy]))
        self.failure = failure
        if failure.refusal:
            self.exit_code = HarnessError.exit_code  # Nothing is wrong with the app or the options.


def run_options(app: App, options: Options) -> Options:
    """`options`, with the app's packages and Python, and with its secrets and output kept out of receipts."""
    given = app.settings.options
    return dataclasses.replace(
        options,
        extras=(*options.extras, *given.extras),
        python=options.python or given.python or _deployed_python(app),
        variables={
            **options.variables,
            PRELOAD: ",".join(_HEAVY_MODULES),
            MALLOC_SETTINGS: _KEEP_FREED_MEMORY,
        },
        secrets=(*options.secrets, *app.secrets()),
        keep_output=given.show_values,
        confine_factory=app.confinement,
    )


def _deployed_python(app: App) -> str | None:
    version = app.project.deployment.python if app.project.deployment else None
    if app.server and app.server.known:
        needed = f">={app.server.known.oldest_python}"
        return str(find_interpreter(None, near=version, allowed=needed).path)
    try:
        find_interpreter(version)
    except InputError:  # `tell_of_the_image` says that another is used.
        return None
    return version


def app_locks(app: App, envs: Sequence[str], options: Options) -> list[Lock]:
    """A lock for each ENV, or the project's own. It warns of one that does not fit the project."""
    own = app.project.env() if any(env.strip().lower() == UPGRADED for env in envs) else None
    chosen = [of_project(env, own) for env in envs]
    locks = locks_for(chosen or [default_env(app, options.progress)], [], [], options)
    for lock in locks:
        require_langgraph(lock, _OLDEST_LANGGRAPH, f"An app needs {_OLDEST_LANGGRAPH} or later to be run.")
        if envs:
            warn_of_misfits(app, lock, options)
    tell_of_the_image(app, locks[0], options, is_the_projects=not envs)
    return locks


def require_langgraph(lock: Lock, oldest: str, why: str) -> None:
    with contextlib.suppress(KeyError, InvalidVersion):  # It may come from a repository.
        if Version(version := lock.pins["langgraph"]) < Version(oldest):
            raise HarnessError(f"cannot judge: {lock.name} has langgraph {version}. {why}")


def tell_of_the_image(app: App, lock: Lock, options: Options, *, is_the_projects: bool) -> None:
    """If the server would run the app on another Python or, unless the user chose `lock`, LangGraph."""
    config, deployed = app.project.config, app.project.deployment
    if config and deployed:
        used = choose_interpreter(lock, python=options.python)
        notes = list(image.other_langgraph(config, deployed, lock, used)) if is_the_projects else []
        for note in (*notes, *image.other_python(deployed, used)):
            options.progress(f"note: {note}")


def warn_of_misfits(app: App, lock: Lock, options: Options) -> None:
    """If the lock drops a package of the project, or breaks one of its requirements."""
    # The user may give --env because the project's own file cannot be read.
    with contextlib.suppress(ReplayproofError):
        own = app.project.env()
        for misfit in misfits(lock, own, python=options.python) if own else ():
            options.progress(f"warning: {lock.name} {misfit}.")


def default_env(app: App, progress: Callable[[str], None]) -> str | None:
    """What the project deploys; if nothing tells, `None` for the bundled lock, and a note that says so."""
    if env := app.project.env():
        files = app.project.deployment.files if app.project.deployment else [Path(env)]
        for file in files:
            if not file.is_relative_to(app.project.root):
                progress(f"note: the packages are those of {os.path.relpath(file)}.")
        return env
    progress(
        "note: the project has no lock or requirements file, so the bundled lock is used. "
        "Give --env to test the packages that you deploy."
    )
    return None


def load(app: App, lab: Lab, *, preloads: bool = False, **options: Any) -> tuple[App, Loaded]:
    """Import the app once, to fail early. The app that comes back starts faster.

    With `preloads`, fork servers import its libraries from now on, where that is safe.
    """
    # What --setup replaces must be in place before a library is imported.
    if preloads := preloads and not (app.settings.options.setup or app.kernel.missing):
        options["first"] = [WatchImports()]
    try:
        with app.process(lab, "loader", **options) as process:
            modules = process.request(ListPreloadable()) if preloads else []
            loaded = app.describe(process)
        if not app.refused_at_import:  # That may have been a C library, which a fork server would not refuse.
            Backstage(lab).preload(modules)
    except OperationFailed as failure:
        scrubbed = Scrubber({}, app.secrets()).text
        if not failure.refusal and (place := _our_fault(app, failure.trace)):
            raise HarnessError(
                scrubbed(
                    f"replayproof failed while it looked at {app.project.name} ({place}): {failure.text}\n"
                    "This is a fault in replayproof, not in your app. Please report it."
                )
            ) from None
        raise UnloadableApp(app, failure) from None
    except ServerDidNotStart as failure:
        raise HarnessError(
            f"The server of {app.project.name} did not start. Its log ends:\n{failure.log}"
        ) from None
    refuse_mistyped_stubs(app, loaded.tools)
    if loaded.cannot_run and not app.project.cannot_run:
        cause = Scrubber({}, app.secrets()).quoted(loaded.cannot_run)
        logging.getLogger(__name__).warning(
            "The factory of %s fails when it is called for a run (%s). What follows is about the graph "
            "that it returns for reading, which may have other tools.",
            app.project.name,
            cause,
        )
        saved = app.savable(cause) or cause.partition(":")[0]
        app = dataclasses.replace(app, project=dataclasses.replace(app.project, cannot_run=saved))
    return as_loaded(app, loaded), loaded


def as_loaded(app: App, loaded: Loaded) -> App:
    """What the app sets as it loads is read at import. Known beforehand, it costs no cold start."""
    early = {name: text for name, text in loaded.variables.items() if name.startswith(IMPORT_TIME_PREFIXES)}
    return with_settings(app, variables=app.settings.variables | early)


def hashes(app: App, loaded: Loaded) -> dict[str, str]:
    """For `Scenario.hashes`: the project's files, and one hash of the options that shape a run."""
    given, settings = app.settings.options, app.settings
    values = [None if each is msgspec.UNSET else each for each in (given.input, given.context)]
    values += [
        given.answers,
        given.rejections,
        given.configurable,
        given.ignore,
        given.durability,
        given.pauses,
    ]
    values += [given.then] if given.then else []
    values += [given.server_kind, given.server] if app.server else []
    values += [list(map(str, settings.effects)), settings.stubs, settings.replies, sorted(settings.variables)]
    options = json.dumps(msgspec.to_builtins(values), sort_keys=True)
    found = {**app.project.hashes(loaded.files), "(options)": sha256(options.encode())}
    named = {"setup": given.setup, "through": given.through}
    named |= {f"expect {number}": each for number, each in enumerate(given.expect, 1)}
    for option, written in named.items():
        if (file := (written or "").rpartition(":")[0]).endswith(".py"):
            found[f"({option})"] = sha256(read_bytes(file))
    return found


def refuse_mistyped_stubs(app: App, tools: list[str]) -> None:
    """The real tool would run. With no name near it, the tool may be one that a node builds later."""
    for name in (stub.removeprefix("tool:") for stub in app.settings.stubs if stub.startswith("tool:")):
        if name not in tools and (hint := suggestion(name, tools)):
            raise InputError(f'--stub: the app has no tool "{name}".{hint}')


def _our_fault(app: App, trace: str) -> str | None:
    """Where, if it happened as we looked the loaded graph over, and none of the user's code was running."""
    frames = _FRAME.findall(trace)
    ours = [(file, line, function) for file, line, function, _ in frames if file.startswith(_WORKER)]
    if not ours or _own_frames(app, trace) or any(function == "_run_setup" for _, _, function in ours):
        return None
    file, line, _ = ours[-1]
    inner = file.removeprefix(_WORKER)
    return f"replayproof/worker/{inner}, line {line}" if inner.startswith(("apps/", "compat/")) else None


def _own_frames(app: App, trace: str) -> list[tuple[str, str]]:
    """Each with its line of code, outermost first."""
    folders = tuple(f"{each}{os.sep}" for each in (app.project.root, *app.project.paths))
    return [
        (f"{os.path.relpath(file, app.project.root)}, line {line}", code)
        for file, line, _, code in _FRAME.findall(trace.rpartition("Traceback (most recent call last)")[2])
        if file.startswith(folders) and not file.startswith(_WORKER) and "site-packages" not in file
    ]


def _remedy(failure: OperationFailed) -> str:
    if failure.text.startswith("ModuleNotFoundError"):
        return "Give the project's lock with --env, or add the package with --with."
    if failure.text.startswith("KeyError") and "environ" in failure.trace:
        return "The app sees only the variables that you give it: add --var NAME or --var NAME=VALUE."
    return ""
