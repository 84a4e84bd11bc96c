import hashlib

import pytest

from environments.toy_index import ToyIndex, wheel
from replayproof.environments import releases, resolve_lock, saved_lock, solver
from replayproof.errors import HarnessError, InputError

OLD = {"langgraph": "1.0.0", "langgraph-checkpoint": "1.0.0"}
CLEAN = "langgraph==1.0.0\nlanggraph-checkpoint==1.0.0\n"


@pytest.fixture
def a_day_later(monkeypatch):
    monkeypatch.setattr(solver, "FRESH_SECONDS", -1)
    monkeypatch.setattr(releases, "FRESH_SECONDS", -1)


def test_a_version_gets_its_companions_as_of_the_next_day(index):
    lock = resolve_lock("1.0.0", extras=["saver"])
    assert lock.pins == {
        **OLD,
        "langgraph-checkpoint": "1.1.0",
        "langgraph-checkpoint-sqlite": "1.0.0",
        "saver": "1.0",
    }
    assert lock.requirements_sha256 is None
    assert saved_lock(lock.text, "1.0.0") == lock


def test_a_release_older_than_the_sqlite_saver_goes_without_it(index):
    index.publish("langgraph", "0.1.0", "2024-06-01")
    assert resolve_lock("0.1.0", extras=["langgraph-checkpoint-sqlite"]).pins == {"langgraph": "0.1.0"}


def test_pins_get_the_rest_as_of_the_newest_of_them(index):
    assert resolve_lock("langgraph==1.0.0, saver==2.0").pins["langgraph-checkpoint"] == "2.0.0"


@pytest.mark.parametrize(
    ("env", "told"),
    [
        ("1.0.5", "no release 1.0.5.\nNearest: 1.0.0 and 1.1.0"),
        ("latset", 'Did you mean "latest"'),
        ("langgraph>=1", "is a range"),
        ("langraph==1.0.0", 'no package "langraph"'),
        ("", "empty"),
    ],
)
def test_a_bad_env_is_explained(index, env, told):
    with pytest.raises(InputError, match=told):
        resolve_lock(env)


def test_a_file_is_completed_as_pip_would_and_hashed_as_given(index, save):
    content = "LangGraph == 1.0.0\r\n".encode("utf-16")
    lock = resolve_lock(save(content))
    assert lock.pins == {**OLD, "langgraph-checkpoint": "2.0.0"}
    assert (lock.name, lock.requirements_sha256) == ("requirements.txt", hashlib.sha256(content).hexdigest())
    assert saved_lock(lock.text, lock.name) == lock


def test_includes_constraints_markers_and_the_project_itself_give_the_clean_environment(index, save):
    save(
        "[project]\nname='app'\ndependencies=[]\noptional-dependencies.agent=['langgraph']", "pyproject.toml"
    )
    save("langgraph<1.1\n-c ../held versions.txt", "more/bounds.txt")
    save("langgraph_checkpoint==1.0.0\ndriver==1.0", "held versions.txt")
    lock = resolve_lock(save("-e .[agent]\n-r more/bounds.txt\nsaver==1.0 ; sys_platform == 'win32'"))
    assert lock.pins == OLD
    assert "prôject" not in lock.text


def test_exact_refuses_a_range_by_line(index, save):
    with pytest.raises(InputError, match='line 2: "langgraph>=1" is a range, and --exact needs pins'):
        resolve_lock(save("driver==1.0\nlanggraph>=1"), exact=True)


def test_extras_change_no_pin(index, save):
    path = save(CLEAN)
    assert resolve_lock(path, extras=["saver[more]"]).pins == {**OLD, "saver": "1.0", "driver": "1.0"}
    with pytest.raises(HarnessError, match=r"saver.* depends on langgraph-checkpoint>=2"):
        resolve_lock(path, extras=["saver==2.0"])


def test_a_saver_added_to_an_old_file_is_of_that_files_time(index, save):
    index.publish("langgraph-checkpoint-sqlite", "1.5.0", "2025-06-01")
    index.publish("driver", "1.5", "2025-06-01")
    lock = resolve_lock(save(CLEAN), extras=["driver", "langgraph-checkpoint-sqlite"])
    assert lock.pins == {**OLD, "langgraph-checkpoint-sqlite": "1.0.0", "driver": "1.5"}


def test_a_settled_lock_asks_the_index_nothing_more(index, save, a_day_later):
    path = save(CLEAN)
    first = resolve_lock(path), resolve_lock("1.0.0")
    index.requests.clear()
    assert (resolve_lock(path, extras=["LangGraph>=1"]), resolve_lock("1.0.0")) == first
    assert index.requests == []


