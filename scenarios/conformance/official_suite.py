"""LangGraph's conformance suite, so that a saver's author gets it in the same report."""

from replayproof.story import Lab, scenario

REQUIRED = ["put", "put_writes", "get_tuple", "list", "delete_thread"]
OPTIONAL = ["delete_for_runs", "copy_thread", "prune"]


@scenario(
    "suite_graph.py:graph",
    optional=True,
    packages=["langgraph-checkpoint-conformance==0.0.2"],
    parameters={"part": REQUIRED + OPTIONAL},
)
def saver_passes_the_official_suite(lab: Lab, part: str) -> None:
    """One check for each test of langgraph-checkpoint-conformance. The suite never reopens a store."""
    outcome = lab.process("suite").call("run_suite", part, order="free")
    if outcome.value == {} and part in OPTIONAL:
        lab.require(f"saver:{part}")
    lab.check(f"{part} is implemented", bool(outcome.value), True)
    for test, result in (outcome.value or {}).items():
        lab.check(f"{test} passes", result, True)
