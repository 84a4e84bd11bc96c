"""An approval without an id pays an order that arrived after its question. Takes a server's name."""

import sys

from plain_server import Server, expect, payments

server = Server(sys.argv[1] if sys.argv[1:] else "langgraph-dev")
thread = server.new_order(1)
server.stream(thread, input={"number": 2}).read()
server.approve(thread)
expect("payments for order 2, which nobody saw", [], payments(2))
