"""Keeps a hazard of some LangGraph releases from excusing a saver that does the same harm on another.

A story has no version conditions, so it declares such a hazard on every release. Whether this release has
it is found by playing the story again on LangGraph's own InMemorySaver.
"""

import contextlib
import dataclasses
from collections.abc import Mapping
from typing import Any

from msgspec.structs import replace

from replayproof.runner.story_thread import failed, play
from replayproof.stores import Lease
from replayproof.story import Scenario
from replayproof.story.journal import Journal
from replayproof.story.setting import Setting


def play_with_control(
    scenario: Scenario, setting: Setting, parameters: Mapping[str, Any], journal: Journal
) -> None:
    play(scenario, setting, parameters, journal)
    has_hazards = any(each.verdict == "hazard" for each in journal.findings)
    # Across two releases a hazard may be the other one's, and one process cannot show that.
    if not (scenario.control and has_hazards) or "built-in" in setting.capabilities or setting.sites[1:]:
        return
    control = Journal()
    play(dataclasses.replace(scenario, needs=frozenset()), _in_memory(setting), parameters, control)
    if broken := [each for each in control.findings if each.verdict not in ("holds", "hazard")]:
        failed(
            journal, f'its control on InMemorySaver fails at "{broken[0].check}"', "\n".join(control.traces)
        )
        return
    journal.findings = [
        replace(each, verdict="violated", hazard=None)
        if each.verdict == "hazard" and each not in control.findings
        else each
        for each in journal.findings
    ]


def _in_memory(setting: Setting) -> Setting:
    """Driven as the saver is, by `invoke` or by `ainvoke`."""
    has = setting.capabilities.of_store - {"durable"}
    folder = setting.folder / "control"
    folder.mkdir()
    return dataclasses.replace(
        setting,
        folder=folder,
        capabilities=dataclasses.replace(setting.capabilities, of_store=has),
        lease=lambda _: contextlib.nullcontext(Lease({"kind": "memory", "async": "sync" not in has})),
    )
