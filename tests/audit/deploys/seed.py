"""`seed.py DB`: makes the threads of each deploy and a langgraph.json, and prints what is expected."""

import asyncio
import json
import sys
from pathlib import Path

import claims
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.store.sqlite.aio import AsyncSqliteStore
from langgraph.types import Command


async def seed(db):
    expected = {}
    async with AsyncSqliteSaver.from_conn_string(db) as saver, AsyncSqliteStore.from_conn_string(db) as store:
        await store.setup()
        for name, deploy in claims.DEPLOYS.items():
            graph = getattr(claims, name)()
            graph = graph.compile() if hasattr(graph, "compile") else graph
            graph = graph.copy(update={"checkpointer": saver, "store": store})
            for account, found in deploy.found.items():
                config = {"configurable": {"thread_id": f"{name}/{account}", "graph_id": name, "user": "bo"}}
                for given in ({"account": account}, *(Command(resume=each) for each in deploy.answers)):
                    await graph.ainvoke(given, config, durability=deploy.durability)
                expected[f"{name}/{account}"] = found
    return expected


graphs = {name: f"./claims.py:{name}" for name in claims.DEPLOYS}
Path("langgraph.json").write_text(json.dumps({"dependencies": ["."], "graphs": graphs}))
print(json.dumps(asyncio.run(seed(sys.argv[1]))))
