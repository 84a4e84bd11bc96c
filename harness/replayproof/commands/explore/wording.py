"""The words for what a search finds."""

from replayproof.model.exploration import SearchName, ShrunkCase
from replayproof.report.wording import listed

# The gravest first.
CODES = {
    "answer-misrouted": "A question takes an answer that was not given for it",
    "breakpoint-skipped": "A breakpoint is passed without a stop",
    "work-lost": "Work is skipped",
    "effect-repeated": "Finished work runs again",
    "question-repeated": "An answered question is asked again",
    "answer-dropped": "An answer is dropped",
    "question-swallowed": "A question reaches nobody",
    "fork-differs": "A fork keeps an answer of the branch that it left",
    "edit-lost": "An edit is lost",
    "pause-changes-result": "A paused run ends with another result",
    "run-hangs": "A call hangs",
    "run-stalls": "A run never ends",
    "run-raises": "A valid request raises",
    "state-misreports": "The open questions are misreported",
    "checkpoint-lost": "A checkpoint is not found",
    "checkpoint-unexpected": "A checkpoint is returned that should not be",
    "writes-differ": "Pending writes come back wrong",
    "checkpoint-differs": "A checkpoint comes back changed",
    "checkpoint-doubled": "A checkpoint is listed twice",
    "order-differs": "Checkpoints are listed in the wrong order",
    "saver-raises": "A valid call raises",
}
_WRITES = {"lost": "Pending writes are lost", "extra": "Pending writes are returned that should not be"}


def harm_of(code: str, how: str) -> str:
    return _WRITES.get(how, CODES[code]) if code == "writes-differ" else CODES[code]


def advice_for(search: SearchName, shrunk: ShrunkCase) -> tuple[str, str]:
    """The cause, as far as shrinking shows it, and the remedy."""
    takes = f"It takes {listed(shrunk.takes)}." if shrunk.takes else "It takes no special feature."
    if search == "saver":
        return (
            f"{takes} The built-in savers answer as the model does.",
            "Run the script against the saver's fix.",
        )
    if shrunk.store:
        where = f"It does not show on InMemorySaver, so it needs {shrunk.store}"
        where += " or the switch." if shrunk.environments[1:] else "."
    else:
        where = "It shows on InMemorySaver too, so it is LangGraph's own."
    remedy = "Avoid that combination, and report it with the script. `bisect --script` finds its release."
    return f"{takes} {where}", remedy
