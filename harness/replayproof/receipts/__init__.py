"""Saved runs: writing them so that no file is ever half there, and reading them without trusting them."""

from replayproof.receipts.atomic import write_atomically
from replayproof.receipts.documents import read_receipt, readable_json
from replayproof.receipts.run_folder import RunFolder
from replayproof.receipts.saved_run import SavedRun, open_run

__all__ = [
    "RunFolder",
    "SavedRun",
    "open_run",
    "read_receipt",
    "readable_json",
    "write_atomically",
]
