"""What a kill may cost, worked out from the saver calls that had returned before it.

Work that a returned call recorded must never happen again. That is what tells a durability mode's
known cost from a saver that loses data.
"""

from collections.abc import Sequence

# The nodes of each superstep, from step 1. `sub/first` is a node of the subgraph `sub`.
STEPS: dict[str, list[list[str]]] = {
    "chain": [[f"step{number}"] for number in range(1, 11)],
    "fan_out": [["split"], ["left", "middle", "right"], ["join"]],
    "approval": [["prepare"], ["review"], ["pay"], ["notify"]],
    "subgraph": [["open"], ["sub"], ["close"]],
    "payout": [["review"], ["reserve", "verify"], ["pay"]],
    "sub": [["sub/first"], ["sub/second"]],
}


def call_of(point: str) -> str:
    """`inside:put:3@reply1` or `before:put:3` as `put:3`."""
    return point.partition(":")[2].partition("@")[0]


def has_a_checkpoint(passed: Sequence[str]) -> bool:
    return bool(saved_steps(passed, ""))


def is_recorded(graph: str, node: str, passed: Sequence[str]) -> bool:
    """By its own writes, by a checkpoint of its step or a later one, or with the subgraph that holds it."""
    parent = node.rpartition("/")[0]
    if parent and is_recorded(graph, parent, passed):
        return True
    step = next(number for number, nodes in enumerate(STEPS[parent or graph], 1) if node in nodes)
    return f"after:put_writes:{node}" in passed or any(each >= step for each in saved_steps(passed, parent))


def may_repeat(graph: str, durability: str, fired: Sequence[str], passed: Sequence[str]) -> list[str]:
    """Of the nodes whose effects have `fired`. "sync" promises that only the step under way can."""
    unrecorded = [node for node in fired if not is_recorded(graph, node, passed)]
    if durability == "sync" and fired:
        under_way = next(nodes for nodes in STEPS[graph] + STEPS["sub"] if fired[-1] in nodes)
        unrecorded = [node for node in unrecorded if node in under_way]
    return sorted(unrecorded)


def saved_steps(passed: Sequence[str], namespace: str) -> list[int]:
    saves = (point.removeprefix("after:put:") for point in passed if point.startswith("after:put:"))
    places = (save.partition("#")[0].rpartition("/") for save in saves)
    return [int(step) for within, _, step in places if within == namespace]
