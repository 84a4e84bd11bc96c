"""Starting the user's app in a worker, inside the guard and with its effects watched."""

import contextlib
import dataclasses
import functools
import logging
import os
import weakref
from collections.abc import Iterator, Sequence

from msgspec import UNSET

from replayproof.apps.copies import as_copied, copy_of
from replayproof.apps.effects import watch
from replayproof.apps.masks import Masks, masked, masks_of
from replayproof.apps.models.standin import ModelScript, StandIn, serving
from replayproof.apps.options import AppSettings, Permit, parse_address
from replayproof.apps.project import Project, read_env_file
from replayproof.apps.safety import KernelSupport, ending_strays, kernel_support
from replayproof.confinement.refusals import Refusal
from replayproof.model.digests import sha256
from replayproof.processes import OperationFailed
from replayproof.runner.scrubbing import Scrubber
from replayproof.story import Lab, Process
from replayproof.story.definition import Subject
from replayproof.story.lab import DEFAULT_THREAD
from replayproof.wire.confinement import Confine, Denials, HoldNetwork, ListRefusals
from replayproof.wire.messages import STRICT_MSGPACK
from replayproof.wire.models import DUMMY_KEY, StandInForModels
from replayproof.wire.project_copy import ProjectCopy
from replayproof.wire.projects import AttachApp, DescribeApp, Loaded
from replayproof.wire.records import Operation
from replayproof.wire.values import encode
from replayproof.wire.watching import BeginWatching, Watch

_COPIES: weakref.WeakKeyDictionary[Process, ProjectCopy] = weakref.WeakKeyDictionary()


