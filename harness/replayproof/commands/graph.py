"""`graph`: loads a graph in its pinned environment and draws what it compiles to."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from replayproof.apps import loading
from replayproof.apps.launch import running
from replayproof.apps.options import AppOptions, Permit
from replayproof.apps.project import locate
from replayproof.apps.settings import load_settings
from replayproof.errors import InputError
from replayproof.model.receipt import GraphShape
from replayproof.report.drawing import write_drawing
from replayproof.runner import Options, Workbench
from replayproof.wire.sessions import Draw


def draw(
    graph: str,
    out: str | Path,
    *,
    env: str | None = None,
    permit: Sequence[Permit] = (),
    options: Options | None = None,
) -> list[Path]:
    """Write NAME.svg, NAME.mmd and NAME.json in `out`. The graph is imported, and no node runs."""
    if Path(out).exists() and not Path(out).is_dir():
        raise InputError(f"{out} is a file. Give -o a folder.")
    project = locate(graph)
    with running(project, load_settings(project, AppOptions(permit=list(permit)))) as app:
        options = loading.run_options(app, options or Options())
        (lock,) = loading.app_locks(app, [env] if env else [], options)
        with Workbench(options, [lock]) as bench, bench.lab(app.subject, lock.name) as lab:
            app, _ = loading.load(app, lab)
            shape = app.process(lab, "drawing").request(Draw())
    name = project.name.replace("#", ":").rpartition(":")[2].replace("/", "-")
    return write_drawing(msgspec.convert(shape, GraphShape), Path(out), name)
