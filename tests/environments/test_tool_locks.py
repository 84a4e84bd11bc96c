"""Locks as their tools write them. uv writes its own here, against the toy index."""

import json
from pathlib import Path

import pytest

from environments.toy_index import wheel
from replayproof.environments import choose_interpreter, fresh_environment, misfits, resolve_lock, saved_lock
from replayproof.environments.interpreters import Interpreter
from replayproof.environments.project_files import read_needs
from replayproof.environments.resolving import lock_file_text
from replayproof.environments.tools import run_uv
from replayproof.errors import HarnessError, InputError

OLD = {"langgraph": "1.0.0", "langgraph-checkpoint": "1.0.0"}
NEW = {"langgraph": "1.1.0", "langgraph-checkpoint": "2.0.0"}


def project(name, *dependencies, more=""):
    table = f"[project]\nname = '{name}'\nversion = '0'\nrequires-python = '>=3.11'\n"
    return f"{table}dependencies = {json.dumps(dependencies)}\n{more}"


@pytest.fixture
def locked(index, save):
    """Locked on a day when only the first releases existed."""

    def locked(text, day="2025-01-10"):
        folder = Path(save(text, "pyproject.toml")).parent
        run_uv("lock", "--project", folder, f"--exclude-newer={day}T23:00:00Z")
        return folder

    return locked


def installed(lock, scratch):
    with fresh_environment(lock, choose_interpreter(lock), scratch) as built:
        return built.installed


@pytest.mark.parametrize("form", ["uv.lock", "old.lock", "pylock.toml"])
def test_a_lock_gives_what_is_deployed_without_asking_the_index(index, locked, save, form):
    filename, content = wheel("devtool", "1")
    save(content, filename)
    more = f"""[project.optional-dependencies]
a = ['saver==1.0']
b = ['driver']
[dependency-groups]
dev = ['devtool']
[tool.uv]
conflicts = [[{{ extra = 'a' }}, {{ extra = 'b' }}]]
sources.devtool.path = '{filename}'
"""
    folder = locked(project("app", "langgraph", "driver ; sys_platform == 'win32'", more=more))
    if form == "pylock.toml":
        save(run_uv("export", "--frozen", "--no-dev", "--format=pylock.toml", "--project", folder), form)
    else:
        (folder / "uv.lock").rename(folder / form)
    index.requests.clear()
    lock = resolve_lock(str(folder / form), exact=True)
    assert (lock.name, lock.pins, index.requests) == (form, OLD, [])
    assert index.hash_of("langgraph", "1.0.0") in lock.text


def test_an_override_is_installed_and_survives_extras_and_saving(index, locked, save, tmp_path, caplog):
    more = "[tool.uv]\noverride-dependencies = ['langgraph-checkpoint==1.0.0']"
    folder = str(locked(project("app", "langgraph==1.1.0", more=more), "2025-04-01"))
    pins = {"langgraph": "1.1.0", "langgraph-checkpoint": "1.0.0", "driver": "1.0"}
    lock = resolve_lock(folder, extras=["driver"])
    assert installed(saved_lock(lock.text, "saved"), tmp_path) == pins
    assert "requires `langgraph-checkpoint>=2`" in caplog.text
    assert resolve_lock(save(lock_file_text(folder, extras=["driver"]), "out.lock")).pins == pins
    with pytest.raises(HarnessError, match="cannot be resolved"):
        resolve_lock(folder, extras=["langgraph-checkpoint>=2"])


def test_a_workspace_member_gets_only_its_own_dependencies(locked, save):
    save(
        project("agent", "langgraph", "shared", more="[tool.uv.sources]\nshared.workspace = true"),
        "agent/pyproject.toml",
    )
    save(project("shared", "driver"), "shared/pyproject.toml")
    save(project("site", "saver"), "site/pyproject.toml")
    folder = locked("[tool.uv.workspace]\nmembers = ['agent', 'shared', 'site']")
    config = save('{"source": {"kind": "uv", "package": "agent"}}', "langgraph.json")
    assert resolve_lock(str(folder / "agent")).pins == resolve_lock(config).pins == {**OLD, "driver": "1.0"}
    assert "saver" in resolve_lock(str(folder / "uv.lock")).pins


PYLOCK = """lock-version = "1.0"
created-by = "hand"
[[packages]]
name = "new"
version = "1"
marker = "python_version >= '3.13'"
sdist = { url = "http://127.0.0.1/new-1.tar.gz", hashes = { sha256 = "77" } }
[[packages]]
name = "ours"
version = "2"
archive = { path = "ours-2.tar.gz", hashes = { sha256 = "88" } }
"""


