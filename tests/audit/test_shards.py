import pytest

from support import replayproof

pytestmark = pytest.mark.slow
RENAMED = ("Order", "Purchase")


def conclusion(result):
    return {
        key: result.json[key]
        for key in ("counts", "finished", "causes", "findings", "threads", "need_old_code", "not_seen")
    } | {"not_seen": sorted(result.json["not_seen"])}


def test_shards_join_to_the_whole_audit_and_a_missing_one_is_refused(shop, db, tmp_path):
    new, folders = shop.version(RENAMED), []
    whole = shop.scan(new, db, "--json")
    for index in (1, 2, 3):
        part = shop.scan(new, db, "--shard", f"{index}/3", "--json")
        assert len(part.json["threads"]) + part.json["finished"] < 4
        assert "only shard" in part.stderr
        folders.append(shop.out)
    assert "Missing shard: 3/3" in replayproof("merge", *folders[:2], cwd=tmp_path).stderr
    joined = replayproof("merge", *folders, "--out", tmp_path / "joined", "--json")
    assert (joined.exit_code, conclusion(joined)) == (1, conclusion(whole))
    assert replayproof("verify", tmp_path / "joined").exit_code == 0


def test_a_dask_cluster_rehearses_every_thread(shop, db, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        flags = ["--answer", "true", "--scheduler", cluster.scheduler_address, "--json"]
        result = shop.rehearse(shop.version(RENAMED), db, *flags)
    assert (result.exit_code, result.json["rehearsal"]["threads"], result.json["shard"]) == (1, 3, None)
    here = shop.rehearse(shop.version(RENAMED), db, "--answer", "true", "--json")
    assert shop.findings(result) == shop.findings(here)
    assert all("rehearsal-raises" in codes for _, codes in shop.findings(result).values())
