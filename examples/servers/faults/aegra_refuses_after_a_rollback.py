"""Aegra: an approval is lost to a renamed node, and is refused even after the deploy is rolled back."""

from plain_server import Server, expect, payments

server = Server("aegra")
thread = server.new_order()
server.stop()
server = Server("aegra", FIRST_NODE="review")
print("with the node renamed:", server.approve(thread), payments())
server.stop()
status = Server("aegra").approve(thread)
expect("after the rollback", (200, [100]), (status, payments()))
