"""What an audit found, as it is saved. Threads are kept in pages, so that no step holds them all."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from replayproof.model.finding import Finding

SCHEMA = "replayproof/audit/2"
"""Format 1 has no findings and no histories, and its receipts name their checks in sentences."""
SUMMARY_FILE = "audit.json"
THREADS_FOLDER = "threads/"
LISTS_FOLDER = "lists/"

Status = Literal["ok", "warning", "unproven", "blocked"]
STATUSES: tuple[Status, ...] = ("ok", "warning", "unproven", "blocked")
"""`unproven` is no finding: the thread was not continued, or its plays cannot be judged."""


class Reason(Struct, frozen=True, omit_defaults=True):
    code: str
    detail: str
    status: Status
    topic: str = ""
    """Picks the repair, where one code has several."""
    paths: tuple[str, ...] = ()
    """Exactly where values differ, with `*` for a dict's key that the app's source does not spell.
    `detail` also has `*` for a place in a list."""
    values: str = ""
    """What differs there, or an exception's message. Only with `--show-values`."""
    finding: str = ""
    """The id of its finding, or of the one that it follows from."""
    accepted: bool = False
    """Then it does not count for its thread's status."""


class Thread(Struct, frozen=True):
    thread_id: str
    status: Status
    reasons: list[Reason]
    state: str
    """`waiting`, `failed`, `stopped` (at a breakpoint, or cut off), `finished` or `unreadable`."""
    at: list[str]
    """The nodes that are due, as `sub/node` inside a subgraph."""
    rehearsed: bool = False
    """If not, it was only scanned."""
    graph: str | None = None
    """The one that it was judged against."""


class Symptom(Struct, frozen=True):
    """A reason that follows from a cause, in `count` of its threads."""

    code: str
    detail: str
    count: int
    sample_ids: list[str]
    paths: tuple[str, ...] = ()
    values: str = ""


class Cause(Struct, frozen=True):
    code: str
    detail: str
    status: Status
    count: int
    sample_ids: list[str]
    consequence: str
    repair: str
    file: str | None = None
    """Lists all its threads, one id to a line. An id with a control character or a leading quote is a JSON
    string. A list of more than 32 MiB continues in NAME.2.txt."""
    paths: tuple[str, ...] = ()
    values: str = ""
    """Both are those of its first thread."""
    symptoms: list[Symptom] = []
    at: list[str] = []
    """The nodes at which its first thread stands."""
    finding: str = ""
    """The id of the finding that it is."""


class AuditFinding(Finding, frozen=True, kw_only=True):
    """One cause, however many threads have it."""

    graph: str | None
    count: int
    thread_id: str | None = None
    """The first of its threads that was rehearsed."""
    steps: tuple[str, ...] = ()
    """What the new code did with that thread, in plain words."""
    history: str | None = None
    """The file that holds that thread's plays: `old`, `new` and perhaps `fresh`."""


class ThreadGroup(Struct, frozen=True):
    name: str | None
    count: int
    sample_ids: list[str]
    file: str


class Rehearsed(Struct, frozen=True):
    threads: int
    kinds: int
    """Sorts of thread that were told apart, up to 50: by position, finding and shape of the question."""
    answers: int
    """Those that the user gave, rejections included."""
    inconclusive: int
    """Threads that nothing blocks, and that the rehearsal could not take to the end with any answer."""
    sample: int | None = None
    """How many of each kind were rehearsed, if not all."""
    guessed: list[str] = []
    """What the user did not give."""


class Summary(Struct, frozen=True, kw_only=True):
    schema: str = SCHEMA
    graph: str
    old: str | None
    database: str
    """Its file's name, or `postgresql`."""
    counts: dict[Status, int]
    """Of the threads that were judged."""
    finished: int
    finished_judged: bool = False
    """Whether the `finished` threads are among the judged."""
    causes: list[Cause]
    findings: list[AuditFinding] = []
    """One for each cause, in the same order."""
    unmatched_acceptances: list[str] = []
    """Accepted ids that match no block and no warning."""
    rehearsal: Rehearsed | None
    not_seen: list[str]
    """The limits of this run, in sentences."""
    apart: list[ThreadGroup] = []
    """Threads of other graphs, by their stored `graph_id`. They are in no other count."""
    kept_nodes: list[ThreadGroup] = []
    """Nodes that only stored threads can still reach, each with those threads."""
    need_old_code: int | None = None
    """Threads that are blocked, or that have such a node ahead."""
    unproven: int = 0
    """Threads that were only scanned and are not blocked, while the code may have changed."""
    changed_variables: list[str] = []
    """The names of those that differ between the old code and the new."""
    folders: dict[str, str] = {}
    """The name of the `old` project's folder and of the `new` one's, if there is old code."""
    changed_files: list[str] = []
    """The Python files in which the two differ."""
    shard: str | None = None
    """`I/N`, if it covers only that share of the threads."""
    command: str | None = None
    """Repeats the audit, if a command began it. What the run may not keep stands as a shell variable."""
    migration_command: str | None = None
    """Likewise for `migrate`, if a mapping may mend what is blocked."""


def status_of(reasons: Iterable[Reason]) -> Status:
    return max((reason.status for reason in reasons if not reason.accepted), key=STATUSES.index, default="ok")
