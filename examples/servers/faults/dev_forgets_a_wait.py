"""langgraph dev: a thread that waits for an approval is gone after a SIGKILL."""

from plain_server import Server, expect, payments

server = Server("langgraph-dev")
thread = server.new_order()
server.kill()
status = Server("langgraph-dev").approve(thread)
expect("the approval's status, and payments", (200, [100]), (status, payments()))
