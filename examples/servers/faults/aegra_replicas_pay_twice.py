"""Aegra: two replicas on one database both carry out an approval. It is a race, so it is tried ten times."""

from concurrent.futures import ThreadPoolExecutor

from plain_server import Server, expect, payments

replicas = [Server("aegra"), Server("aegra")]
for number in range(10):
    thread = replicas[0].new_order(number)
    with ThreadPoolExecutor() as pool:
        list(pool.map(Server.approve, replicas, [thread, thread]))
expect("orders whose deposit was paid twice", 0, sum(payments(number).count(100) > 1 for number in range(10)))
