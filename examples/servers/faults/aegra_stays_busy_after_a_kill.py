"""Aegra without Redis: after a kill a thread stays busy, even once another run has reached its question."""

from plain_server import Server, expect

server = Server("aegra", TROUBLE="SIGKILL")
thread = server.new_order()
server.approve(thread)
server = Server("aegra")
server.stream(thread, checkpoint={"checkpoint_ns": ""}).read()
expect("the thread, and an answer", ("interrupted", 200), (server.status(thread, 2), server.approve(thread)))