def test_latest_follows_the_index_and_says_when_it_cannot(index, a_day_later, caplog):
    assert resolve_lock("latest").pins["langgraph"] == "1.1.0"
    index.publish("langgraph", "1.2.0", "2025-04-01")
    assert resolve_lock("latest").pins["langgraph"] == "1.2.0"
    assert not caplog.text
    index.stop()
    assert resolve_lock("latest").pins["langgraph"] == "1.2.0"
    assert "cannot be reached" in caplog.text


def test_an_index_named_in_the_file_is_used_and_stays_out_of_the_lock(index, save, monkeypatch):
    private = ToyIndex(login="bob:t0ken")
    private.publish("ours", "3", "2025-01-01")
    monkeypatch.setenv("TOKEN", "t0ken")
    path = save(f"--extra-index-url http://bob:${{TOKEN}}@{private.host}/simple\nours==3\n{CLEAN}")
    lock = resolve_lock(path)
    private.stop()
    assert lock.pins == {**OLD, "ours": "3"}
    assert not any(secret in lock.text for secret in ("t0ken", "s3cret", "127.0.0.1"))


def test_an_extra_index_that_is_down_is_left_out_aloud(index, save, caplog):
    gone = ToyIndex()
    gone.stop()
    lock = resolve_lock(save(f"--extra-index-url {gone.url}\n{CLEAN}"))
    assert (lock.pins, lock.index_options) == (OLD, ())
    assert "extra index" in caplog.text


def test_pips_index_setting_is_followed(index, monkeypatch, tmp_path):
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("PIP_INDEX_URL", index.url)
    assert resolve_lock("1.1.0").pins["langgraph-checkpoint"] == "2.0.0"


def test_a_failure_names_no_address(index, save):
    index.stop()
    with pytest.raises(HarnessError, match="cannot be resolved") as caught:
        resolve_lock(save(CLEAN))
    assert "127.0.0.1" not in str(caught.value)


def test_a_local_wheel_becomes_a_hashed_pin(index, save):
    filename, content = wheel("ours", "3", ["driver"])
    lock = resolve_lock(save(CLEAN), extras=[save(content, filename)])
    assert lock.pins == {**OLD, "ours": "3", "driver": "1.0"}
    assert hashlib.sha256(content).hexdigest() in lock.text


def test_a_bare_path_a_variable_and_a_marker_on_a_path_are_read_as_pip_does(index, save, monkeypatch):
    save("[project]\nname='shared'\ndependencies=['saver==1.0']", "libs/shared/pyproject.toml")
    save("[project]\nname='win'\ndependencies=['driver']", "libs/win/pyproject.toml")
    monkeypatch.setenv("WANTED", "1.0.0")
    lines = "libs/shared\n./libs/win ; sys_platform == 'win32'\nlanggraph==${WANTED} --config-settings a=b\n"
    assert resolve_lock(save(f"{lines}langgraph-checkpoint==1.0.0")).pins == {**OLD, "saver": "1.0"}


@pytest.mark.parametrize("env", ["1.0.0", "file"])
def test_an_extra_may_move_a_pin_that_the_user_never_wrote(index, save, env):
    env = save("langgraph==1.0.0") if env == "file" else env
    assert resolve_lock(env, extras=["langgraph-checkpoint<1.1"]).pins.items() >= OLD.items()


def test_pips_index_for_install_is_followed(index, save, monkeypatch, tmp_path):
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("PIP_CONFIG_FILE", save(f"[install]\nindex-url = {index.url}", "pip.conf"))
    assert resolve_lock(save("langgraph==1.1.0")).pins["langgraph-checkpoint"] == "2.0.0"


BACKEND = """
import contextlib, os, pathlib

def prepare_metadata_for_build_wheel(folder, config_settings=None):
    pathlib.Path("shop.egg-info").mkdir()
    with contextlib.suppress(PermissionError):
        pathlib.Path(os.environ["ELSEWHERE"]).touch()
    needed = pathlib.Path("../needs.txt").read_text()
    os.mkdir(f"{folder}/shop-1.dist-info")
    metadata = f"Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\nRequires-Dist: {needed}\\n"
    pathlib.Path(f"{folder}/shop-1.dist-info/METADATA").write_text(metadata)
    return "shop-1.dist-info"
"""


def test_a_build_backend_tells_the_dependencies_and_changes_no_file(index, save, tmp_path, monkeypatch):
    monkeypatch.setenv("ELSEWHERE", str(tmp_path / "elsewhere"))
    save(BACKEND, "shop/backend.py")
    save("langgraph==1.0.0", "needs.txt")
    save(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]',
        "shop/pyproject.toml",
    )
    assert resolve_lock(save("-e ./shop")).pins["langgraph"] == "1.0.0"
    assert sorted(path.name for path in tmp_path.glob("*/shop/*")) == ["backend.py", "pyproject.toml"]
    assert not (tmp_path / "elsewhere").exists()
