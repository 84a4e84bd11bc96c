"""The crash sweep: process death at call boundaries, in two orders. It does not simulate power loss."""

from recovery import Sweep

from replayproof.story import Lab, headlines, scenario


@scenario(
    "sweep_graph.py:chain",
    needs={"durable"},
    tags={"sweep"},
    optional=True,
    parameters={
        "graph": ["chain", "fan_out", "approval", "subgraph"],
        "durability": ["sync", "async", "exit"],
        "order": ["eager", "lag"],
    },
    headline=headlines.CONTINUES,
)
def run_recovers_from_a_kill_at_every_point(lab: Lab, graph: str, durability: str, order: str) -> None:
    """SIGKILL before and after each effect and saver call of a clean run, then recover in a new process.

    Recovery is invoke(None); on EmptyInputError the input again; if asked again, the answer again.
    """
    sweep = Sweep(lab, graph, durability=durability, order=order)
    for request, clean in sweep.clean_run().items():
        # Nothing happens between entering a node and the point before its effect.
        for point in (each for each in clean.points if not each.startswith("node:")):
            sweep.recover(request + point, sweep.cut_short(request + point, hold_at=point))
