"""Runs cases (scenario x environment x store x parameters), each to a receipt.

locks = locks_for(envs, scenarios, stores, options)
cases = plan(scenarios, [lock.name for lock in locks], stores)
with Workbench(options, locks) as bench, Recorder(RunFolder.create(out), bench, cases) as recorder:
    recorder.record(bench.run(cases))
recorder.result
"""

from replayproof.runner.cases import Case, plan, stores_for
from replayproof.runner.evidence import Evidence
from replayproof.runner.locks import locks_for
from replayproof.runner.options import Options
from replayproof.runner.recorder import Recorder
from replayproof.runner.result import Run
from replayproof.runner.workbench import Workbench

__all__ = ["Case", "Evidence", "Options", "Recorder", "Run", "Workbench", "locks_for", "plan", "stores_for"]
