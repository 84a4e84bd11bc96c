"""The one object that a story gets: it starts processes, counts effects and takes checks."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from replayproof.model.receipt import GraphShape
from replayproof.model.verdicts import Hazard, KnownBad, judge
from replayproof.processes import Child
from replayproof.processes.launcher import hash_seed
from replayproof.stores import Lease
from replayproof.story.connection import Connection
from replayproof.story.journal import SERVER_RESTART, Journal, NotApplicable, StoryError
from replayproof.story.observations import Effect, ScriptResult
from replayproof.story.process import Process
from replayproof.story.setting import Setting
from replayproof.wire.records import Operation
from replayproof.wire.sessions import OpenSession
from replayproof.wire.values import same

DEFAULT_THREAD = "thread-1"
_UNEXPLAINED = Hazard("The story declares this value a known hazard.", "The story gives no remedy.")


class Lab:
    dir: Path
    """An empty folder for this case alone, and its processes' working directory."""

    def __init__(self, setting: Setting, journal: Journal) -> None:
        self._setting = setting
        self._journal = journal
        self._processes: list[Process] = []
        self._connections: list[Connection] = []
        self._storage = contextlib.ExitStack()
        self._lease: Lease | None = None
        self._only_process: Process | None = None
        self._rounds = 0
        self._started = 0
        self._begin_round()

    @property
    def store(self) -> str:
        return self._setting.store

    def has(self, capability: str) -> bool:
        return capability in self._setting.capabilities

    def require(self, capability: str) -> None:
        """For a need that only some parameters have; otherwise declare it in `needs`."""
        if not self.has(capability):
            raise NotApplicable(capability)

    def process(
        self,
        name: str,
        graph: str | None = None,
        *,
        thread: str = DEFAULT_THREAD,
        cwd: Path | None = None,
        store_options: Mapping[str, Any] | None = None,
        variables: Mapping[str, str] | None = None,
        paths: Sequence[Path] = (),
        prepare: Sequence[Operation[None]] = (),
        loads_it: bool = True,
    ) -> Process:
        """Start a new OS process with the scenario's graph, or another `file.py:attr`, on the case's store.

        `store_options` are `cross_thread=True` for LangGraph's cross-thread store and, on SQLite, `path`.
        `paths` go on `sys.path`. `prepare` is the harness's own work, done before the import, and
        without `loads_it` in its place.
        """
        setting, position = self._setting, self._next_position()
        site, target = (
            setting.site(position),
            self._graph_target((graph or setting.subject.graph) if loads_it else None),
        )
        chosen = {**site.variables, **setting.subject.settings, **(variables or {})}
        opening = OpenSession(
            folder=str(self.dir),
            thread=thread,
            graph=target,
            store=self._store_spec(store_options or {}),
            paths=[str(path) for path in paths],
            prepare=list(prepare),
            draw=self._journal.shape is None and target is not None and target not in site.shapes,
        )
        for cold in (False, True):
            self._journal.idle_since, began = None, self._journal.now_ms()
            child = site.launcher.worker(position, cwd or self.dir, chosen, cold=cold)
            connection = self._connect(name, child, position, began)
            reply = connection.request(opening)
            if not reply.needs_cold_start:
                break
            connection.end()
            self._journal.processes.pop()
        self._journal.strict_msgpack = self._journal.strict_msgpack or reply.strict
        if reply.server and reply.server not in self._journal.servers:
            self._journal.servers.append(reply.server)
        if target and opening.draw:
            site.shapes[target] = msgspec.convert(reply.shape, GraphShape | None)
        self._journal.shape = self._journal.shape or site.shapes.get(target or "")
        self._processes.append(Process(connection))
        return self._processes[-1]

    def bare_process(self, name: str, variables: Mapping[str, str]) -> Process:
        """For the harness's own work: it has no graph and no store, so none of the user's code runs in it."""
        position = self._next_position()
        site, began = self._setting.site(position), self._journal.now_ms()
        child = site.launcher.worker(position, self.dir, {**site.variables, **variables}, cold=False)
        connection = self._connect(name, child, position, began)
        connection.request(OpenSession(str(self.dir), DEFAULT_THREAD, None, None, [], [], draw=False))
        self._processes.append(Process(connection))
        return self._processes[-1]

    @contextlib.contextmanager
    def step(self, name: str) -> Iterator[Process]:
        """A new process if the store is durable, else the case's only one, so that it fits every store."""
        if self.has("durable"):
            with self.process(name) as process:
                yield process
        else:
            self._only_process = self._only_process or self.process("the only process")
            yield self._only_process

    def script(self, file: str | Path, *arguments: object, cwd: Path | None = None) -> ScriptResult:
        """Run an unmodified script to its end in a cold interpreter. `file` is relative to the story."""
        setting, position = self._setting, self._next_position()
        command = [str(self._source(file)), *map(str, arguments)]
        site, began = setting.site(position), self._journal.now_ms()
        child = site.launcher.script(
            position, command, cwd or self.dir, {**site.variables, **setting.subject.settings}
        )
        connection = self._connect(Path(file).name, child, position, began)
        self._journal.event(connection.index, "request", " ".join([Path(file).name, *command[1:]]))
        status = connection.wait_for_exit()
        return ScriptResult(status, child.output(0), child.output(1), child.pid)

    def check(
        self,
        name: str,
        observed: Any,
        want: Any,
        *,
        hazards: Iterable[Any] = (),
        because: Hazard | None = None,
        point: str | None = None,
    ) -> bool:
        """Record a finding, and tell whether it holds. Values must match in type too: `1` is not `True`.

        `hazards` are the known bad values, explained by `because` or each by `hazard.when(value)`.
        """
        if not isinstance(name, str) or isinstance(hazards, (str, dict)):
            raise StoryError("write lab.check(name, observed, want, hazards=[value, ...])")
        known = [
            each if isinstance(each, KnownBad) else (because or _UNEXPLAINED).when(each) for each in hazards
        ]
        finding = judge(name, observed, want, known, point)
        self._journal.checks_made += 1
        self._journal.add(finding)
        return finding.verdict == "holds"

    def effects(self, name: str, /, **details: Any) -> int:
        """How often the effect has fired in any process of this case, with these details if any are given."""
        return sum(
            all(key in effect.details and same(effect.details[key], value) for key, value in details.items())
            for effect in self.effect_log(name)
        )

    def effect_log(self, name: str | None = None) -> list[Effect]:
        return [effect for effect in self._journal.effects if name in (None, effect.name)]

    def runs(self, node: str) -> int:
        """How often the node has been entered. One inside a subgraph is `sub/node`."""
        return self._journal.node_runs[node]

    def fault(self, what: str) -> None:
        """Put on the timeline what the story did to the store, such as deleting its file."""
        self._journal.schedule.append(what)
        self._journal.event(None, "fault", what)

    def restart_store(self) -> None:
        """Restart the database server. Needs the capability `restartable`."""
        if self._lease is None or self._lease.restart is None:
            raise StoryError('restart_store() needs a process first, and needs={"restartable"}')
        self.fault(SERVER_RESTART)
        self._journal.idle_since = None
        self._lease.restart()

    def reset(self) -> None:
        """Start over with an empty folder and store and no effects counted. Findings stay."""
        self.close()
        self._journal.effects.clear()
        self._journal.node_runs.clear()
        self._started = 0
        self._begin_round()

    def close(self) -> None:
        """End the processes cleanly, newest first."""
        while self._processes:
            self._processes.pop().close()
        self.abandon()

    def abandon(self) -> None:
        """Kill what still runs and give the store back."""
        self._processes.clear()
        while self._connections:
            self._connections.pop().end("killed")
        lease, self._lease = self._lease, None
        with self._storage:
            if lease and lease.release:
                self._setting.sites[0].errand(lease.release, self._setting.timeout)
        shutil.rmtree(self.dir, ignore_errors=True)

    def _begin_round(self) -> None:
        self._only_process = None
        self._rounds += 1
        self.dir = self._setting.folder / f"case{self._rounds}"
        self.dir.mkdir()

    def _next_position(self) -> int:
        self._started += 1
        return self._started - 1

    def _connect(self, name: str, child: Child, position: int, began: float) -> Connection:
        site = self._setting.site(position).name
        index = self._journal.started(name, child.pid, site, child.launch, hash_seed(position), began)
        self._connections.append(Connection(name, child, index, self._journal, self._setting.timeout))
        return self._connections[-1]

    def _store_spec(self, options: Mapping[str, Any]) -> dict[str, Any] | None:
        if self._setting.lease is None:
            return None
        self._lease = self._lease or self._storage.enter_context(self._setting.lease(self.dir))
        given = {name: os.fspath(each) if isinstance(each, Path) else each for name, each in options.items()}
        return {**self._lease.spec, **given}

    def _graph_target(self, graph: str | None) -> str | None:
        if graph is None:
            return None
        module, _, attribute = graph.rpartition(":")
        return f"{self._source(module)}:{attribute}" if module.endswith(".py") else graph

    def _source(self, file: str | Path) -> Path:
        path = Path(os.path.normpath(self._setting.subject.folder / file))
        if not path.is_file():
            self._journal.missing_files.append(os.path.relpath(path, self._setting.subject.folder))
            raise StoryError(f"there is no file {file} beside the story")
        if not path.is_relative_to(self._setting.folder):  # What the story wrote, a rerun writes again.
            self._journal.sources.add(path)
        return path
