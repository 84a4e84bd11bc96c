"""What `explore` concludes. The run's digest covers what the search saw, and none of these words."""

from typing import Literal

from msgspec import Struct

from replayproof.model.finding import Finding

EXPLORATION_SCHEMA = "replayproof/exploration/1"
EXPLORATION_FILE = "explore.json"
SCRIPTS_FOLDER = "scripts/"
SearchName = Literal["graphs", "saver"]


class ShrunkCase(Struct, frozen=True, kw_only=True):
    """A smallest case that shows a symptom."""

    code: str
    how: str
    takes: list[str]
    """The features that could not be shrunk away."""
    detail: str
    script: str
    """Relative to the run. It exits 1 while the fault shows."""
    line: int
    """Where the script decides."""
    environments: list[str]
    """Two if it takes a switch from the first to the second."""
    store: str | None
    """`None` if it shows on `InMemorySaver` too."""
    number: int
    """Of the generated case that it was shrunk from."""
    cases: int
    """How many generated cases are put down to it."""
    confirmed: bool
    """Its script showed the fault each time that it was run, in processes of its own. Or it is
    `known`, and that scenario has shown it."""
    known: str | None = None
    """The catalogue's scenario that describes it, and that shows its hazard in the same environment."""


class ExploreFinding(Finding, frozen=True, kw_only=True):
    """A `hazard` if the catalogue describes it. `seen_in` names the store too, if the fault takes that."""

    known: str | None
    """The catalogue's scenario that describes it."""
    script: str
    shrunk: list[ShrunkCase]
    """The first is that of `script`."""


class Exploration(Struct, frozen=True, kw_only=True):
    schema: str = EXPLORATION_SCHEMA
    search: SearchName
    seed: int
    cases: int
    """On each store in each environment: what `--cases` would repeat."""
    played: int
    """In all."""
    findings: list[ExploreFinding]
    unconfirmed: list[ShrunkCase]
    """Seen by the search, but not by their scripts. They are no findings."""
    errors: list[str]
    """Why something could not be judged."""
    accept: list[str]
    """The ids that were given to `--accept`."""
