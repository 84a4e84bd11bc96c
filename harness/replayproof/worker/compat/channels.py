"""The names inside a checkpoint. Safe to import before LangGraph; `probes` checks them."""

import functools

START = "__start__"
ROOT = "__root__"
"""The one key of a state that is no mapping."""
STEP_TAG = "graph:step:"
"""Begins the tag of a node's run. A check that sees no node start cannot judge."""
BRANCH = "branch:to:"
JOIN = "join:"
TRIGGERS = ("branch:", "start:")
"""How the channel of an edge begins, in every format. It ends with the node's name."""
SENDS = "__pregel_tasks"
PUSH = "__pregel_push"
"""Begins the path of a task that a `Send` or a `@task` call made."""
PULL = "__pregel_pull"
"""Begins that of a task that an edge triggered."""
INTERRUPT = "__interrupt__"
RESUME = "__resume__"
ERROR = "__error__"
ERROR_SOURCE = "__error_source_node__"
RETURN = "__return__"
SCHEDULED = "__scheduled__"
NO_TASK = "00000000-0000-0000-0000-000000000000"
DELTA_COUNTERS = "counters_since_delta_snapshot"
"""In a checkpoint's metadata: the keys whose values are kept as deltas."""


def is_reserved(name: str) -> bool:
    """Of a node or a channel that LangGraph adds for itself."""
    return name.startswith("__")


@functools.lru_cache(maxsize=4096)
def is_state_key(channel: str) -> bool:
    return channel == ROOT or not channel.startswith(("__", BRANCH, JOIN))