@dataclasses.dataclass(frozen=True)
class App:
    project: Project
    settings: AppSettings
    standin: StandIn
    mark: int | None = None
    """Borne by every process that descends from the app's."""
    kernel: KernelSupport = dataclasses.field(default_factory=kernel_support)
    strict: bool = False
    """For made-up tool calls and approvals: no real secret, no subprocess, no write outside the case."""
    automatic_model: bool = False
    """Make up the model's reply where no scripted one suits."""
    drives_async: bool = False
    """Some part of it has turned out to be async only."""
    reads_database: bool = False
    """Its processes are asked to read the option `db`, although they have a store."""

    told: set[str] = dataclasses.field(default_factory=set, compare=False)

    def __post_init__(self) -> None:
        if self.stubs_every_tool:
            stubs = {"tool:*": None, **self.settings.stubs}
            object.__setattr__(self, "settings", dataclasses.replace(self.settings, stubs=stubs))

    @property
    def stubs_every_tool(self) -> bool:
        """Because this machine's kernel cannot enforce strict mode."""
        denies_any = self._denies("secrets") or self._denies("subprocesses")
        return denies_any and self._denies("tools") and not self.kernel.enforces_strict_mode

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
    ) -> Process:
        """`first` is done inside the guard, before any of the user's code runs."""
        settings, given, copy = self.settings, self.settings.options, self._copy(lab)
        project = as_copied(self.project, copy)
        script = ModelScript(settings.replies, self.automatic_model)
        stands_in = script != ModelScript()
        confine = self._confine(lab, copy, stands_in=stands_in)
        hold = [HoldNetwork()] if self.kernel.holds_network and not self._reads_a_server(lab) else []
        prepare = [
            confine,
            *([] if confine.store_dials else hold),
            *([StandInForModels(self.standin.url(_caller(lab), script))] if stands_in else []),
            *first,
            watching or watch(settings.effects, settings.stubs),
            project.load_request(
                given.setup and copy.inside(given.setup),
                given.configurable,
                None if given.context is UNSET else given.context,
            ),
        ]
        invoke_options = {} if given.context is UNSET else {"context": given.context}
        invoke_options |= {"durability": given.durability} if given.durability else {}
        variables = self._variables(lab, copy)
        hurried = {"hurried": True} if lab.has("built-in") and lab.has("sqlite-file") else None
        with _naming_the_original(copy):
            process = lab.process(
                name,
                project.target,
                thread=thread,
                store_options=hurried,
                variables=variables,
                prepare=prepare,
            )
            if hold and confine.store_dials:
                process.request(HoldNetwork())
            process.request(AttachApp(encode(invoke_options)))
            process.request(BeginWatching(self.drives_async))
        _COPIES[process] = copy
        return process

    def inside(self, lab: Lab, path: str) -> str:
        """An absolute path or `/file.py:name` in the project, as the case's processes must name it."""
        return self._copy(lab).inside(path)

    def describe(self, process: Process) -> Loaded:
        copy = _COPIES[process]
        loaded = process.request(DescribeApp(copy.root))
        return dataclasses.replace(loaded, files=list(map(copy.outside, loaded.files)))

    def refused(self, process: Process) -> list[Refusal]:
        return process.request(ListRefusals())

    def savable(self, text: str) -> str:
        """What a saved file may hold of the text of an exception."""
        return self._scrubber.quoted(text) if self.settings.options.show_values else ""

    def tell(self, what: str, text: str) -> None:
        """Shows on the terminal, once, the text that saved files lack."""
        if text and what not in self.told and not self.settings.options.show_values:
            self.told.add(what)
            logging.getLogger(__name__).warning("%s: %s", what, self._scrubber.quoted(text))

    def unanswered(self, lab: Lab) -> list[str]:
        """Why the stand-in had no reply, for each such request since the lab was last reset."""
        return self.standin.unanswered(_caller(lab))

    def rescript(self, lab: Lab, script: ModelScript) -> None:
        """For the lab's next requests, in processes that began with replies or the automatic model."""
        self.standin.start_over(_caller(lab), script)

    def made_up_replies(self, lab: Lab) -> bool:
        return _caller(lab) in self.standin.made_up_for

    def secrets(self) -> list[str]:
        """What must reach no receipt: the variables' values, and those that the app may load for itself."""
        return [*self.settings.variables.values(), *read_env_file(self.project.root / ".env").values()]

    def _denies(self, what: Permit) -> bool:
        return self.strict and what not in self.settings.options.permit

    @functools.cached_property
    def _masks(self) -> Masks:
        return masks_of(self.project) if self._denies("secrets") else Masks({}, [])

    @functools.cached_property
    def _scrubber(self) -> Scrubber:
        return Scrubber({}, self.secrets())

    def _copy(self, lab: Lab) -> ProjectCopy:
        return copy_of(self.project, lab.dir.resolve(), self._masks.files)

    def _confine(self, lab: Lab, copy: ProjectCopy, *, stands_in: bool) -> Confine:
        # To read a database that has a write-ahead log, SQLite may have to write beside it.
        log = os.path.realpath(f"{self.settings.options.db}-wal")
        reads_a_log = self._reads(lab) and copy.is_original(log) and os.path.exists(log)
        return Confine(
            copy=copy,
            cwd=copy.inside(str(self.project.working_folder())),
            allowed=[*self.settings.allowed, *([parse_address(self.standin.address)] if stands_in else [])],
            store_dials=lab.has("durable") and not lab.has("sqlite-file"),
            denials=Denials(self._denies("subprocesses"), self.strict, self._masks.unreadable),
            landlock=self.kernel.landlock,
            mounts=self.kernel.mounts and not reads_a_log,
            mark=self.mark,
        )

    def _reads(self, lab: Lab) -> bool:
        """An audit's processes have no store."""
        return self.reads_database or not lab.has("durable")

    def _reads_a_server(self, lab: Lab) -> bool:
        return self._reads(lab) and "://" in (self.settings.options.db or "")

    def _variables(self, lab: Lab, copy: ProjectCopy) -> dict[str, str]:
        given = self.settings.options
        variables = {name: copy.inside(text) for name, text in self.settings.variables.items()}
        if self._denies("secrets"):
            chosen = {*given.variables, *given.pass_variables}
            in_case = {name for name, text in variables.items() if text.startswith(("{case}", copy.root))}
            variables |= masked({name: variables[name] for name in variables.keys() - chosen - in_case})
        folders = {
            "TMPDIR": lab.dir / "tmp",
            **({"HOME": lab.dir / "home"} if self._denies("secrets") else {}),
        }
        for folder in folders.values():
            folder.mkdir(exist_ok=True)
        return {
            # Clients refuse to be built without a key, and an app builds them as it is imported.
            "OPENAI_API_KEY": DUMMY_KEY,
            **{name: str(folder) for name, folder in folders.items()},
            **{name: text.replace("{case}", str(lab.dir)) for name, text in variables.items()},
        }


@contextlib.contextmanager
def running(project: Project, settings: AppSettings) -> Iterator[App]:
    """Serves the model's replies for as long as the block lasts, and then ends what the app left running."""
    with ending_strays() as mark, serving() as standin:
        yield App(project, settings, standin, mark)


@contextlib.contextmanager
def _naming_the_original(copy: ProjectCopy) -> Iterator[None]:
    try:
        yield
    except OperationFailed as failure:
        texts = (str(failure), failure.cause, failure.detail)
        message, failure.cause, failure.detail = (text.replace(copy.root, copy.original) for text in texts)
        failure.args = (message,)
        raise


def _caller(lab: Lab) -> str:
    return sha256(bytes(lab.dir))[:16]
