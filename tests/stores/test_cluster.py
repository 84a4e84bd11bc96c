import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import psycopg
import pytest

from replayproof.errors import HarnessError
from replayproof.scratch import locked_folder
from replayproof.stores.cluster import BINARIES_VARIABLE, Cluster
from support.postgres import require_postgres
from support.stories import survivors

HOLDS_A_CLUSTER = """
import sys
from replayproof.stores.cluster import Cluster
with Cluster() as cluster:
    print(cluster.url, flush=True)
    sys.stdin.read()
"""


def folder_of(url):
    return Path(url.rpartition("host=")[2])


def test_a_cluster_has_no_port_keeps_data_over_a_restart_and_goes():
    require_postgres()
    with Cluster() as cluster:
        with psycopg.connect(cluster.url, autocommit=True) as before:
            assert before.execute("SHOW listen_addresses").fetchone() == ("",)
            before.execute("CREATE TABLE kept AS SELECT 7 AS number")
            cluster.restart()
            with pytest.raises(psycopg.OperationalError):
                before.execute("SELECT 1")
        with psycopg.connect(cluster.url) as after:
            assert after.execute("SELECT number FROM kept").fetchone() == (7,)
        assert folder_of(cluster.url).stat().st_mode & 0o777 == 0o700
    assert not folder_of(cluster.url).exists()


def test_a_cluster_fits_a_long_tmpdir_and_goes_when_its_owner_is_killed(tmp_path):
    require_postgres()
    deep = tmp_path / ("long name " * 12)
    deep.mkdir()
    with subprocess.Popen(
        [sys.executable, "-c", HOLDS_A_CLUSTER],
        env={**os.environ, "TMPDIR": str(deep)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as owner:
        folder = folder_of(owner.stdout.readline().strip())
        started = psutil.Process(owner.pid).children(recursive=True)
        assert "postgres" in [each.name() for each in started]
        assert (folder / "data").is_dir()
        owner.kill()
    while folder.exists():  # The keeper is no child of ours, so there is nothing to wait on.
        assert started[0].status() != psutil.STATUS_ZOMBIE or not folder.exists()
        psutil.wait_procs(started[:1], timeout=0.05)
    assert not [each for each in started[1:] if each.is_running()]


@pytest.mark.slow
def test_a_folder_whose_keeper_was_killed_too_is_reclaimed_once_its_server_has_ended():
    require_postgres()
    holding = [sys.executable, "-c", HOLDS_A_CLUSTER]
    with subprocess.Popen(holding, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as owner:
        folder = folder_of(owner.stdout.readline().strip())
        (keeper,) = psutil.Process(owner.pid).children()
        (server,) = keeper.children()
        family = keeper.children(recursive=True)
        keeper.kill()
        owner.kill()
    try:
        with locked_folder(folder.parent):
            assert (folder / "data").is_dir()
    finally:
        server.send_signal(signal.SIGQUIT)
    assert survivors(family) == []
    with locked_folder(folder.parent):
        assert not folder.exists()


def test_without_binaries_it_says_how_to_get_them(tmp_path, monkeypatch):
    monkeypatch.setenv(BINARIES_VARIABLE, str(tmp_path))
    with pytest.raises(HarnessError, match="apt-get install postgresql"), Cluster():
        pass


@pytest.mark.parametrize(("ci", "ending"), [("", pytest.skip.Exception), ("true", pytest.fail.Exception)])
def test_tests_skip_without_binaries_except_in_ci(tmp_path, monkeypatch, ci, ending):
    monkeypatch.setenv(BINARIES_VARIABLE, str(tmp_path))
    monkeypatch.setenv("CI", ci)
    with pytest.raises((pytest.skip.Exception, pytest.fail.Exception), match="initdb") as raised:
        require_postgres()
    assert raised.type is ending
