"""Starting the user's app in a worker that is confined, with its effects watched."""

import contextlib
import dataclasses
import functools
import logging
import re
import weakref
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import UNSET

from replayproof.apps.effects import watch
from replayproof.apps.masks import Masks, masks_of, secrets_of
from replayproof.apps.models.replies import ModelTurn
from replayproof.apps.models.standin import StandIn, serving
from replayproof.apps.options import Permit
from replayproof.apps.project import Project
from replayproof.apps.servers.table import AppServer
from replayproof.apps.settings import AppSettings, parse_address
from replayproof.apps.variables import is_placeholder, variables_for, wants_a_database
from replayproof.confinement.case_log import CaseLog
from replayproof.confinement.grants import Address, Confine, FindStore, KernelSupport
from replayproof.confinement.process_tree import threads_of
from replayproof.confinement.project_copy import ProjectCopy
from replayproof.confinement.refusals import CLIENT_ERROR, Refusal
from replayproof.confinement.support import kernel_support
from replayproof.errors import InputError
from replayproof.model.digests import sha256
from replayproof.plays.conversation import ModelScript
from replayproof.processes import OperationFailed, ProcessFailure
from replayproof.runner.scrubbing import Scrubber
from replayproof.stores import app_databases
from replayproof.stores.app_redis import AppRedis
from replayproof.story import Lab, Process
from replayproof.story.backstage import Backstage
from replayproof.story.definition import Subject
from replayproof.story.lab import DEFAULT_THREAD
from replayproof.wire.messages import STRICT_MSGPACK
from replayproof.wire.models import StandInForModels
from replayproof.wire.projects import AttachApp, DescribeApp, Loaded
from replayproof.wire.records import Operation
from replayproof.wire.servers import AdoptGraph, AwaitServer, StartServer
from replayproof.wire.values import encode
from replayproof.wire.watching import BeginWatching, Watch


class _Started(NamedTuple):
    copy: ProjectCopy
    log_size: int
    """Once the app had been imported."""
    in_the_background: list[Refusal]
    """What had been refused by then to threads that go on, as those of a pool do."""


_STARTED: weakref.WeakKeyDictionary[Process, _Started] = weakref.WeakKeyDictionary()
# The line of a traceback that names an exception with which a refusal may have reached the app.
_FOLLOWS_A_REFUSAL = re.compile(
    rf"^[\w.]*({CLIENT_ERROR.pattern}|Permission|CalledProcess|IOException|SystemExit)", re.MULTILINE
)


_LAST_LINES = 15


class ServerDidNotStart(ProcessFailure):
    def __init__(self, log: str) -> None:
        super().__init__("the server did not start")
        self.log = log
        """Its end, for the terminal alone."""


