"""langgraph-checkpoint-mongodb, with a database of its own for each case.

export MONGODB_URI=mongodb://127.0.0.1:27017
replayproof run --store examples/savers/mongodb.py:saver \\
    --with langgraph-checkpoint-mongodb --pass-variable MONGODB_URI

The databases, named replayproof_*, are left behind: use a server that you will throw away.
"""

import contextlib
import hashlib
import os
from collections.abc import Iterator

from langgraph.checkpoint.mongodb import MongoDBSaver


@contextlib.contextmanager
def saver(folder: str) -> Iterator[MongoDBSaver]:
    # Every process of a case gets the same folder, and no other case does.
    database = f"replayproof_{hashlib.sha256(folder.encode()).hexdigest()[:16]}"
    with MongoDBSaver.from_conn_string(os.environ["MONGODB_URI"], database) as opened:
        yield opened


saver.server = lambda opened: f"MongoDB {opened.client.server_info()['version']}"
