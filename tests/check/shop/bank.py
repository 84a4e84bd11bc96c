"""The effects of the apps beside it."""

import os
import socket


def pay(order, cents=100, key=None):
    return "paid"


async def pay_later(order):
    return "paid"


def notify(order):
    pass


def dial():
    socket.create_connection(("127.0.0.1", int(os.environ["BANK_PORT"])), timeout=10).close()


class Mailer:
    def __init__(self):
        self.sent = 0

    def send(self, to):
        self.sent += 1


def quote():
    raise ConnectionError
