"""The files that `replayproof init` writes: a scenario to start from, or a door."""

from pathlib import Path
from typing import Literal

from replayproof.errors import InputError

DoorDatabase = Literal["sqlite", "postgres"]
_STARTER = ("refund_story.py", "refund_graph.py")


def write_starter(folder: Path) -> list[Path]:
    """The story's file first."""
    return _write(folder, {name: _template(name) for name in _STARTER})


def write_door(folder: Path, database: DoorDatabase) -> Path:
    imports, _, records = _template(f"door_{database}.py").partition("{{records}}\n")
    parts = {"imports": imports, "records": records.rstrip(), "?": "?" if database == "sqlite" else "%s"}
    door = _template("door.py")
    for name, text in parts.items():
        door = door.replace(f"{{{{{name}}}}}", text)
    return _write(folder, {"door.py": door})[0]


def _template(name: str) -> str:
    return Path(__file__).with_name(f"{name}.txt").read_text(encoding="utf-8")


def _write(folder: Path, texts: dict[str, str]) -> list[Path]:
    """Nothing is written if any of the files is there."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to write in.")
    files = [folder / name for name in texts]
    for file in files:
        if file.exists() or file.is_symlink():
            raise InputError(f"{file} is already there, and is left as it is. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        file.write_text(texts[file.name], encoding="utf-8")
    return files
