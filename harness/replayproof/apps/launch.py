"""Starting the user's app in a worker, inside the guard and with its effects watched."""

import contextlib
import dataclasses
import weakref
from collections.abc import Iterator, Sequence

from msgspec import UNSET

from replayproof.apps.copies import as_copied, copy_of
from replayproof.apps.effects import watch
from replayproof.apps.models.standin import StandIn, serving
from replayproof.apps.options import AppSettings, parse_address
from replayproof.apps.project import Project, read_env_file
from replayproof.model.digests import sha256
from replayproof.processes import OperationFailed
from replayproof.story import Lab, Process
from replayproof.story.definition import Subject
from replayproof.story.lab import DEFAULT_THREAD
from replayproof.wire.confinement import Confine, ListRefusals
from replayproof.wire.messages import STRICT_MSGPACK
from replayproof.wire.project_copy import ProjectCopy
from replayproof.wire.projects import AttachApp, DescribeApp, Loaded
from replayproof.wire.records import Operation
from replayproof.wire.values import encode
from replayproof.wire.watching import BeginWatching, Watch

_DUMMY_KEY = "replayproof"
_COPIES: weakref.WeakKeyDictionary[Process, ProjectCopy] = weakref.WeakKeyDictionary()


@dataclasses.dataclass(frozen=True)
class App:
    project: Project
    settings: AppSettings
    standin: StandIn | None = None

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
        settings, given = self.settings, self.settings.options
        copy = copy_of(self.project, lab.dir.resolve())
        project = as_copied(self.project, copy)
        prepare = [
            Confine(
                copy=copy,
                cwd=copy.inside(str(self.project.working_folder())),
                allowed=[*settings.allowed, *([parse_address(self.standin.address)] if self.standin else [])],
                store_dials=lab.has("durable")
                and not (lab.has("store:sqlite") or lab.has("store:sqlite-async")),
            ),
            *first,
            watching or watch(self.project.root, settings.effects, settings.stubs),
            project.load_request(given.setup and copy.inside(given.setup), given.configurable),
        ]
        invoke_options = {} if given.context is UNSET else {"context": given.context}
        invoke_options |= {"durability": given.durability} if given.durability else {}
        variables = self._variables(lab, copy)
        with _naming_the_original(copy):
            process = lab.process(name, project.target, thread=thread, variables=variables, prepare=prepare)
            process.request(AttachApp(encode(invoke_options)))
            process.request(BeginWatching())
        _COPIES[process] = copy
        return process

    def inside(self, lab: Lab, path: str) -> str:
        """An absolute path or `/file.py:name` in the project, as the case's processes must name it."""
        return copy_of(self.project, lab.dir.resolve()).inside(path)

    def describe(self, process: Process) -> Loaded:
        copy = _COPIES[process]
        loaded = process.request(DescribeApp(copy.root))
        return dataclasses.replace(loaded, files=list(map(copy.outside, loaded.files)))

    def refused(self, process: Process) -> list[str]:
        return process.request(ListRefusals())

    def unanswered(self, lab: Lab) -> list[str]:
        """Why the stand-in had no reply, for each such request since the lab was last reset."""
        return self.standin.unanswered(_caller(lab)) if self.standin else []

    def secrets(self) -> list[str]:
        """What must reach no receipt: the variables' values, and those that the app may load for itself."""
        return [*self.settings.variables.values(), *read_env_file(self.project.root / ".env").values()]

    def _variables(self, lab: Lab, copy: ProjectCopy) -> dict[str, str]:
        # Clients refuse to be built without a key, and an app builds them as it is imported.
        variables = {"OPENAI_API_KEY": _DUMMY_KEY}
        variables |= {
            name: copy.inside(text).replace("{case}", str(lab.dir))
            for name, text in self.settings.variables.items()
        }
        if self.standin:
            url = self.standin.url(_caller(lab))
            variables |= {"OPENAI_API_KEY": _DUMMY_KEY, "OPENAI_BASE_URL": url, "OPENAI_API_BASE": url}
            variables["no_proxy"] = ",".join(filter(None, ["127.0.0.1", variables.get("NO_PROXY")]))
        return variables


@contextlib.contextmanager
def running(project: Project, settings: AppSettings) -> Iterator[App]:
    """Serves the scripted replies, if there are any, for as long as the block lasts."""
    with serving(list(settings.replies)) if settings.replies else contextlib.nullcontext() as standin:
        yield App(project, settings, standin)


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
