"""Writes docs/catalogue.md from the built-in scenarios: python docs/write_catalogue.py"""

import itertools
from pathlib import Path

from replayproof.catalogue import built_in
from replayproof.story import Scenario

PAGE = Path(__file__).with_name("catalogue.md")
INTRODUCTION = """\
<!-- Written by docs/write_catalogue.py. Edit the scenarios, not this page. -->
# The catalogue

There are {total} scenarios, and `replayproof run` runs {default} of them. Those marked *optional* run only
when selected. A name says what is tested, not how it ends: [many meet a known hazard](releases.md).
`list` describes each, with its tags and [needs](writing-a-scenario.md#capabilities):

```sh
replayproof list race --json
```
"""


def page() -> str:
    scenarios = sorted(built_in(), key=lambda scenario: (scenario.topic != "core", scenario.topic))
    topics = {topic: list(group) for topic, group in itertools.groupby(scenarios, lambda each: each.topic)}
    default = sum(not scenario.optional for scenario in scenarios)
    contents = ", ".join(f"[{topic}](#{topic})" for topic in topics)
    lines = [INTRODUCTION.format(total=len(scenarios), default=default), f"Topics: {contents}."]
    for topic, group in topics.items():
        lines += ["", f"## {topic}", "", *map(entry, group)]
    return "\n".join(lines) + "\n"


def entry(scenario: Scenario) -> str:
    assert scenario.file
    link = f"- [`{scenario.name}`](../scenarios/{scenario.topic}/{scenario.file.name})"
    return f"{link} *optional*" if scenario.optional else link


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