@dataclasses.dataclass(frozen=True)
class App:
    project: Project
    settings: AppSettings
    standin: StandIn
    databases: app_databases.AppDatabases
    redis: AppRedis
    kernel: KernelSupport
    server: AppServer | None = None
    strict: bool = False
    """For made-up tool calls and approvals: no real secret. Unconfined, no subprocess and no real tool."""
    automatic_model: bool = False
    """Make up the model's reply where no scripted one suits."""
    drives_async: bool = False
    """Some part of it has turned out to be async only."""
    told: set[str] = dataclasses.field(default_factory=set, compare=False)
    refused_at_import: set[Refusal] = dataclasses.field(default_factory=set, compare=False)
    store_addresses: dict[str, list[Address]] = dataclasses.field(default_factory=dict, compare=False)
    """By the name of each store that has been opened."""

    def __post_init__(self) -> None:
        if self.stubs_every_tool:
            stubs = {"tool:*": None, **self.settings.stubs}
            object.__setattr__(self, "settings", dataclasses.replace(self.settings, stubs=stubs))

    @property
    def stubs_every_tool(self) -> bool:
        return self._denies("tools") and bool(self.kernel.missing)

    @property
    def keeps_state_elsewhere(self) -> bool:
        """Then putting its case's folder back does not undo a run."""
        return bool(self.settings.allowed or self.kernel.missing) or wants_a_database(self.settings.variables)

    @property
    def script(self) -> ModelScript:
        return ModelScript(self.settings.replies, self.automatic_model)

    @property
    def subject(self) -> Subject:
        """Of its settings, only whether strict msgpack is on is recorded."""
        strict = self.settings.variables.get(STRICT_MSGPACK)
        recorded = {} if strict is None else {STRICT_MSGPACK: strict}
        return Subject(self.project.root, self.project.target, settings=recorded)

    def process(
        self,
        lab: Lab,
        name: str,
        *,
        thread: str = DEFAULT_THREAD,
        first: Sequence[Operation[None]] = (),
        watching: Watch | None = None,
        script: ModelScript | None = None,
        saves_in_memory: bool = False,
        is_served: bool | None = None,
        loads_it: bool = True,
    ) -> Process:
        """`first` is done once it is confined, before any of the user's code runs.

        By default, requests go through a server that is the app's own, and past a known one, which is slow.
        """
        server, known = self.server, self.server and self.server.known
        is_served = bool(server and not known) if is_served is None else is_served
        app = self._with_its_known_server if known and is_served else self
        server = None if known and not is_served else server
        settings, given, copy = app.settings, app.settings.options, app._copy(lab)
        project, variables = _as_copied(self.project, copy), app._variables(copy)
        script = script or self.script
        stands_in = script != ModelScript()
        handed = [parse_address(self.standin.address)] if stands_in else []
        context = None if given.context is UNSET else given.context
        loading = project.load_request(given.setup and copy.inside(given.setup), given.configurable, context)
        prepare = [
            app._confine(copy, [*handed, *app._store_addresses(lab, copy)]),
            *(
                [StandInForModels(self.standin.url(_caller(lab), script), [*settings.allowed])]
                if stands_in
                else []
            ),
            *first,
            watching or watch(settings.effects, settings.stubs),
            dataclasses.replace(loading, served=None, imports=False)
            if server and server.spec.command
            else loading,
        ]
        invoke_options = {} if given.context is UNSET else {"context": given.context}
        invoke_options |= {"durability": given.durability} if given.durability else {}
        hurried = {"hurried": True} if lab.has("built-in") and lab.has("sqlite-file") else None
        start = _log_size(copy)
        try:
            process = lab.process(
                name,
                project.target,
                loads_it=loads_it and server is None,
                thread=thread,
                store_options={"kind": "memory"} if saves_in_memory else hurried,
                variables=variables,
                prepare=prepare,
            )
            if server:
                self._start(server, process, copy)
            if server and not is_served:
                process.request(AdoptGraph(encode(given.input)))
            process.request(AttachApp({name: encode(value) for name, value in invoke_options.items()}))
            process.request(BeginWatching(self.drives_async))
        except ProcessFailure as failure:
            _explain(failure, copy, start)
            raise
        with contextlib.closing(CaseLog(copy.case, process.pid)) as log:
            loaded_at, refused = log.size(), log.refusals(start)
            going_on = {*threads_of(process.pid)} - {process.pid} if refused else set()
            _STARTED[process] = _Started(copy, loaded_at, log.refusals(start, on=going_on.__contains__))
        self.refused_at_import.update(self._told(refused))
        process.connection.explain = functools.partial(self._explain_later, copy, loaded_at)
        return process

    def _start(self, server: AppServer, process: Process, copy: ProjectCopy) -> None:
        config, spec = copy.inside(str(self.project.config)), server.spec
        command = spec.command and [word.replace("{config}", config) for word in spec.command]
        spec = dataclasses.replace(spec, command=command, client=spec.client and copy.inside(spec.client))
        process.request(StartServer(spec, f"{config}:" if server.known else copy.inside(self.project.target)))
        if not process.request(AwaitServer()):
            process.kill()
            log = process.connection.child.output(-1).replace(copy.root, copy.original).splitlines()
            raise ServerDidNotStart("\n".join(map(self._scrubber.text, log[-_LAST_LINES:])))

    @functools.cached_property
    def _with_its_known_server(self) -> "App":
        assert self.server and self.server.known
        own = {
            name: text.replace("{config}", str(self.project.config))
            for name, text in self.server.known.variables.items()
        }
        options = dataclasses.replace(self.settings.options, variables=self.settings.options.variables | own)
        settings = dataclasses.replace(
            self.settings, options=options, variables=self.settings.variables | own
        )
        return dataclasses.replace(self, settings=settings)

    def confinement(self, folder: Path) -> Confine:
        """For other code of the user's than the app, which gets that folder."""
        return self._confine(ProjectCopy.made(self.project.root, folder.resolve(), {}), [])

    def inside(self, lab: Lab, path: str) -> str:
        """An absolute path or `/file.py:name` in the project, as the case's processes must name it."""
        return self._copy(lab).inside(path)

    def describe(self, process: Process) -> Loaded:
        copy = _STARTED[process].copy
        loaded = process.request(DescribeApp(copy.root))
        return dataclasses.replace(loaded, files=list(map(copy.outside, loaded.files)))

    def refused(self, process: Process) -> list[Refusal]:
        """What may explain a failure. What the app caught as it was imported does not."""
        started = _STARTED[process]
        with contextlib.closing(CaseLog(started.copy.case, process.pid)) as log:
            return self._told(
                list(dict.fromkeys([*started.in_the_background, *log.refusals(started.log_size)]))
            )

    def _told(self, refused: list[Refusal]) -> list[Refusal]:
        """Saved files lack the path."""
        for refusal in refused:
            if refusal.kind == "change":
                self._tell_once("A program or a C library was refused a change to", refusal.target)
        return refused

    def savable(self, text: str) -> str:
        """What a saved file may hold of the text of an exception."""
        return self._scrubber.log(self._scrubber.quoted(text)) if self.settings.options.show_values else ""

    def tell(self, what: str, text: str) -> None:
        """Shows on the terminal, once, the text that saved files lack."""
        if text and not self.settings.options.show_values:
            self._tell_once(what, text)

    def _tell_once(self, what: str, text: str) -> None:
        if what not in self.told:
            self.told.add(what)
            logging.getLogger(__name__).warning("%s: %s", what, self._scrubber.quoted(text))

    def unanswered(self, lab: Lab) -> list[str]:
        """Why the stand-in had no reply, for each such request since the lab was last reset."""
        return self.standin.unanswered(_caller(lab))

    def rescript(self, lab: Lab, script: ModelScript, *, listens: bool = False) -> None:
        """For the lab's next requests, in processes that began with replies or the automatic model."""
        self.standin.start_over(_caller(lab), script, listens=listens)

    def model_turns(self, lab: Lab) -> list[ModelTurn]:
        """Since `rescript` was told to listen. It listens no further."""
        return self.standin.turns.pop(_caller(lab), [])

    def made_up_replies(self, lab: Lab) -> bool:
        return _caller(lab) in self.standin.made_up_for

    def secrets(self) -> list[str]:
        """What must reach no receipt."""
        return self._secrets

    @functools.cached_property
    def _secrets(self) -> list[str]:
        found = secrets_of(self.project, self.settings.variables)
        return [
            self.databases.password,
            self.redis.password,
            *(text for text in found if not is_placeholder(text)),
        ]

    def _denies(self, what: Permit) -> bool:
        return self.strict and what not in self.settings.options.permit

    @functools.cached_property
    def _masks(self) -> Masks:
        return masks_of(self.project) if self._denies("secrets") else Masks({}, [])

    @functools.cached_property
    def _scrubber(self) -> Scrubber:
        return Scrubber({}, self.secrets())

    def _copy(self, lab: Lab) -> ProjectCopy:
        return ProjectCopy.made(self.project.root, lab.dir.resolve(), self._masks.files)

    def _confine(self, copy: ProjectCopy, handed: list[Address]) -> Confine:
        if wants_a_database(self.settings.variables):
            handed = [
                *handed,
                *((app_databases.HOST, port) for port in (self.databases.port, self.redis.port) if port),
            ]
        return Confine(
            copy=copy,
            cwd=copy.inside(str(self.project.working_folder())),
            allowed=[*self.settings.allowed, *handed],
            kernel=self.kernel,
            unreadable=self._masks.unreadable,
            starts_programs=not (self._denies("subprocesses") and self.kernel.missing),
            shows_values=self.settings.options.show_values,
        )

    def _store_addresses(self, lab: Lab, copy: ProjectCopy) -> list[Address]:
        """Only a saver knows where it connects, so it is opened once in a process that has no app."""
        if not lab.has("durable") or (lab.has("built-in") and lab.has("sqlite-file")):
            return []
        if lab.store not in self.store_addresses:
            backstage = Backstage(lab)
            finding = FindStore(backstage.store_spec() or {})
            found = backstage.errand(finding, self._confine(copy, []), self._variables(copy))
            # Ours connect only as they are opened, so the app need not reach a server that may hold real
            # data too. With port 0, a name can just be looked up.
            is_ours = lab.has("built-in")
            self.store_addresses[lab.store] = [
                (host, 0 if is_ours else port) for host, port in found if not (is_ours and port is None)
            ]
        return self.store_addresses[lab.store]

    def _variables(self, copy: ProjectCopy) -> dict[str, str]:
        case, is_masked = Path(copy.case), self._denies("secrets")
        folders = {"TMPDIR": case / "tmp", **({"HOME": case / "home"} if is_masked else {})}
        for folder in folders.values():
            folder.mkdir(exist_ok=True)
        database = functools.partial(self.databases.address_for, case)
        own = variables_for(
            self.settings,
            copy,
            database,
            functools.partial(self.redis.url_for, case),
            masks_secrets=is_masked,
        )
        return {name: str(folder) for name, folder in folders.items()} | own

    def _explain_later(self, copy: ProjectCopy, start: int, failure: ProcessFailure) -> None:
        _explain(failure, copy, start)
        if isinstance(failure, OperationFailed) and failure.text != failure.cause:
            kind, _, text = failure.text.partition(": ")
            self.tell(f"the app's process raised {kind}", text)


