import errno
import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from receipts.made_up import ERROR, HOLDS, case, save, three_cases
from replayproof.errors import HarnessError, InputError
from replayproof.model.digests import sha256
from replayproof.receipts import RunFolder, read_receipt, run_folder


def test_what_is_written_is_read_back(tmp_path):
    receipts = three_cases()
    assert list(save(tmp_path / "a run, é", receipts).receipts()) == receipts


def test_a_receipt_is_readable_json_with_the_listed_hash(tmp_path):
    entry = RunFolder.create(tmp_path).add_receipt(case("café", HOLDS))
    content = (tmp_path / entry.file).read_bytes()
    assert '\n    "scenario": "café",\n' in content.decode()
    assert entry.sha256 == sha256(content)


def test_half_a_surrogate_pair_in_an_error_does_not_lose_the_receipt(tmp_path):
    entry = RunFolder.create(tmp_path).add_receipt(case("broken", ERROR, error="bad \udcff name"))
    assert read_receipt((tmp_path / entry.file).read_bytes(), "it").run.error == "bad ? name"


@pytest.mark.parametrize(
    ("out", "cause"), [(".", "not empty"), ("file", "is a file"), ("file/x", "cannot write")]
)
def test_an_unusable_folder_is_refused_and_left_alone(tmp_path, out, cause):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match=cause):
        RunFolder.create(tmp_path / out)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("file", "mine")]


def test_runs_that_start_together_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(8) as pool:
        paths = {folder.path for folder in pool.map(RunFolder.create, [None] * 16)}
    assert len(paths) == 16
    assert {path.parent.name for path in paths} == {"reports"}


def test_of_two_runs_that_both_found_a_folder_empty_one_is_refused(tmp_path, monkeypatch):
    both_looked, look = threading.Barrier(2), run_folder.empty_folder
    monkeypatch.setattr(run_folder, "empty_folder", lambda *given: (look(*given), both_looked.wait())[0])
    with ThreadPoolExecutor(2) as pool:
        attempts = [pool.submit(RunFolder.create, tmp_path) for _ in range(2)]
    assert {type(attempt.exception()) for attempt in attempts} == {InputError, type(None)}


def test_a_file_can_be_added_twice_but_never_replaced(tmp_path):
    folder = RunFolder.create(tmp_path)
    folder.add_file("locks/a.lock", b"one")
    folder.add_file("locks/a.lock", b"one")
    with pytest.raises(HarnessError, match="two different files"):
        folder.add_file("locks/a.lock", b"two")
    assert folder.files == {"locks/a.lock": sha256((tmp_path / "locks/a.lock").read_bytes())}


def test_nothing_is_written_outside_the_run_or_too_large_to_read_back(tmp_path, monkeypatch):
    monkeypatch.setattr(run_folder, "MAX_FILE_BYTES", 10)
    folder = RunFolder.create(tmp_path / "run")
    with pytest.raises(HarnessError, match="outside"):
        folder.add_file("../escaped", b"")
    with pytest.raises(HarnessError, match="the limit"):
        folder.add_file("large", bytes(11))
    assert [path.name for path in tmp_path.rglob("*")] == ["run", "receipts"]


# The kernel stops the write at a file size limit: with an error as on a full disk, or by killing.
CUT_SHORT = """
import pathlib, resource, signal, sys
from replayproof.receipts import write_atomically
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
write_atomically(pathlib.Path(sys.argv[1]), bytes(100_000))
"""


def cut_short(path, disposition):
    command = [sys.executable, "-c", CUT_SHORT, path, disposition]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_a_failed_write_names_the_file_and_keeps_the_earlier_one(tmp_path):
    (tmp_path / "manifest.json").write_text("{}")
    failed = cut_short(tmp_path / "manifest.json", "SIG_IGN")
    assert f"{os.strerror(errno.EFBIG)}: '{tmp_path}/manifest.json'" in failed.stderr
    assert [json.loads(path.read_text()) for path in tmp_path.iterdir()] == [{}]


def test_death_in_the_middle_of_a_write_leaves_no_half_receipt(tmp_path):
    run = save(tmp_path, three_cases())
    before = run.names()
    assert cut_short(tmp_path / "receipts/new.json", "SIG_DFL").returncode == -signal.SIGXFSZ
    (leftover,) = set(run.names()) - set(before)
    assert not leftover.endswith(".json")
