"""Known hazards that stories of several topics meet. Users' stories may name them too."""

from replayproof.model.harms import Harm
from replayproof.model.verdicts import Hazard
from replayproof.story import harms

DOCS = "https://docs.langchain.com/oss/python/langgraph"
ISSUES = "https://github.com/langchain-ai/langgraph/issues"
CODE = "https://github.com/langchain-ai/langgraph/blob/main/libs"

NODE_RESTARTS = Hazard(
    harm=harms.REPEATED_ON_RESUME,
    cause="On resume the interrupted node runs again from its first line, so whatever stands before "
    "interrupt() happens again.",
    remedy="Move the effect to a node of its own, or give it an idempotency key.",
    source=f"{DOCS}/interrupts",
    documented=True,
)

METADATA_REPEATS_THE_WRITES = Hazard(
    harm=Harm(
        "exposed", "What nodes write is copied into the metadata, past the serializer and its encryption"
    ),
    cause="The release copies what each node wrote into the checkpoint's metadata, which is stored as JSON "
    "without going through the saver's serializer.",
    remedy="Upgrade: 0.6.11 does not do this.",
    source="https://github.com/langchain-ai/langgraph/blob/0.4.10/libs/langgraph/langgraph/pregel/loop.py",
    documented=False,
)

ROUTER_IS_NOT_RETRIED = Hazard(
    harm=Harm("lost", "After a routing function raises, the run ends without its next node"),
    cause="A node's output is saved even when its routing function raises. The node then counts as "
    "finished with nowhere to go, so the graph ends without an error and the routed node never runs.",
    remedy="Do whatever can fail in the node, and let the routing function only read the state.",
    source=f"{ISSUES}/8834",
    documented=False,
)

SUBGRAPH_FORGETS_FINISHED_WORK = Hazard(
    harm=harms.SUBGRAPH_REPEATS_WORK,
    cause="A resumed subgraph is treated as a replay, so it does not reuse what its tasks had finished in "
    "the step that waits.",
    remedy="Do the work in a node of its own, in a step before the question.",
    source=f"{ISSUES}/6792",
    documented=False,
)
ANSWER_BY_ID_IS_FORGOTTEN = Hazard(
    harm=harms.ANSWER_GOES_ASTRAY,
    cause="An answer given by id is not saved when its node asks again, so the next answer goes to the "
    "first question.",
    remedy="Ask one question in each step.",
    source=f"{CODE}/langgraph/langgraph/types.py",
    documented=False,
)
