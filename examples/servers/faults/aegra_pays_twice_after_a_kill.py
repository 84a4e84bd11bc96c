"""Aegra with Redis: crash recovery runs a node again whose payment had been made."""

from plain_server import Server, expect, payments

server = Server("aegra-redis", TROUBLE="SIGKILL")
thread = server.new_order()
server.approve(thread)
Server("aegra-redis").status(thread)
expect("payments", [100], payments())