@contextlib.contextmanager
def running(project: Project, settings: AppSettings) -> Iterator[App]:
    """Serves the model's replies, and the databases of `{postgres}`, for as long as the block lasts."""
    kernel = kernel_support()
    if kernel.missing and "unconfined" not in settings.options.permit:
        raise InputError(
            "This system cannot keep the app from your files and services, so it was not run. "
            f"Missing: {'; '.join(kernel.missing)}.\n"
            "To run it all the same, give --permit unconfined."
        )
    if kernel.missing:
        logging.getLogger(__name__).warning(
            "The app runs unconfined: its subprocesses and C libraries can reach your files and services."
        )
    with (
        serving() as standin,
        contextlib.closing(app_databases.AppDatabases()) as databases,
        contextlib.closing(AppRedis()) as redis,
    ):
        yield App(project, settings, standin, databases, redis, kernel)


def _as_copied(project: Project, copy: ProjectCopy) -> Project:
    def inside(path: Path) -> Path:
        # A project that is itself a package is imported from the folder above it.
        is_the_package = path == project.root.parent and (project.root / "__init__.py").is_file()
        return Path(copy.root).parent if is_the_package else Path(copy.inside(str(path)))

    return dataclasses.replace(
        project,
        root=Path(copy.root),
        target=copy.inside(project.target),
        paths=tuple(map(inside, project.paths)),
    )


def _log_size(copy: ProjectCopy) -> int:
    with contextlib.closing(CaseLog(copy.case)) as log:
        return log.size()


def _explain(failure: ProcessFailure, copy: ProjectCopy, start: int) -> None:
    """Has it name the project and not its copy, and the refusal since `start` that it may stem from."""
    with contextlib.suppress(FileNotFoundError), contextlib.closing(CaseLog(copy.case)) as log:
        refused = log.refusals(start)
        if refused and (not isinstance(failure, OperationFailed) or _FOLLOWS_A_REFUSAL.search(failure.trace)):
            failure.refusal = f"It had been refused {refused[-1]}. {refused[-1].remedy}"
            failure.args = (f"{failure}. {failure.refusal.removesuffix('.')}",)
    failure.args = (str(failure).replace(copy.root, copy.original),)
    for name, text in vars(failure).items():
        setattr(failure, name, text.replace(copy.root, copy.original))


def _caller(lab: Lab) -> str:
    return sha256(bytes(lab.dir))[:16]
