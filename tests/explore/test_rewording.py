"""Words never go back into what a search saves."""

import pytest

from replayproof.commands.explore import explore
from support import write
from support.rewording import MARK, reword

DELETES_NOTHING = """
    import contextlib

    from langgraph.checkpoint.sqlite import SqliteSaver


    class Mine(SqliteSaver):
        def delete_thread(self, thread_id): ...


    @contextlib.contextmanager
    def saver(folder):
        with Mine.from_conn_string(f"{folder}/mine.sqlite") as opened:
            yield opened
"""


@pytest.mark.slow
def test_rewording_every_sentence_changes_no_digest_and_no_id(tmp_path, monkeypatch):
    stores = [f"{write(tmp_path, {'mine.py': DELETES_NOTHING})}/mine.py:saver"]
    before = explore("saver", cases=10, stores=stores, out=tmp_path / "before")
    reword(monkeypatch)
    after = explore("saver", cases=10, stores=stores, out=tmp_path / "after")
    ((old,), (new,)) = before.findings, after.findings
    assert (MARK in old.summary, MARK in new.summary) == (False, True)
    assert (new.id, after.manifest.digest) == (old.id, before.manifest.digest)
