"""Moving the wall clock ahead, and cutting short the waits between retries."""

from __future__ import annotations

import asyncio
import ctypes
import datetime
import gc
import time
from collections.abc import Callable
from typing import Any

# So that a key made of the hour, minute or second changes too.
_ODD_SECONDS = 3661
_LONGEST_SLEEP = 0.01


def move_ahead(days: int) -> None:
    ahead = days * 86400 + _ODD_SECONDS
    seconds, nanoseconds, strftime = time.time, time.time_ns, time.strftime

    def now() -> float:
        return seconds() + ahead

    def by_default_now(convert: Any) -> Any:
        return lambda moment=None: convert(now() if moment is None else moment)

    for name in ("localtime", "gmtime", "ctime"):
        setattr(time, name, by_default_now(getattr(time, name)))
    time.time, time.time_ns = now, lambda: nanoseconds() + ahead * 10**9
    time.strftime = lambda form, moment=None: strftime(form, moment or time.localtime())
    _give(datetime.date, "today", lambda kind: kind.fromtimestamp(now()))
    _give(datetime.datetime, "now", lambda kind, tz=None: kind.fromtimestamp(now(), tz))
    utc = datetime.timezone.utc
    _give(datetime.datetime, "utcnow", lambda kind: kind.fromtimestamp(now(), utc).replace(tzinfo=None))


def hurry(when: Callable[[], bool]) -> None:
    """A retry policy may wait for minutes after a failure that we planned."""
    sleep, sleep_async = time.sleep, asyncio.sleep

    def cut(seconds: float) -> float:
        return min(seconds, _LONGEST_SLEEP) if when() else seconds

    async def hurried(delay: float, result: Any = None) -> Any:
        return await sleep_async(cut(delay), result)

    time.sleep = lambda seconds: sleep(cut(float(seconds)))
    asyncio.sleep = hurried


def _give(kind: type, name: str, method: Any) -> None:
    """The class is written in C and refuses `setattr`. A subclass would be stored under another name."""
    gc.get_referents(vars(kind))[0][name] = classmethod(method)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))
