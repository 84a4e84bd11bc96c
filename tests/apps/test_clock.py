"""The clock of a process that takes an answer days later."""

import subprocess
import sys

PROGRAM = """
import datetime, logging, pickle, sys, time, types, uuid
from replayproof.worker.apps import clock

early = sys.modules["early"] = types.ModuleType("early")
exec("from time import time as now", vars(early))
then, steady = time.time(), time.monotonic()
clock.move_ahead(3)
clock.hurry(when=lambda: True)


class Holder:
    now, sleep = time.time, time.sleep


Holder().sleep(3600)
utc = datetime.timezone.utc
readings = {
    "held by a class": Holder().now(),
    "imported earlier": early.now(),
    "pickled": pickle.loads(pickle.dumps(time.time))(),
    "time_ns": time.time_ns() / 1e9,
    "clock_gettime": time.clock_gettime(time.CLOCK_REALTIME),
    "clock_gettime_ns": time.clock_gettime_ns(time.CLOCK_REALTIME) / 1e9,
    "localtime": time.mktime(time.localtime()),
    "ctime": time.mktime(time.strptime(time.ctime())),
    "asctime": time.mktime(time.strptime(time.asctime())),
    "strftime": float(time.strftime("%s")),
    "now": datetime.datetime.now(utc).timestamp(),
    "utcnow": datetime.datetime.utcnow().replace(tzinfo=utc).timestamp(),
    "today": datetime.datetime.today().timestamp(),
    "uuid1": (uuid.uuid1().time - 0x01B21DD213814000) / 1e7,
    "logging": logging.makeLogRecord({}).created,
}
print([name for name, seconds in readings.items() if (seconds - then) // 86400 != 3])
print(time.clock_gettime(time.CLOCK_MONOTONIC) - steady < 3600, time.gmtime(0).tm_year)
"""


def test_every_wall_clock_moves_and_none_becomes_a_method():
    done = subprocess.run([sys.executable, "-c", PROGRAM], stdout=subprocess.PIPE, text=True, check=True)
    assert done.stdout.splitlines() == ["[]", "True 1970"]
