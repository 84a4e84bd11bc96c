"""What is run on each saver. A part leaves a saved run in its folder, or the plain script's output."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import click
from published import FACTORIES, Saver

from replayproof import api
from replayproof.environments import choose_interpreter, fresh_environment, resolve_lock

SELECTORS = {
    "catalogue": [],
    "inside": ["run_recovers_from_a_kill_inside_every_save"],
    "cuts": ["run_recovers_from_a_cut_connection"],
    "edges": ["run_recovers_from_a_kill_at_every_point"],
}
SWEEPS = ["inside", "cuts", "edges"]
PARTS = ["confirm", "explore", *SELECTORS]
SEED, CASES = 0, 100
CONFIRMED = "confirmed.json"


def is_finished(out: Path) -> bool:
    if not (out / "manifest.json").exists():
        return (out / CONFIRMED).exists()
    manifest = api.open_run(out).manifest
    return not manifest.partial and not manifest.counts["error"]


def perform(part: str, saver: Saver, out: Path, options: api.Options) -> None:
    store = f"{saver.factory}:saver"
    if part == "confirm":
        return _confirm(store, out, options)
    if part == "explore":
        shutil.rmtree(out, ignore_errors=True)
        run: api.Run = api.explore("saver", seed=SEED, cases=CASES, stores=[store], out=out, options=options)
    else:
        resume = (out / "manifest.json").exists()
        run = api.run(*SELECTORS[part], stores=[store], out=out, resume=resume, options=options)
    if run.manifest.partial:
        raise click.Abort
    return None


def _confirm(store: str, out: Path, options: api.Options) -> None:
    lock = resolve_lock(None, extras=options.extras)
    with (
        tempfile.TemporaryDirectory() as scratch,
        fresh_environment(lock, choose_interpreter(lock), Path(scratch)) as environment,
    ):
        command = [environment.python, "-B", FACTORIES / "confirm_faults.py", store]
        done = subprocess.run(command, env=options.variables, capture_output=True, text=True, timeout=600)
    if done.returncode:
        raise click.ClickException(f"confirm_faults.py failed:\n{done.stderr}")
    out.mkdir(parents=True, exist_ok=True)
    (out / CONFIRMED).write_text(done.stdout)
