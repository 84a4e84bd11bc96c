"""Each edit as a graph of this module, before or after the edit by `version.NEW`."""

import functools
import importlib
import json
from pathlib import Path

import kit
from version import NEW


@functools.cache
def __getattr__(name):
    # One module is enough, and an audit imports this one several times for each edit.
    if not (module := json.loads(Path(__file__).with_name("modules.json").read_text()).get(name)):
        raise AttributeError(name)
    importlib.import_module(module)
    kit.EVENTS.append("resumed")
    return kit.build(kit.EDITS[name], NEW)
