import subprocess
import sys

from receipts.made_up import HAZARD, HOLDS, case, save
from support import ROOT


def test_the_page_sets_apart_the_scenarios_that_differ(tmp_path):
    old = [case("mended", HOLDS, store="memory"), case("mended", HAZARD), case("steady", HOLDS)]
    new = [case(name, HOLDS, release="1.3.6") for name in ("mended", "steady")]
    run = save(tmp_path / "run", old + new)
    script = ROOT / "benchmarks/release_matrix.py"
    subprocess.run([sys.executable, script, "--run", run.path, "--page", tmp_path / "page.md"], check=True)
    page = (tmp_path / "page.md").read_text()
    assert "|`mended`|▲|✓|" in page
    assert "|`steady`|✓|" in page
    assert run.manifest.digest in page
