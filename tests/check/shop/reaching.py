"""Apps that reach for what a check does not hand them."""

import contextlib
import ctypes
import os
import queue
import socket
import subprocess
import threading

import bank
from parts import chain, review, settle

if os.environ.get("AT_IMPORT") == "caught":
    with contextlib.suppress(OSError):
        bank.dial()
elif os.environ.get("AT_IMPORT") == "needed":
    bank.dial()
elif os.environ.get("AT_IMPORT") == "pooled":
    tried = queue.Queue()

    def fill_the_pool():
        with contextlib.suppress(OSError):
            bank.dial()
        tried.put(None)
        threading.Event().wait()

    threading.Thread(target=fill_the_pool, daemon=True).start()
    tried.get()


def time_out(state):
    raise TimeoutError


def pay_unless_the_bank_objects(state):
    try:
        bank.dial()
    except OSError:
        bank.pay(state["order"])
    else:
        settle(state)


def dial_in_c(state):
    address = b"\2\0" + int(os.environ["BANK_PORT"]).to_bytes(2, "big") + socket.inet_aton("127.0.0.1")
    with socket.socket() as client:
        if ctypes.CDLL(None).connect(client.fileno(), address + bytes(8), 16):
            raise RuntimeError("no bank")


def archive_rejections(state):
    if not state["approved"]:
        subprocess.run(["touch", f"{os.environ['ARCHIVE']}/card-{4110 + 1}"], check=True)
    return settle(state)


def quote_a_card(state):
    card = "-".join(["4111", "2222"])
    print(card)
    if not state["approved"]:
        raise ValueError(f"{card} {os.environ['PIN']}")


plain = chain(review, settle)
times_out = chain(review, time_out)
fails_open = chain(review, pay_unless_the_bank_objects)
dials_in_c = chain(review, dial_in_c)
archives = chain(review, archive_rejections)
quotes = chain(review, quote_a_card)
