import json

import pytest

RENAME = ('"review", review).add_edge(START, "review")', '"ask", review).add_edge(START, "ask")')


@pytest.mark.slow
def test_a_cause_stands_on_the_line_of_the_graph_and_names_no_thread(shop, db):
    version, file = shop.version(RENAME), shop.folder / "audit.sarif"
    (shop.folder / ".git").mkdir()
    (version / "replayproof.toml").touch()
    assert shop.scan(version, db, "--sarif", file).exit_code == 1
    for page in ("report.html", "cases.html"):
        assert (
            "replayproof audit &#34;${APP_FOLDER:?}&#34;/app.py:graph --db" in (shop.out / page).read_text()
        )

    (result,) = json.loads(file.read_text())["runs"][0]["results"]
    assert (result["ruleId"], result["level"]) == ("node-missing", "error")
    assert result["message"]["text"].startswith("3 stored threads: ")
    location = result["locations"][0]["physicalLocation"]
    lines = (shop.folder / location["artifactLocation"]["uri"]).read_text().splitlines()
    assert lines[location["region"]["startLine"] - 1].startswith("graph = ")
    assert "first-a" not in file.read_text()
