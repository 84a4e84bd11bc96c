"""The part of a workers' parent that supervises the confined ones, and ends what they leave running."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
from collections.abc import Collection
from typing import TYPE_CHECKING

from replayproof.wire.messages import unpack

if TYPE_CHECKING:
    from replayproof.confinement.supervisor import Supervisor

_LONGEST_GRANT = 2**18


class Keeper:
    """It does nothing, and imports nothing, until a worker hands itself over."""

    def __init__(self, control: socket.socket, workers: Collection[int]) -> None:
        """`workers` are the children that this process has started and not yet reaped."""
        self._control, self._workers = control, workers
        self._arrivals, self.handover = socket.socketpair(type=socket.SOCK_DGRAM)
        self._deaths, self._death_bell = socket.socketpair()
        self._supervisors: dict[int, Supervisor] = {}
        self._adopts = False
        self._poll = select.poll()
        for watched in (control, self._arrivals, self._deaths):
            self._poll.register(watched, select.POLLIN)

    def serve_until_asked(self) -> None:
        """Returns once the control socket has a request, or has ended."""
        while True:
            ready = dict(self._poll.poll())
            if self._arrivals.fileno() in ready:
                self._take_over()
            if self._deaths.fileno() in ready:
                self._deaths.recv(4096)
                self.end_strays()
            for listener in ready.keys() & self._supervisors.keys():
                if ready[listener] & select.POLLIN:
                    self._supervisors[listener].answer_one()
                else:
                    self._dismiss(listener)
            if self._control.fileno() in ready:
                return

    def end_strays(self) -> None:
        """A worker adopts its own orphans, so a child that was not started here has outlived its worker."""
        if self._adopts:
            from replayproof.confinement.process_tree import end_children

            end_children(but=self._workers)

    def close(self) -> None:
        self.end_strays()
        for listener in list(self._supervisors):
            self._dismiss(listener)

    def leave_behind(self) -> None:
        """In a new worker, which keeps only `handover`."""
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for supervisor in self._supervisors.values():
            supervisor.let_go()
        for own in (self._control, self._arrivals, self._deaths, self._death_bell):
            own.close()

    def _take_over(self) -> None:
        from replayproof.confinement import kernel
        from replayproof.confinement.supervisor import Supervisor

        if not self._adopts:
            self._adopts = True
            kernel.adopt_orphans()
            self._death_bell.setblocking(False)
            signal.set_wakeup_fd(self._death_bell.fileno(), warn_on_full_buffer=False)
            signal.signal(signal.SIGCHLD, lambda *_: None)
        line, listeners, _, _ = socket.recv_fds(self._arrivals, _LONGEST_GRANT, 1)
        message = unpack(line)
        for listener in listeners:
            with contextlib.ExitStack() as unwanted, contextlib.suppress(OSError):  # Its case may be gone.
                unwanted.callback(os.close, listener)  # With nobody listening, each stopped call fails.
                self._supervisors[listener] = Supervisor(message["grants"], message["worker"], listener)
                self._poll.register(listener, select.POLLIN)
                unwanted.pop_all()

    def _dismiss(self, listener: int) -> None:
        self._poll.unregister(listener)
        supervisor = self._supervisors.pop(listener)
        supervisor.let_go()
        supervisor.tidy_up()
