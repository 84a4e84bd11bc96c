"""The scenario that `replayproof init` writes."""

from pathlib import Path

from replayproof.errors import InputError

_FILES = ("refund_story.py", "refund_graph.py")


def write_starter(folder: Path) -> list[Path]:
    """The story's file first. Nothing is written if either file is there."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Name a folder to write the scenario in.")
    files = [folder / name for name in _FILES]
    for file in files:
        if file.exists():
            raise InputError(f"{file} is already there, and is left as it is. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        file.write_bytes(Path(__file__).with_name(f"{file.name}.txt").read_bytes())
    return files
