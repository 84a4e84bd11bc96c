"""Moving the wall clock ahead, and cutting short the waits between retries.

time-machine cannot do this for us: it is compiled for one Python, and nothing is installed beside the app.
"""

from __future__ import annotations

import asyncio
import ctypes
import datetime
import functools
import gc
import sys
import time
import types
import uuid
from collections.abc import Callable
from typing import Any

# So that a key made of the hour, minute or second changes too.
_ODD_SECONDS = 3661
_LONGEST_SLEEP = 0.01
_WALL_CLOCKS = (time.CLOCK_REALTIME, 5, 11)  # With Linux's coarse one, and its TAI.


class _Builtin:
    """Takes the place of a function of `time`. Like that, it does not become a method of a class."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self._name, self._function = name, functools.partial(function, getattr(time, name))
        functools.update_wrapper(self, getattr(time, name))

    def __call__(self, *arguments: Any) -> Any:
        return self._function(*arguments)

    def __reduce__(self) -> str:
        return self._name


def move_ahead(days: int) -> None:
    ahead, before = days * 86400 + _ODD_SECONDS, dict(vars(time))
    _replace(
        time=lambda real: real() + ahead,
        time_ns=lambda real: real() + ahead * 10**9,
        clock_gettime=lambda real, clock: real(clock) + (ahead if clock in _WALL_CLOCKS else 0),
        clock_gettime_ns=lambda real, clock: real(clock) + (ahead * 10**9 if clock in _WALL_CLOCKS else 0),
        strftime=lambda real, form, moment=None: real(form, moment or time.localtime()),
        asctime=lambda real, moment=None: real(moment or time.localtime()),
        **dict.fromkeys(
            ("localtime", "gmtime", "ctime"),
            lambda real, moment=None: real(time.time() if moment is None else moment),
        ),
    )
    # The fork server has imported libraries already, and some have taken a clock by its name.
    moved = {id(real): vars(time)[name] for name, real in before.items() if real is not vars(time)[name]}
    for names in [vars(module) for module in sys.modules.values() if type(module) is types.ModuleType]:
        names.update({name: moved[id(value)] for name, value in names.items() if id(value) in moved})
    utc = datetime.timezone.utc
    _give(datetime.date, "today", lambda kind: kind.fromtimestamp(time.time()))
    _give(datetime.datetime, "now", lambda kind, tz=None: kind.fromtimestamp(time.time(), tz))
    _give(datetime.datetime, "utcnow", lambda kind: kind.now(utc).replace(tzinfo=None))
    vars(uuid)["_generate_time_safe"] = None  # Then `uuid1` asks `time`, and not the C library.


def hurry(when: Callable[[], bool]) -> None:
    """A retry policy may wait for minutes after a failure that we planned."""
    sleep_async = asyncio.sleep

    def cut(seconds: float) -> float:
        return min(seconds, _LONGEST_SLEEP) if when() else seconds

    @functools.wraps(sleep_async)
    async def hurried(delay: float, result: Any = None) -> Any:
        return await sleep_async(cut(delay), result)

    _replace(sleep=lambda real, seconds: real(cut(seconds)))
    asyncio.sleep = hurried


def _replace(**functions: Callable[..., Any]) -> None:
    """Each is called with the function of `time` that it replaces, and then with that one's arguments."""
    vars(time).update({name: _Builtin(name, function) for name, function in functions.items()})


def _give(kind: type, name: str, method: Any) -> None:
    """The class is written in C and refuses `setattr`. A subclass would be stored under another name."""
    gc.get_referents(vars(kind))[0][name] = classmethod(method)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))
