"""Aegra with Redis: crash recovery gives the first approval to a second question, which nobody saw."""

from plain_server import Server, expect, payments

server = Server("aegra-redis", TROUBLE="SIGKILL before question 2")
thread = server.new_order()
server.approve(thread)
Server("aegra-redis").status(thread)
expect("payments after one approval", [100], payments())
