"""langgraph-checkpoint-lmdb, in the case's folder. LMDB's default size of 10 MB is too small here."""

import contextlib
import os
from collections.abc import Iterator

import lmdb
from langgraph_checkpoint_lmdb import LMDBSaver


@contextlib.contextmanager
def saver(folder: str) -> Iterator[LMDBSaver]:
    with lmdb.open(os.path.join(folder, "checkpoints"), map_size=256 * 2**20, max_dbs=2) as environment:
        yield LMDBSaver(environment)


saver.server = lambda opened: f"LMDB {'.'.join(map(str, lmdb.version()))}"
