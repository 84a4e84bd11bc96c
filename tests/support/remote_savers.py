"""Savers that talk to `support.sql_server` over a socket, in a protocol that the harness has never heard of.

A copy of this file runs in the environment under test, with `PORT` put in front.
"""

import asyncio
import contextlib
import pickle
import socket
import threading

from langgraph.checkpoint.base import BaseCheckpointSaver
from plain_saver import PlainSaver

ADDRESS = ("127.0.0.1", globals()["PORT"])


class Remote(PlainSaver):
    """Sound. It sends each request in two pieces, as an HTTP client does."""

    def __init__(self, folder):
        BaseCheckpointSaver.__init__(self)
        self.folder, self.lock = folder, threading.Lock()
        self.connection = socket.create_connection(ADDRESS)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    def message(self, statement, rows):
        return pickle.dumps((self.folder, statement, rows)).hex().encode()

    def ask(self, statement, rows):
        with self.lock, self.connection.makefile("rb") as replies:
            self.connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.connection.sendall(self.message(statement, rows))
            self.connection.sendall(b"\n")
            return pickle.loads(bytes.fromhex(replies.readline().decode()))

    def read(self, query, *values):
        return self.ask(query, [values])

    def write(self, statement, rows):
        self.ask(statement, rows)


class Reconnects(Remote):
    """Sound too: each of its requests can be repeated."""

    def ask(self, statement, rows):
        try:
            return super().ask(statement, rows)
        except OSError:
            self.connection = socket.create_connection(ADDRESS)
            return super().ask(statement, rows)


class ConfirmsWrites(Reconnects):
    """Sound, although each save takes two requests."""

    def write(self, statement, rows):
        super().write(statement, rows)
        self.read("SELECT changes()")


class HidesErrors(Remote):
    def ask(self, statement, rows):
        try:
            return super().ask(statement, rows)
        except OSError:
            self.connection = socket.create_connection(ADDRESS)
            return []


class SendsEachWrite(Remote):
    def write(self, statement, rows):
        for row in rows:
            self.ask(statement, [row])


class OnTheLoop(Remote):
    """Sound. Its saves go through asyncio's streams, whose reads run outside the caller's context."""

    def write(self, statement, rows):
        self.unsent = [self.message(statement, rows)]

    async def flush(self):
        messages = self.unsent
        async with self.turn:
            for message in messages:
                self.writer.write(message + b"\n")
                await self.writer.drain()
                await self.reader.readuntil(b"\n")

    async def aput(self, *arguments):
        config = self.put(*arguments)
        await self.flush()
        return config

    async def aput_writes(self, config, writes, task_id, task_path=""):
        self.put_writes(config, writes, task_id)
        await self.flush()


class SendsEachWriteOnTheLoop(OnTheLoop):
    def write(self, statement, rows):
        self.unsent = [self.message(statement, [row]) for row in rows]


def opened(kind):
    @contextlib.asynccontextmanager
    async def factory(folder):
        with kind(folder) as saver:
            saver.reader, saver.writer = await asyncio.open_connection(*ADDRESS)
            saver.turn = asyncio.Lock()
            yield saver
            saver.writer.close()

    return factory


async_sound, async_torn = opened(OnTheLoop), opened(SendsEachWriteOnTheLoop)
