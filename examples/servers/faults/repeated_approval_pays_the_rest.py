"""An approval without an id that arrives twice also approves the next question. Takes a server's name."""

import sys

from plain_server import Server, expect, payments

server = Server(sys.argv[1] if sys.argv[1:] else "langgraph-dev")
thread = server.new_order()
server.approve(thread)
server.approve(thread)
expect("payments", [100], payments())
