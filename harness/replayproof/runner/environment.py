"""One environment from its lock to its removal: built, probed, and ready for cases."""

import contextlib
import re
import sys
import tempfile
from pathlib import Path

from msgspec.structs import replace

from replayproof.environments import Lock, choose_interpreter, fresh_environment
from replayproof.errors import HarnessError, InputError
from replayproof.model.digests import sha256
from replayproof.model.manifest import EnvironmentRecord
from replayproof.processes import Launcher, ProcessFailure
from replayproof.runner.options import Options
from replayproof.runner.scrubbing import Scrubber
from replayproof.stores import Store
from replayproof.story.setting import ReadyEnvironment
from replayproof.wire.sessions import ProbeRelease
from replayproof.wire.stores import ProbeFactory, TryFactory

_PACKAGE = Path(__file__).resolve().parent.parent


class LazyEnvironment:
    def __init__(self, lock: Lock, scratch: Path, options: Options) -> None:
        self.lock = lock
        self._scratch = scratch
        self._options = options
        self._interpreter = choose_interpreter(lock, python=options.python, exact=options.exact)
        self._resources = contextlib.ExitStack()
        self._features: dict[str, bool] | None = None
        self._factories: dict[Store, frozenset[str]] = {}
        self._tried: set[Store] = set()
        self.site: ReadyEnvironment | None = None
        self.places = {self._interpreter.path.parent.parent: "<python>", Path(sys.prefix): "<harness>"}
        self.places[_PACKAGE] = "replayproof"
        label = re.sub(r"[^A-Za-z0-9_.]+", "-", lock.name.removesuffix(".lock")).strip(".-")[:60]
        self.record = EnvironmentRecord(
            name=lock.name,
            lock=f"locks/{label}-{sha256(lock.text.encode())[:8]}.lock",
            requirements_sha256=lock.requirements_sha256,
            pins=lock.pins,
            python=self._interpreter.version,
            python_note=self._interpreter.note,
        )

    def build(self) -> ReadyEnvironment:
        if self.site is None:
            self._options.progress(f"Building {self.lock.name} on Python {self._interpreter.version}")
            built = self._resources.enter_context(
                fresh_environment(self.lock, self._interpreter, self._scratch)
            )
            temporary = Path(self._resources.enter_context(tempfile.TemporaryDirectory(dir=self._scratch)))
            launcher = Launcher(built.python, temporary, fork=self._options.fork)
            self._resources.callback(launcher.close)
            self.places |= {built.root: "<env>", temporary: "<tmp>"}
            self.record = replace(self.record, installed=built.installed)
            self.site = ReadyEnvironment(self.lock.name, launcher, {}, temporary, self._options.variables)
        return self.site

    def features(self) -> dict[str, bool]:
        """Which capabilities the release has. Raises if the packages installed but cannot be imported."""
        if self._features is None:
            try:
                found = self.build().errand(ProbeRelease(), max(self._options.timeout, 60))
            except ProcessFailure as failure:
                cause = failure.cause
                raise HarnessError(f"it installs, but LangGraph cannot be imported: {cause}") from None
            self._features = found
            self.record = replace(self.record, lacks=sorted(name for name in found if not found[name]))
        return self._features

    def store_capabilities(self, store: Store) -> frozenset[str]:
        if store.capabilities is None and store not in self._factories:
            site = self.build()
            with tempfile.TemporaryDirectory(dir=site.scratch) as folder:
                probe = ProbeFactory(str(store.factory_file), str(store.factory_name), folder)
                confine = self._options.confine_factory
                try:
                    first = [confine(Path(folder))] if confine else []
                    found = site.errand(probe, max(self._options.timeout, 60), first)
                except ProcessFailure as failure:
                    cause = Scrubber({}, self._options.secrets).quoted(
                        getattr(failure, "text", failure.cause)
                    )
                    advice = "\nAdd its package with --with." if "ModuleNotFoundError" in cause else ""
                    raise InputError(f"--store {store.name} cannot be loaded: {cause}{advice}") from None
            self._factories[store] = frozenset(found)
        return self._factories[store] if store.capabilities is None else store.capabilities

    def try_factory(self, store: Store) -> None:
        """Raises if a user's saver cannot be opened here, which is no finding about the saver."""
        if store.factory_file is None or store in self._tried:
            return
        site, is_async = self.build(), "sync" not in self.store_capabilities(store)
        with tempfile.TemporaryDirectory(dir=site.scratch) as folder:
            attempt = TryFactory(str(store.factory_file), str(store.factory_name), folder, is_async)
            try:
                site.errand(attempt, max(self._options.timeout, 60))
            except ProcessFailure as failure:
                raise HarnessError(
                    f"--store {store.name} cannot be opened: {failure.cause}\n"
                    "Is its server running? A variable reaches the factory only with --pass-variable."
                ) from None
        self._tried.add(store)

    def remove(self) -> None:
        self.site = None
        self._resources.close()
