"""What is installed for a server's config or a setup.py, and where LangGraph's image would differ."""

import json
from pathlib import Path

import pytest

from replayproof.apps.project import locate
from replayproof.environments import choose_interpreter, image, resolve_lock
from replayproof.environments.deployment import read_deployment
from replayproof.environments.interpreters import Interpreter
from replayproof.environments.tools import run_uv
from support import write

PROJECT = "[project]\nname = 'shop'\nversion = '0'\nrequires-python = '>=3.11'\ndependencies = {}\n"
HERE = '{"dependencies": ["."]}'


def notes_on(config):
    lock = resolve_lock(config)
    return list(
        image.other_langgraph(Path(config), read_deployment(Path(config)), lock, choose_interpreter(lock))
    )


@pytest.mark.parametrize(
    ("allowed", "stated", "differs"),
    [("", HERE, True), ("<1.1", HERE, False), ("", '{"source": {"kind": "uv"}}', False)],
)
def test_the_lock_is_used_and_an_image_that_would_differ_is_told_of(
    index, save, monkeypatch, allowed, stated, differs
):
    monkeypatch.chdir(Path(save(PROJECT.format([f"langgraph{allowed}"]), "pyproject.toml")).parent)
    run_uv("lock", "--project", Path.cwd(), "--exclude-newer=2025-01-10T23:00:00Z")
    save(stated, "langgraph.json")
    note = (
        "LangGraph's image installs pyproject.toml and not uv.lock, so it would get langgraph 1.1.0, "
        "and this run uses 1.0.0. Test that with --env image:langgraph.json"
    )
    assert notes_on("langgraph.json") == ([note] if differs else [])
    assert resolve_lock("langgraph.json").pins["langgraph"] == "1.0.0"
    assert resolve_lock("image:langgraph.json").pins["langgraph"] == ("1.1.0" if differs else "1.0.0")


def test_the_image_reads_requirements_only_in_a_folder_that_is_no_package(index, save):
    config = save(HERE, "langgraph.json")
    save("langgraph==1.0.0")
    assert notes_on(config) == []
    save(PROJECT.format(["driver"]), "pyproject.toml")
    assert "would get langgraph 1.1.0" in notes_on(config)[0]
    save(PROJECT.format(["private"]), "pyproject.toml")
    assert "may get another langgraph" in notes_on(config)[0]


@pytest.mark.parametrize(
    ("file", "stated", "option"),
    [
        ("langgraph.json", {}, "--python 3.11"),
        ("langgraph.json", {"python_version": "3.13-bookworm"}, "--python 3.13"),
        ("langgraph.json", {"python_version": "3.12"}, None),
        ("aegra.json", {}, None),
    ],
)
def test_another_python_in_the_image_is_told_of(save, file, stated, option):
    deployed = read_deployment(Path(save(json.dumps(stated), file)))
    notes = list(image.other_python(deployed, Interpreter(Path("python"), "3.12.1")))
    assert [option in note for note in notes] == ([True] if option else [])


@pytest.mark.parametrize(
    ("file", "server", "folder_exists"),
    [("aegra.json", "", False), ("langgraph.json", "aegra-cli", False), ("langgraph.json", "", True)],
)
def test_a_dependency_that_is_a_path_is_never_asked_of_the_index(index, save, file, server, folder_exists):
    index.publish("aegra-cli", "1.0", "2025-01-01")
    save(f"langgraph==1.0.0\n{server}")
    root = Path(save("", "app.py")).parent
    if folder_exists:
        save("", "driver/wheels.py")
    project = locate(save('{"dependencies": ["driver"], "graphs": {"shop": "./app.py:graph"}}', file))
    assert "driver" not in resolve_lock(project.env()).pins
    assert not [request for request in index.requests if "driver" in request]
    assert (root / "driver" in project.paths) == folder_exists


def test_a_setup_py_marks_and_declares_a_project_unless_it_is_another_script(tmp_path):
    files = {
        "setup.py": "import setuptools",
        "src/app.py": "",
        "src/setup.py": "def fakes(): ...",
        ".git": "",
    }
    write(tmp_path, files | {"langgraph.json": '{"dependencies": ["."], "graphs": {"a": "./src/app.py:g"}}'})
    assert locate(f"{tmp_path}/src/app.py:graph").env() == f"{tmp_path}/setup.py"
    assert locate(f"{tmp_path}/langgraph.json").deployment.files == [tmp_path / "setup.py"]


@pytest.mark.slow
def test_a_setup_py_is_asked_on_a_copy_also_for_the_image(tmp_path):
    setup = f"""
        import contextlib, setuptools
        for file in ("here", {str(tmp_path / "elsewhere")!r}):
            with contextlib.suppress(PermissionError):
                open(file, "w").close()
        setuptools.setup(name="shop", version="1", py_modules=[], install_requires=["langgraph==1.2.12"])
    """
    root = write(tmp_path / "shop", {"setup.py": setup, "langgraph.json": HERE})
    assert resolve_lock(str(root / "setup.py")).pins["langgraph"] == "1.2.12"
    write(root, {"requirements.txt": "langgraph==1.2.16"})
    assert "would get langgraph 1.2.12" in notes_on(str(root / "langgraph.json"))[0]
    assert not [*tmp_path.glob("elsewhere"), *root.glob("here"), *root.glob("*.egg-info")]
