"""A class name means one thing in the whole package."""

import collections
import re

from support import ROOT


def test_no_class_name_is_defined_twice():
    files = collections.defaultdict(list)
    for file in (ROOT / "harness/replayproof").rglob("*.py"):
        for name in re.findall(r"(?m)^ *class (\w+)[(:]", file.read_text()):
            files[name].append(str(file.relative_to(ROOT)))
    assert "Fault" in files
    assert {name: places for name, places in files.items() if places[1:]} == {}
