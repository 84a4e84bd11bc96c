"""The user's own upgrade, on toy packages from an index on loopback."""

import pytest

from environments.toy_index import ToyIndex, use_index
from support import replayproof, write

PINS = "langgraph==1.0\nlanggraph-checkpoint-sqlite==1.0\nold-helper==1.0\n"
FILES = {
    "version.py": "import langgraph; print(langgraph.VERSION)",
    "story.py": """
        from replayproof.story import scenario

        @scenario()
        def prints_its_version(lab):
            lab.check("version", lab.script("version.py").stdout.strip(), "1.0")
    """,
}


@pytest.fixture
def compare(monkeypatch, tmp_path):
    index = ToyIndex()
    for name in ("old-helper", "langgraph-checkpoint-sqlite", "transport"):
        index.publish(name, "1.0", "2025-01-01")
    index.publish("langchain", "1.0", "2025-01-01", ["langgraph<2", "transport"])
    index.publish("agents", "1.0", "2025-01-01", ["langgraph<2"])
    index.publish("agents", "2.0", "2025-03-01", ["langgraph"])
    index.publish("langgraph", "1.0", "2025-01-01", ["old-helper"])
    index.publish("langgraph", "1.5", "2025-02-01")
    index.publish("langgraph", "2.0", "2025-03-01")
    use_index(index, monkeypatch, tmp_path / "cache")

    def compare(old, new, pins, *requirements, folder="."):
        pyproject = f'[project]\nname = "app"\nversion = "1"\ndependencies = {list(requirements)}'
        write(write(tmp_path, FILES) / folder, {"requirements.lock": pins, "pyproject.toml": pyproject})
        return replayproof("compare", old, new, "story.py", "--out", "out", "--json", cwd=tmp_path)

    yield compare
    index.stop()


def test_a_side_that_drops_a_package_or_breaks_a_constraint_is_warned_of_everywhere(compare, tmp_path):
    pins = f"{PINS}langchain==1.0\ntransport==1.0"
    result = compare("requirements.lock", "latest", pins, "LangGraph>=1,<1.5", "langchain")
    told = [
        "s langchain.",
        "langgraph 2.0, where the project asks for",
    ]
    assert len(result.json["warnings"]) == 3
    for text in (
        result.stderr,
        *((tmp_path / "out" / name).read_text() for name in ("report.html", "comparison.md")),
    ):
        assert [phrase for phrase in told if phrase not in text] == []


def test_what_only_the_old_langgraph_needed_is_not_missed(compare):
    result = compare("requirements.lock", "latest", PINS, "langgraph>=1")
    assert "old-helper" in [package["name"] for package in result.json["packages"]]
    assert result.json["warnings"] == []


@pytest.mark.parametrize(("new", "warned"), [("requirements.lock", True), ("locks/next.lock", False)])
def test_a_lone_lock_on_the_new_side_is_no_project(compare, tmp_path, new, warned):
    pins = f"{PINS}langchain==1.0\ntransport==1.0"
    write(tmp_path, {"locks/next.lock": pins})
    assert bool(compare("latest", new, pins, "langchain").json["warnings"]) == warned


@pytest.mark.parametrize(("requirement", "blocked"), [("agents<2", True), ("agents", False)])
def test_a_dropped_package_blocks_langgraph_only_if_no_allowed_release_of_it_fits(
    compare, requirement, blocked
):
    result = compare("requirements.lock", "latest", f"{PINS}agents==1.0", "langgraph", requirement)
    assert ["cannot install" in warning for warning in result.json["warnings"]] == [False] + [True] * blocked


@pytest.mark.parametrize("folder", [".", "elsewhere"])
def test_upgraded_is_the_other_side_raised_as_far_as_its_project_allows(compare, folder):
    pins = f"{PINS}langchain==1.0\ntransport==1.0"
    result = compare(f"{folder}/requirements.lock", "upgraded", pins, "langgraph", "langchain", folder=folder)
    assert (result.exit_code, result.json["warnings"]) == (1, [])
    assert [(change["old"], change["new"]) for change in result.json["changes"]] == [("1.0", "1.5")]
    assert "langchain" not in [package["name"] for package in result.json["packages"]]
