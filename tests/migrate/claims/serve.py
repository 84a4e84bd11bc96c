"""`serve.py DB REQUESTS`, in a version's folder. A request is a thread and its answer, or null to start it.

It prints the bank's calls, and the id of each thread's open question.
"""

import json
import logging
import sys

from langgraph.types import Command

sys.path.insert(0, ".")
import app
import bank

logging.disable()
if sys.argv[1].startswith("postgresql://"):
    from langgraph.checkpoint.postgres import PostgresSaver as Saver
else:
    from langgraph.checkpoint.sqlite import SqliteSaver as Saver

with Saver.from_conn_string(sys.argv[1]) as saver:
    saver.setup()
    graph, asked = app.graph.compile(checkpointer=saver), {}
    for thread, answer in json.loads(sys.argv[2]):
        request = {"name": f"Confidential {thread}"} if answer is None else Command(resume=answer)
        result = graph.invoke(request, {"configurable": {"thread_id": thread}})
        asked[thread] = next((question.id for question in result.get("__interrupt__", ())), None)
print(json.dumps({"calls": bank.CALLS, "asked": asked}))
