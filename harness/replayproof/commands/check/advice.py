"""Why each thing that `check` can find happens, and what to do about it."""

from replayproof.model.verdicts import Hazard

_USE_A_KEY = (
    "Give the effect an idempotency key made of the thread id and a business id, "
    "and name it: --effect E:key=ARGUMENT."
)

REPEAT_ON_RESUME = Hazard(
    "A node runs again from its first line when it is resumed or retried.",
    "Move the effect to a node of its own after the one that calls interrupt(), or into a @task; "
    "ask one question per node. Or give it an idempotency key and name that: --effect E:key=ARGUMENT. "
    "If the named node or tool is itself the one that asks, name the call: inside it instead.",
    documented=True,
)
REPEAT_AFTER_KILL = Hazard(
    "The process died after the effect and before the checkpoint that records it, so the task ran again.",
    f'{_USE_A_KEY} durability="sync" narrows the window, and cannot close it.',
    documented=True,
)
REPEAT_IN_RACE = Hazard(
    "LangGraph does not lock a thread, so both reviewers' processes ran the same task.",
    f"Take a lock on the thread around each resume. {_USE_A_KEY}",
    documented=False,
)
KEY_CHANGES = Hazard(
    "The idempotency key is new on each attempt, so the provider cannot tell a repeat from a new request.",
    "Build the key from the thread id and a business id, never from uuid4(), the time or a model's call id.",
)
IGNORED_REJECTION = Hazard(
    "The effect does not depend on the answer.",
    "Test the answer strictly, and route a rejection past the effect. "
    "Leave out of --effect what is meant to fire on both branches.",
)
IGNORED_GATE = Hazard(
    "The thread went on to the next question, and an approval there was enough.",
    "Route a rejection past the effect. If this question guards something else, name that with --effect.",
    documented=False,
)
CHANGED_TYPE = Hazard(
    "The saver does not bring this value back as the type that it had before the pause.",
    "Keep lists, dicts and importable pydantic models in the state, and convert where the value is used.",
)
LOST_BY_RESTART = Hazard(
    "The run depends on something that lives only in the process: a global, a cache, the order of a set.",
    "Keep all that is needed after the pause in the state, or in a durable store.",
)
LOST_BY_RELEASE = Hazard(
    "One release does not take up the other's checkpoint as it was meant.",
    "Let waiting threads finish before you switch, or rehearse them with replayproof audit.",
)
LOST_ANSWER = Hazard(
    "The process died while acting on an answer that was not saved yet, so the human is asked again.",
    'Record each answer in your own table before resuming, and deliver it again. durability="sync" helps.',
    documented=False,
)
OTHER_OUTCOME = Hazard(
    "After the kill, the run did not end as the control did.",
    "Make each node safe to run twice, and keep what it needs in the state rather than in the process.",
)
CONFLICT = Hazard(
    "Both reviewers' decisions were carried out. Neither got an error, and the state keeps only the last.",
    "Take a lock on the thread around each resume, and refuse an answer when its question is no longer open.",
    documented=False,
)
IDS_FAIL = Hazard(
    "In this release, answers that are given by interrupt id do not reach all of this graph's questions.",
    "Ask one question per node, or upgrade LangGraph.",
    documented=False,
)
ANSWERS_THE_NEXT = Hazard(
    "An answer that is delivered again goes to whichever question is open by then.",
    "Ask one question per node, resume by interrupt id, and refuse an answer whose question is not open.",
    documented=False,
)
