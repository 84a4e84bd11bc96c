"""Aegra without Redis: a SIGTERM cancels the run, and nothing continues its thread."""

from plain_server import Server, expect

server = Server("aegra", TROUBLE="SIGTERM")
thread = server.new_order()
server.approve(thread)
server.process.wait()
server = Server("aegra")
expect("the thread, and an answer", ("interrupted", 200), (server.status(thread), server.approve(thread)))
