"""The words for the faults of LangGraph and its savers. The gravest stand first."""

from collections.abc import Callable
from typing import Any

from replayproof.findings.words.entries import Advice, IfFact, Text
from replayproof.report.wording import listed

_IN_A_GRAPH = "It takes {takes:features}. {place:whose_fault}"
_REPORT_IT = "Avoid that combination, and report it with the script. `bisect --script` finds its release."
_IN_A_SAVER = "It takes {takes:features}. The built-in savers that have these calls answer as the model does."
_READ = (
    "{subject} gives ",
    IfFact("part", "the {part} "),
    "{got}",
    IfFact("counts", " checkpoints"),
    ", not {want}",
)


def _graph(harm: str, seen: Text, how: str = "runtime") -> dict[str, Advice]:
    return {how: Advice(_IN_A_GRAPH, _REPORT_IT, (harm, IfFact("detail", ": {detail}")), seen=seen)}


def _saver(harm: str, seen: Text = _READ, how: str = "saver") -> dict[str, Advice]:
    remedy = "Run the script against the saver's fix."
    return {how: Advice(_IN_A_SAVER, remedy, (harm, IfFact("detail", ": {detail}")), seen=seen)}


_MISREPORTED, _CHANGED = "The open questions are misreported", "A checkpoint comes back changed"
CODES: dict[str, dict[str, Advice]] = {
    "answer-misrouted": _graph(
        "A question takes an answer that was not given for it", '{subject} gets the answer "{answer}"'
    ),
    "breakpoint-skipped": _graph(
        "A breakpoint is passed without a stop", "{subject} runs without stopping at its breakpoint"
    ),
    "work-lost": _graph("Work is skipped", "the run ends normally, and {subject} never ran"),
    "effect-repeated": _graph("Finished work runs again", "{subject} had finished, and runs again"),
    "question-repeated": _graph(
        "An answered question is asked again", "{subject} took its answer and is asked again"
    ),
    "answer-dropped": _graph("An answer is dropped", "{subject} stays open"),
    "question-swallowed": _graph(
        "A question reaches nobody", "{subject} is asked, and `get_state` does not list it"
    ),
    "fork-differs": _graph(
        "A fork keeps an answer of the branch that it left",
        "a fork from before a question does not ask it again",
    ),
    "edit-lost": _graph("An edit is lost", "the edit is not in the final state"),
    "pause-changes-result": _graph(
        "A paused run ends with another result", "the {subject} log is {got}, not {want}"
    ),
    "run-hangs": {
        **_graph("A call hangs", "`invoke` does not return"),
        **_saver("A call hangs", "a call does not return"),
    },
    "run-stalls": _graph("A run never ends", "the run never gets to its end"),
    "run-raises": _graph("A valid request raises", "{subject} raises {raised:exception}"),
    "state-misreports": {
        **_graph(_MISREPORTED, "{subject} lists {told:python_list}, while {truth:python_list} are open"),
        **_graph(
            _MISREPORTED,
            "`get_state` names no next node, while {subject} is open",
            "runtime/the thread looks finished",
        ),
    },
    "checkpoint-lost": _saver("A checkpoint is not found"),
    "checkpoint-unexpected": _saver("A checkpoint is returned that should not be"),
    "writes-differ": {
        **_saver("Pending writes come back wrong"),
        **_saver("Pending writes are lost", how="saver/lost"),
        **_saver("Pending writes are returned that should not be", how="saver/extra"),
        **_saver("Pending writes are not in the order of their tasks' paths and ids", how="saver/order"),
    },
    "checkpoint-differs": {
        **_saver(_CHANGED),
        **_saver(_CHANGED, "`put` returns the config of another checkpoint", "saver/config"),
    },
    "checkpoint-doubled": _saver("A checkpoint is listed twice"),
    "order-differs": _saver("Checkpoints are listed in the wrong order"),
    "saver-raises": _saver("A valid call raises", "{subject} raises {raised:exception}"),
}


def _whose_fault(place: tuple[str | None, list[str]]) -> str:
    store, second_release = place
    if not store:
        return "It shows on `InMemorySaver` too, so it is LangGraph's own."
    needed = f"{store} or the switch" if second_release else store
    return f"It does not show on `InMemorySaver`, so it needs {needed}."


FORMS: dict[str, Callable[[Any], str]] = {
    "features": lambda takes: listed(takes) or "no special feature",
    "whose_fault": _whose_fault,
    "python_list": lambda items: repr(list(items)),
    "exception": lambda raised: f"{raised.type}: {raised.message}" if raised.message else raised.type,
}
