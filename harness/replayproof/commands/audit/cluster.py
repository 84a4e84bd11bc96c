"""An audit on a Dask cluster: each thread of each worker audits a shard, and the shards are joined here."""

import contextlib
import dataclasses
import os
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from replayproof import __version__
from replayproof.apps.database import locate_database
from replayproof.apps.options import AppOptions
from replayproof.apps.project import graph_names, locate
from replayproof.apps.settings import load_settings
from replayproof.commands.audit.merging import merge_audits
from replayproof.commands.audit.results import Audit
from replayproof.errors import HarnessError, InputError, ReplayproofError
from replayproof.receipts.run_folder import empty_folder
from replayproof.runner import Options
from replayproof.runner.meter import Meter
from replayproof.scratch import scratch_folder

try:
    import distributed
except ModuleNotFoundError:
    raise InputError('--scheduler needs the dask extra. In a clone: pip install ".[dask]"') from None

_CONNECT_SECONDS = 10


def audit_on_cluster(
    address: str,
    audit: Callable[..., Audit],
    graph: str,
    given: AppOptions,
    rehearse: bool,
    config: str | Path | None,
    out: str | Path | None,
    options: Options,
) -> Audit:
    """The workers read the projects and the database themselves, at the paths that they have here."""
    if out:
        empty_folder(Path(out), "audit")
    settings = load_settings(locate(graph_names(graph)[0]), given, config)
    passed = {name: os.environ[name] for name in settings.options.pass_variables}
    given = _from_anywhere(dataclasses.replace(given, variables=given.variables | passed, pass_variables=[]))
    how = {
        "rehearse": rehearse,
        "config": config and os.path.abspath(config),
        "options": dataclasses.replace(options, jobs=options.jobs or 1, progress=Options.progress),
    }
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {address}: no Dask scheduler answers there: {error}") from None
    with contextlib.closing(client), scratch_folder() as scratch:
        try:
            client.wait_for_workers(1, timeout=options.timeout)
            total = sum(client.nthreads().values())
            futures = [
                client.submit(
                    _shard, __version__, audit, _absolute(graph), given, f"{index}/{total}", how, pure=False
                )
                for index in range(1, total + 1)
            ]
            with Meter(options.progress, "shards audited") as meter:
                finished = distributed.as_completed(futures, loop=client.loop)
                for number, future in enumerate(meter.over(finished, total), 1):
                    Path(scratch, f"{number}.zip").write_bytes(future.result())
        except ReplayproofError:
            raise
        except Exception as error:
            raise HarnessError(f"The Dask cluster failed: {type(error).__name__}: {error}") from None
        return merge_audits(*scratch.iterdir(), out=out)


def _shard(
    harness: str,
    audit: Callable[..., Audit],
    graph: str,
    given: AppOptions,
    shard: str,
    how: dict[str, object],
) -> bytes:
    if harness != __version__:
        raise HarnessError(f"A Dask worker has replayproof {__version__}; this audit needs {harness}.")
    with scratch_folder() as scratch:
        path = audit(graph, given, shard=shard, out=Path(scratch, "run"), **how).path
        return Path(shutil.make_archive(str(path), "zip", path)).read_bytes()


def _from_anywhere(given: AppOptions) -> AppOptions:
    """A worker stands in another folder."""
    named = ("old", "old_env", "serializer", "setup", "replies", "python")
    changes: dict[str, Any] = {name: _absolute(text) for name in named if (text := getattr(given, name))}
    for name in ("db", "store_db"):
        if text := getattr(given, name):
            changes[name] = locate_database(text, f"--{name.replace('_', '-')}").address
    return dataclasses.replace(given, envs=list(map(_absolute, given.envs)), **changes)


def _absolute(text: str) -> str:
    file = text.partition("#")[0].partition(":")[0]
    return os.path.join(os.getcwd(), text) if os.path.exists(file) else text
