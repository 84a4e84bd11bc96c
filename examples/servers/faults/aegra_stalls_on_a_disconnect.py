"""Aegra: a reviewer who closes the tab cancels the approved run, and the thread takes no more answers."""

from plain_server import Server, expect

server = Server("aegra", TROUBLE="slow payment")
thread = server.new_order()
with server.stream(thread, command={"resume": True}) as events:
    next(line for line in events if b"ask_deposit" in line)
expect("the thread, and an answer", ("interrupted", 200), (server.status(thread), server.approve(thread)))
