import pytest

from support import replayproof


@pytest.mark.slow
def test_shards_merge_to_the_whole_run_and_only_if_all_match(gated, whole_digest):
    def merge(*shards):
        return replayproof("merge", *shards, "--out", "merged", "--json", cwd=gated.folder)

    for index in (1, 2):
        assert gated.run("--shard", f"{index}/2", "--out", f"shard{index}").exit_code == 0
    assert gated.take_tickets() == list(range(6))
    with (gated.folder / "gated_graph.py").open("a") as graph:
        graph.write("# edited\n")
    gated.run("--shard", "2/2", "--out", "edited")

    for shards, cause in [
        (["shard1"], "Missing shard: 2/2"),
        (["shard1", "shard1", "shard2"], "1/2 is given twice"),
        (["shard1", "edited"], "not shards of one run"),
    ]:
        refused = merge(*shards)
        assert (refused.exit_code, cause in refused.stderr) == (2, True), refused.stderr

    merged = merge("shard2", "shard1")
    assert (merged.exit_code, merged.json["digest"], merged.json["shard"]) == (0, whole_digest, None)
    assert replayproof("verify", gated.folder / "merged").exit_code == 0

    next((gated.folder / "shard2/receipts").iterdir()).unlink()
    assert "fails verification" in merge("shard1", "shard2").stderr
