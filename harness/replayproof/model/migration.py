"""What a migration did, as it is saved: an audit of the moved copies, and what became of each thread."""

from typing import Literal

from msgspec import Struct

from replayproof.model.audit import Summary, Thread, ThreadGroup

MIGRATION_SCHEMA = "replayproof/migration/1"
MIGRATION_FILE = "migration.json"
QUESTIONS_FILE = "questions.jsonl"

ThreadFate = Literal["refused", "overtaken", "moved", "proven", "moved-earlier", "unchanged"]
FATES: tuple[ThreadFate, ...] = ("refused", "overtaken", "moved", "proven", "moved-earlier", "unchanged")


class MigratedThread(Thread, frozen=True, kw_only=True):
    outcome: ThreadFate
    """`proven` would be `moved` with `--apply`. `unchanged` needs no move. The old code has gone on with one
    that is `overtaken`."""
    questions: dict[str, str]
    """The new id of each open question, by each id that it has had."""


class SavedMapping(Struct, frozen=True):
    nodes: dict[str, str]
    keys: dict[str, str]
    values: dict[str, str]
    defaults: list[str]
    """Their keys, without the values."""


class MigrationSummary(Summary, frozen=True, kw_only=True):
    schema: str = MIGRATION_SCHEMA
    applied: bool
    undoes: str | None
    """The `plan` in the manifest of the run that it takes back."""
    mapping: SavedMapping
    outcomes: dict[ThreadFate, int]
    """The number of threads with each."""
    outcome_lists: list[ThreadGroup]
    """The threads with each."""
    changed_questions: int
    """The number of lines in questions.jsonl, each with a `thread_id`, an `old` id and the `new` one."""