@pytest.mark.parametrize(("python", "names"), [("3.11.1", ["ours"]), ("3.13.1", ["new", "ours"])])
def test_markers_are_judged_for_the_target_and_a_local_sdist_is_a_pin(save, python, names):
    save(b"", "ours-2.tar.gz")
    needs = read_needs(PYLOCK, Path(save(PYLOCK, "pylock.toml")), lambda _: Interpreter(Path(), python))
    assert [each.name for each in needs.wanted] == names
    assert needs.wanted[-1].pinned == "2"


POETRY = """[[package]]
name = "langgraph"
version = "1.0.0"
{main}
[package.dependencies]
langgraph-checkpoint = ">=1"
driver = {{ version = "^1", optional = true, markers = 'extra == "more"' }}
[package.extras]
more = ["driver (>=1,<2)"]
[[package]]
name = "langgraph-checkpoint"
version = "1.0.0"
{main}
[[package]]
name = "driver"
version = "1.0"
{main}
[[package]]
name = "saver"
version = "1.0"
{dev}
[metadata]
lock-version = "2.0"
python-versions = "{python}"
"""


@pytest.mark.parametrize("groups", [("", ""), ("groups = ['main']", "groups = ['dev']")], ids=["1.8", "2"])
def test_poetrys_development_packages_stay_out(index, save, groups):
    table = (
        "[tool.poetry.dependencies]\npython = '^3.10'\nlanggraph = {version = '^1 || ^3', extras = ['more']}"
    )
    save(table, "pyproject.toml")
    path = save(POETRY.format(main=groups[0], dev=groups[1], python="^3.10"), "poetry.lock")
    assert resolve_lock(path).pins == {**OLD, "driver": "1.0"}
    assert resolve_lock(f"upgraded:{path}").pins["langgraph"] == "1.1.0"


def test_a_lock_of_poetry_1_on_its_own_is_installed_with_a_warning(index, save, caplog):
    path = save(POETRY.format(main="", dev="", python="*"), "poetry.lock")
    assert resolve_lock(path).pins == {**OLD, "driver": "1.0", "saver": "1.0"}
    assert "development packages" in caplog.text


def test_poetrys_python_versions_bind(save):
    with pytest.raises(InputError, match=r"needs Python >=3\.99"):
        resolve_lock(save(POETRY.format(main="", dev="", python="^3.99"), "poetry.lock"))


def test_a_virtual_environment_gives_its_pins(index, save, tmp_path):
    lock = resolve_lock(save("langgraph==1.0.0\nlanggraph-checkpoint==1.0.0"))
    with fresh_environment(lock, choose_interpreter(lock), tmp_path) as theirs:
        again = resolve_lock(str(theirs.root))
    assert installed(again, tmp_path) == OLD
    assert index.hash_of("langgraph", "1.0.0") in again.text


def test_upgraded_raises_langgraph_and_moves_only_what_it_must(index, locked, monkeypatch):
    index.publish("driver", "2.0", "2025-02-01")
    index.publish("agents", "0.1", "2025-01-01", ["langgraph<1.1"])
    index.publish("agents", "0.2", "2025-03-11", ["langgraph"])
    monkeypatch.chdir(locked(project("app", "agents", "driver")))
    assert resolve_lock("upgraded").pins == {**NEW, "agents": "0.2", "driver": "1.0"}


@pytest.mark.parametrize("bound", ["langgraph<1.1", "langgraph==1.0.0"])
def test_upgraded_stops_at_the_projects_own_bound(locked, bound):
    lock = resolve_lock(f"upgraded:{locked(project('app', bound))}/uv.lock")
    assert (lock.name, lock.pins) == ("uv.lock upgraded", {**NEW, "langgraph": "1.0.0"})


@pytest.mark.parametrize("text", ["langgraph==1.0.0", "langgraph==1.0.0\nlanggraph-checkpoint==1.0.0"])
def test_upgraded_raises_the_pins_of_a_requirements_file(index, save, text):
    assert resolve_lock(f"upgraded:{save(text)}").pins == NEW


def test_an_env_that_does_not_fit_the_project_is_told(locked):
    folder = str(locked(project("app", "langgraph<1.1", "driver")))
    assert misfits(resolve_lock("latest"), folder) == [
        "lacks the project's driver",
        "has langgraph 1.1.0, where the project asks for <1.1",
    ]
    assert misfits(resolve_lock(f"upgraded:{folder}"), folder) == []


def test_langgraph_json_installs_its_packages_and_its_folders_requirements(index, save):
    save("langgraph-checkpoint==1.0.0", "agent/requirements.txt")
    config = save('{"dependencies": ["./agent", "saver==1.0"]}', "langgraph.json")
    assert resolve_lock(config).pins == {**OLD, "saver": "1.0"}
