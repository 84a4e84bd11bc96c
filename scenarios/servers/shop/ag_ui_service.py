"""The endpoint of ag-ui-langgraph, with its defaults, on SQLite."""

import contextlib
from collections.abc import AsyncIterator

from ag_ui_langgraph import LangGraphAgent, add_langgraph_fastapi_endpoint
from fastapi import FastAPI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from order_graph import builder


@contextlib.asynccontextmanager
async def lifespan(app: FastAPI) -> AsyncIterator[None]:
    async with AsyncSqliteSaver.from_conn_string("threads.sqlite") as saver:
        agent = LangGraphAgent(name="orders", graph=builder.compile(checkpointer=saver))
        add_langgraph_fastapi_endpoint(app, agent, "/agent")
        yield


app = FastAPI(lifespan=lifespan)
