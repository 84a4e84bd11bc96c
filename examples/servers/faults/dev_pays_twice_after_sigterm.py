"""langgraph dev: a SIGTERM does not wait for a running node, and the next process runs it again."""

from plain_server import Server, expect, payments

server = Server("langgraph-dev", TROUBLE="SIGTERM")
thread = server.new_order()
server.approve(thread)
server.process.wait()
Server("langgraph-dev").status(thread)
expect("payments", [100], payments())
