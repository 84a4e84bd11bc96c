"""Plays one story to its end, whatever it does, and leaves the outcome in the journal."""

import contextlib
import threading
import time
import traceback
from collections.abc import Mapping
from typing import Any

from replayproof.errors import ReplayproofError
from replayproof.model.verdicts import Judgement
from replayproof.processes import ProcessFailure
from replayproof.runner.machine_trouble import MachineTrouble, said_by
from replayproof.story import Lab, Scenario
from replayproof.story.journal import Journal, NotApplicable, StoryError, without_generated_ids
from replayproof.story.setting import Setting
from replayproof.wire.values import encode

FINISHED = "the story runs to its end"


def play(scenario: Scenario, setting: Setting, parameters: Mapping[str, Any], journal: Journal) -> None:
    needs = scenario.needs | ({"interrupt"} if scenario.graph and scenario.has_steps else set())
    try:
        missing = [need for need in sorted(needs) if need not in setting.capabilities]
    except StoryError as error:
        failed(journal, f"needs: {error}")
        return
    if missing:
        _not_applicable(journal, missing)
        return
    lab = Lab(setting, journal)
    ended: list[BaseException | None] = []

    def tell() -> None:
        try:
            scenario.story(lab, **parameters)
            lab.close()
            ended.append(None)
        except BaseException as error:  # A story's sys.exit() costs its own case only.
            ended.append(error)

    # On a thread of its own, so that a story stuck in a loop can be left behind.
    teller = threading.Thread(target=tell, daemon=True, name=scenario.name)
    teller.start()
    while teller.is_alive():
        teller.join(min(setting.timeout, 1.0))
        idle_since = journal.idle_since
        if not ended and idle_since is not None and time.monotonic() - idle_since > setting.timeout:
            ended.append(StoryError("the story timed out between two steps; --timeout gives it longer"))
            break
    with contextlib.suppress(ReplayproofError):
        lab.abandon()
    _conclude(journal, ended[0])


def failed(journal: Journal, summary: str, detail: str = "") -> None:
    journal.add(Judgement(FINISHED, encode(without_generated_ids(summary)), True, "error"))
    journal.traces.append(f"{summary}\n{detail}".strip())


def _conclude(journal: Journal, error: BaseException | None) -> None:
    if isinstance(error, NotApplicable):
        _not_applicable(journal, [str(error)])
    elif isinstance(error, ReplayproofError):
        if isinstance(error, MachineTrouble):
            journal.machine_trouble = str(error)
        elif isinstance(error, ProcessFailure):
            journal.raised.add(said_by(error))
        failed(journal, str(error), getattr(error, "detail", ""))
    elif error is not None:
        summary = str(error) if isinstance(error, StoryError) else f"{type(error).__name__}: {error}"
        failed(journal, summary, "".join(traceback.format_exception(error)))
    elif journal.failure:
        failed(journal, journal.failure)
    elif not journal.checks_made:
        failed(journal, "the story made no check, so it shows nothing; add a lab.check(...)")


def _not_applicable(journal: Journal, missing: list[str]) -> None:
    journal.add(Judgement("capabilities that are missing", missing, [], "not-applicable"))
