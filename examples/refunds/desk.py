"""Stands for the app's server: `desk.py start ORDER` opens a thread, and `desk.py approve ORDER` says yes."""

import sys

from app import graph
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command

action, order = sys.argv[1:]
request = {"start": {"order": int(order)}, "approve": Command(resume=True)}[action]
with SqliteSaver.from_conn_string("checkpoints.sqlite") as saver:
    result = graph.compile(saver).invoke(request, {"configurable": {"thread_id": f"order-{order}"}})
print(result["__interrupt__"][0].value if "__interrupt__" in result else "Done.")
