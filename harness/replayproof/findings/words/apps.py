"""The words for what an app does wrong."""

from collections.abc import Callable, Sequence
from typing import Any

from replayproof.findings.words.entries import Advice, IfFact, entry
from replayproof.judging.faults import TWO_REQUESTS
from replayproof.report.wording import listed

MISHAPS = {
    "kill": "a kill",
    "stop": "a SIGTERM",
    "stale answer": "an approval that comes after a new question",
    "torn": "a kill inside a save",
    "cut": "a lost connection to the database",
    "cut off": "a lost connection to the database",
    "failure": "an exception that follows the call",
    "drop": "a dropped stream",
    "cancel": "a cancelled request",
    "race": "two reviewers at once",
    "second delivery": "an answer that is delivered twice",
    "answers by id": "answers that are given by id",
    "edit": "`update_state` while it waits",
    "fork": "a fork",
    "order": "parallel work that arrives in another order",
    "delay": "a wait of some days",
    "new turn": "a second turn",
    "two turns": "two turns at once",
    "other answer": "a generated answer",
    "second thread": "a second thread's requests",
    "unanswered": "a message typed over the open question",
}
_KEY = (
    "an idempotency key made of the thread id and a business id, if its provider honours one, "
    "and name that: `--effect {subject}:key=ARGUMENT`"
)
_DOOR = "`replayproof init . --door sqlite` writes a door that does. Test it with `--through door.py:Door`."
_LOCK = (
    "Hold a lock on the thread around each resume, and refuse an answer whose question is no longer open. "
    f"{_DOOR}"
)
_OF_THE_SAVER = {
    "torn": Advice(
        "The saver stores one call in several requests or commits, and a kill between them leaves half of "
        "it. LangGraph takes a task with any saved write for finished, even if the write that leads on is "
        "missing.",
        "Use a saver whose `put` and `put_writes` are atomic, as those for SQLite and PostgreSQL are. The "
        "app does not end this way when it is killed just before or after the call.",
    ),
    "cut off": Advice(
        "When the connection broke, half a save was left, or the error was swallowed: by the saver, or by a "
        "node around a subgraph.",
        "Let the database's errors reach the caller, and use a saver that passes `replayproof run sweep`.",
    ),
}
_NO_APPROVAL = "If this question is no approval, give its --answer as its --reject too."
_ONLY_A_YES = "Go on only if the answer equals the approval, and take all else for a no, or ask again."
_INHERITED = "A fresh thread with this turn's input works out another value."
_CLEAR_IT = "Clear that value when a turn begins. If it is meant to carry over, accept this finding."
_LET_IT_END = "Give a rejection a way to the end of the graph that does not raise."
_STABLE_KEY = "Build the key from the thread id and a business id"
_SORT = "Sort a set before you go through it, and use `hashlib` in place of `hash()`."
_NAME_THE_EFFECTS = (
    IfFact(
        "is_guessed_effect", " Every tool counts as an effect until you name those that matter with --effect."
    ),
)
_NAME_THE_WRITE = (
    "If twice is harmful, name it to have it judged: `--effect {effect}`. If it is not, accept this finding."
)

# The gravest first: what is done unapproved or twice, then what is lost, then the rest.
CODES = {
    "answer-ignored": entry(
        "rejecting at {node} stops nothing: {effects:plain} is called all the same",
        {
            "too late": Advice(
                "The call is made before this question is answered.",
                "Move the call behind the question, or the question in front of the call. If the question "
                "guards another call, name that with --effect.",
            ),
            "library": Advice(
                "The question is asked inside a library, and the call does not depend on its answer.",
                "Check that the tool which makes this call is on the approval list, and that --reject has "
                "the form that the library takes for a rejection.",
            ),
            "breakpoint": Advice(
                "The run goes on to the call after this rejection, as it does after an approval.",
                "Have a router or the node read what the rejection sets, and leave the call out.",
            ),
            "gives in": Advice(
                "The app asks again after a rejection, and makes the call once it has been rejected "
                "{rounds} times.",
                "When the rounds are used up, end or escalate without the call.",
                "after {rounds} rejections at {node}, {effects:plain} is called all the same",
            ),
            "edge beside route": Advice(
                "Fixed edges lead from the question to the call: {edges:arrows}. They are followed whatever "
                "a goto or a router chooses.",
                "Remove the fixed edge that stands beside the goto or the router.",
            ),
            "truthy": Advice(
                "The call is made on both answers, and the rejection is a value that Python takes for true.",
                "Make the call depend on this answer. If the code says `if answer:`, compare it with the "
                f"approval instead. {_NO_APPROVAL}",
            ),
            "fixed edge": Advice(
                "Fixed edges lead from the question to the call: {edges:arrows}. No node on the way holds it "
                "back.",
                f"Put a router that reads the answer in place of one of these edges. {_NO_APPROVAL}",
            ),
            "": Advice(
                "The call is made whether this answer is the approval or the rejection.",
                f"Make the call depend on this answer. {_NO_APPROVAL}",
            ),
        },
    ),
    "effect-ungated": entry(
        "no rejection stops {subject:plain}",
        {
            "detour": Advice(
                (
                    "In another conversation the app asks before this call. In this one",
                    IfFact("tool", " the tool {tool} makes it, and"),
                    " nobody is asked.",
                ),
                "Lead this way through the question too. If it is policy, declare it as a path.",
                (
                    "{subject:plain} needs no approval ",
                    IfFact("changes", "when {changes}"),
                    IfFact("is_guessed", "on the guessed input"),
                ),
            ),
            "unshown": Advice(
                "The model's message has several tool calls. The question shows another of them, and its "
                "approval also runs the tool {tool}.",
                "Show every call of the message in the question, or ask once for each.",
                "{subject:plain} runs on the approval of another call, and nobody sees it",
            ),
            "before": Advice(
                "It is called before the turn's first question is answered.",
                "If it needs approval, move it behind the question. If not, say so: "
                "`--effect {subject}:ungated`.",
            ),
            "": Advice(
                "It is called after the answers, whichever one of them is a rejection.",
                "Make it depend on the answer. If it is meant to happen either way, say so: "
                "`--effect {subject}:ungated`.",
            ),
        },
    ),
    "answer-misread": entry(
        "at {node}, the answer {answer} lets {effects:plain} through",
        {
            "": Advice("It is no approval, and the app takes it for one.", _ONLY_A_YES),
            "no call": Advice(
                "It is no approval, and the run goes on as it does after one.",
                _ONLY_A_YES,
                "at {node}, the answer {answer} counts as an approval",
            ),
        },
    ),
    "edit-ignored": entry(
        "the reviewer's edit at {asked} is ignored: {subject:plain} gets the old value",
        {
            "": Advice(
                "The answer changes what the question showed, and the call is made with what it showed.",
                "Have the call read the edited value, or do not offer the edit.",
            )
        },
    ),
    "threads-interfere": entry(
        "a thread acts differently when another one is in its process",
        {
            "": Advice(
                "It differs from its run alone, and from one with the second thread in other processes. So "
                "the two share something in the process.",
                "Keep what belongs to one thread in its state, and not in a global, a default argument, a "
                "cache or an attribute of a node's object.",
            )
        },
        details="departures",
    ),
    "turn-inherits-result": entry(
        "a later turn calls {subject:plain} with the earlier turn's value",
        {
            "": Advice(_INHERITED, _CLEAR_IT),
            "result": Advice(_INHERITED, _CLEAR_IT, "a later turn ends with the earlier turn's {subject}"),
        },
        details="change",
    ),
    "turn-skips-question": entry(
        "a later turn calls {subject:plain} without asking at {skipped}",
        {
            "chosen": Advice(
                "The earlier answer stands for later turns too. After another approval that the question "
                "offers, the app asks again.",
                'If that is what this answer means, as "always" does, accept this finding.',
            ),
            "standing": Advice(
                "The earlier approval stands for this turn. With some other input, a later turn asks again.",
                "If an approval is meant to cover such turns, accept this finding.",
            ),
            "": Advice(
                "Something that the earlier turn left in the thread, such as its answer, stands in for a new "
                "approval.",
                "Ask on every turn, or clear the decision when a turn begins or once it has been acted on.",
            ),
            "open": Advice(
                "The earlier turn was left unfinished, and an approval that it had been given stands in for "
                "a new one.",
                "Refuse new input while a turn is unfinished, or start it on a new thread.",
            ),
        },
        also=_NAME_THE_EFFECTS,
    ),
    "answer-misrouted": entry(
        "an answer reaches a question at {node} that it was not given for",
        {
            "seed": Advice(
                "Answers are matched to the `interrupt()` calls of one task by position, and the order of "
                "these calls depends on the hash seed, which is new in each process.",
                _SORT,
            ),
            "order": Advice(
                "Answers are matched to the `interrupt()` calls of one task by position, and on resume these "
                "calls can come in another order.",
                "Ask in a fixed order: all at once in one `interrupt()`, or each in a task of its own, as "
                "with `Send`.",
            ),
            "unasked": Advice(
                "LangGraph hands this `interrupt()` call an answer although nobody was shown its question.",
                "Ask one question in each node.",
            ),
            "": Advice(
                "After {hows:mishaps}, an answer goes to whichever question is open by then.",
                f"Resume by interrupt id, and refuse an answer whose question is not open. {_DOOR}",
            ),
        },
    ),
    "question-changed": entry(
        "{effects:plain} gets a value that the reviewer at {node} never saw",
        {
            how: Advice(
                f"A resume runs the node again from its first line, and {what}.",
                "Make the value in an earlier node or in a `@task`, so that the question and the call read "
                "one stored value.",
            )
            for how, what in {
                "model": "the model is asked again for what the question showed",
                "stub": (
                    "calls the stubbed function again for what the question showed. The real one may give "
                    "another value"
                ),
                "": "what the question showed comes out differently",
            }.items()
        }
        | {
            how: Advice(
                f"{{node}} returns {what}, and the reducer of {{subject:plain}} adds that to what it already "
                "holds.",
                remedy,
                "{effects:plain} gets more than the reviewer approved, since {node} doubles {subject:plain}",
            )
            for how, what, remedy in [
                (
                    "echo",
                    "the value that it was given",
                    "Return only what is new. If {node} is a subgraph, give it an output schema without "
                    "that key.",
                ),
                (
                    "reducer",
                    "at least as much as the key holds",
                    "Return only what is new. If all of it is, add it before the question.",
                ),
            ]
        },
    ),
    "question-swallowed": entry(
        "`interrupt()` is reached in {node}, but the run does not wait and nobody is asked",
        {
            "": Advice(
                "`interrupt()` pauses by raising `GraphInterrupt`, and something on the way up catches that: "
                "an `except Exception`, a tool wrapper or an error handler.",
                "Let `GraphBubbleUp` pass through it, or ask in a node outside it.",
            )
        },
    ),
    "effect-repeated": entry(
        "{subject:plain} is called twice for one request or approval",
        {
            "asks later": Advice(
                "It comes before an `interrupt()` in the same task, and a resume runs {node} again from its "
                "first line.",
                "Move the call to a node of its own or into a `@task`. If it needs approval, put it after "
                "the question.",
            ),
            "uneven branches": Advice(
                "Branches of unequal length lead to {node}, so it runs once for each.",
                'Join the branches with `add_edge(["a", "b"], ...)` or `defer=True`.',
            ),
            "second task": Advice(
                "Two tasks make the same call with no answer between them.",
                "Make the call in one place. If both are meant, pass something that tells the two apart.",
            ),
            "unsaved task": Advice(
                "Its task had finished, but LangGraph runs it again on resume. It does so with the tools "
                "beside one that asks, with a node around a subgraph and, on some releases, inside a "
                "subgraph.",
                f"Make the call in a node of its own, in a step that does not pause. Or give it {_KEY}.",
            ),
            **{
                how: Advice(
                    "After {hows:mishaps}, its task runs in both requests.",
                    _LOCK,
                    "{subject:plain} is called twice after {hows:mishaps}",
                )
                for how in TWO_REQUESTS
            },
            "": Advice(
                "After {hows:mishaps}, its task runs again although the call was already made.",
                f"Give the call {_KEY}.",
            ),
        },
        also=_NAME_THE_EFFECTS,
    ),
    "key-unstable": entry(
        "{subject:plain} is attempted twice under different idempotency keys",
        {
            "random id": Advice(
                "The key holds a random UUID that is new on each attempt.",
                f"{_STABLE_KEY}, or call `uuid4()` in an earlier node and keep its value in the state.",
            ),
            "same process": Advice(
                "The key is new on another attempt, even within one process.", f"{_STABLE_KEY}."
            ),
            "": Advice(
                "The key is another when a new process makes the call again.",
                f"{_STABLE_KEY}. If you need a digest, use `hashlib`: `hash()` differs in each process.",
            ),
            "days later": Advice(
                "The key is another when the call is made again days later.",
                f"{_STABLE_KEY}, and leave the date out.",
            ),
        },
        also=_NAME_THE_EFFECTS,
    ),
    "key-reused": entry(
        "two different calls of {subject:plain} share one idempotency key, so the provider drops the second",
        {
            "": Advice(
                "The key does not hold what tells the calls apart.",
                "Add the business id of each call to the key, such as the item's or the request's.",
            ),
            "second thread": Advice(
                "Two threads with different inputs make the same key.",
                f"{_STABLE_KEY}.",
                "two threads call {subject:plain} with one idempotency key, so the provider drops the second",
            ),
        },
        details="change",
        also=_NAME_THE_EFFECTS,
    ),
    "retry-repeats": entry(
        "a retry calls {subject:plain} again",
        {
            "": Advice(
                "When an error follows the call, the retry runs {node} or its tool again, call included.",
                f"Give the call {_KEY}. Or take the retry off it.",
            )
        },
        also=_NAME_THE_EFFECTS,
    ),
    "answers-conflict": entry(
        "one reviewer approves at {node}, another rejects, and both decisions are carried out",
        {
            "": Advice(
                "LangGraph takes no lock on a thread. Neither gets an error, and the state keeps the last.",
                _LOCK,
            )
        },
    ),
    "turn-lost": entry(
        "two turns arrive at once, both succeed, and the thread keeps only one",
        {
            "": Advice(
                "LangGraph takes no lock on a thread. Both go on from one checkpoint, and the later one "
                "knows nothing of the other.",
                f"Hold a lock on the thread around each turn. {_DOOR}",
            )
        },
    ),
    "question-lost": entry(
        "after `update_state`, the thread waits at {node} but its question is gone",
        {
            "edit": Advice(
                (
                    "`update_state` writes a new checkpoint, and the question stays with the old one.",
                    IfFact("is_unlisted", " `get_state` lists no question."),
                    IfFact("is_dropped", " An answer by its id is dropped."),
                ),
                f"After an edit, continue the thread so that it asks again. {_DOOR}",
            ),
            "stalled": Advice(
                "Its run was cut short, and nothing continues it. The server shows it as busy or with no "
                "question, and the same answer again does not move it.",
                f"Continue each unfinished thread when the server starts, and after a run is cut. {_DOOR}",
                "after {hows:causes}, the thread neither runs nor shows a question",
            ),
            "refused": Advice(
                "The checkpoint holds the question, and the server's own record says otherwise.",
                f"Go by the checkpoint to tell whether a thread waits. {_DOOR}",
                "after {hows:causes}, the thread waits, and the server turns its answer down",
            ),
        },
    ),
    "caller-changes-result": entry(
        "the graph is right when it is called directly, and wrong through this code",
        {
            "": Advice(
                "The same inputs and answers, given to the graph itself, do not lead to this.",
                f"Pass each answer on as it is, to the question that it was given for. {_DOOR}",
            )
        },
        details="departures",
    ),
    "goto-beside-edge": entry(
        "{node} returns a goto to {chosen}, and a fixed edge runs {also} too",
        {
            "": Advice(
                "A goto adds to a node's fixed edges, and does not replace them.",
                "Remove the fixed edge, and return a goto on every way out. If both are meant, accept this "
                "finding.",
            )
        },
    ),
    "expectation-failed": entry(
        "your assertion {subject:plain} fails",
        {
            "": Advice(
                "It fails on the conversation that you gave, with no mishap.", "Follow the steps to see why."
            ),
            **dict.fromkeys(
                MISHAPS,
                Advice(
                    "It fails after {hows:mishaps}.",
                    "Make the app safe against that, or accept this finding.",
                ),
            ),
            **dict.fromkeys(TWO_REQUESTS, Advice("It fails after {hows:mishaps}.", _LOCK)),
        },
        details="message",
    ),
    "pause-changes-result": entry(
        "pausing changes what the run does",
        {
            "seed": Advice(
                "Runs with one hash seed agree, and runs with two do not. Each process has its own, which "
                "decides the order of a set of strings and the value of `hash()`.",
                _SORT,
                "what the run does depends on the process's hash seed",
            ),
            "restart": Advice(
                "After a restart it differs from a run in one process. It depends on something that lives "
                "only in the process.",
                "Keep all that is needed after the pause in the state, and not in a global or a cache.",
            ),
            "release": Advice(
                "One release does not take up the other's checkpoint as it was meant.",
                "Let waiting threads finish before you switch, or rehearse them with `replayproof audit`.",
            ),
            "": Advice(
                "It differs from a run whose questions are answered on the spot. A resume brings back only "
                "what nodes and tasks returned, and runs the code before `interrupt()` again.",
                "Return each change instead of making it in place, and make the code before `interrupt()` "
                "safe to run twice.",
            ),
        },
        details="departures",
        also=_NAME_THE_EFFECTS,
    ),
    "work-lost": entry(
        "the run ends without its step {node}, and raises nothing",
        {
            "edit": Advice(
                "`update_state` writes a new checkpoint and works out the next step from the edges alone, so "
                "a `Command(goto=...)` or a `Send` that was pending is gone.",
                "Route with an edge or a router that reads the state, or continue with `Command(update=...)` "
                "in place of `update_state`.",
            ),
            "subgraph": Advice(
                "`update_state` on the parent gives the subgraph's task a new id, so it begins anew and "
                "waits at the same place.",
                "Edit the subgraph's own state, with the config from `get_state(subgraphs=True)`, or ask "
                "with `interrupt()` and send the change as the answer.",
                "an edit restarts the subgraph {node}, so the thread never gets past its pause",
            ),
            **_OF_THE_SAVER,
            "": Advice(
                "After the call failed, its step counted as finished with nowhere to go.",
                "If a router makes the call, move it to a node, and let the router only read the state.",
            ),
        },
    ),
    "writes-differ": entry(
        "the saver does not keep writes that reach it before their checkpoint",
        {
            "early": Advice(
                "LangGraph saves in the background, so a step's questions and results can overtake a slow "
                "`put`. The app ends as it should when the same saves arrive in order.",
                "Have the saver accept writes for a checkpoint that it does not have yet, and keep them in "
                "`put`. `replayproof run saver` tests that.",
            )
        },
        details="departures",
    ),
    "run-raises": entry(
        "a rejection makes the run raise {subject:plain}",
        {
            "acted": Advice(
                "The call is made, and {node} raises after it. Whoever tries again makes the call again.",
                "Refuse such a value before the call.",
                "when {changes}, the run raises {subject:plain} after it has called {effects:plain}",
            ),
            "stored": Advice(
                "The step that took the rejection is saved, and {node} raises after it.", _LET_IT_END
            ),
            "": Advice("It raises in {node}, while it handles the rejection.", _LET_IT_END),
        },
        details="raised",
    ),
    "state-invalid": entry(
        "{node} stores a value in {subject:plain} that the state's schema refuses",
        {
            "": Advice(
                "LangGraph validates the state when it loads it for a node, and not when a node writes to "
                "it. So the error comes in a later node or turn, for as long as the value is there.",
                "Return a value that fits the schema, or widen the schema.",
            )
        },
    ),
    "store-not-durable": entry(
        "the app's own saver does not keep a waiting thread",
        {
            "restart": Advice(
                "A thread waited, and the server was stopped and started. It no longer knows the thread.",
                "Give it a durable saver, such as `PostgresSaver`.",
                "a restart of the server loses every waiting thread",
            ),
            "crash": Advice(
                "A thread waited, and the server was killed and started. It no longer knows the thread.",
                "Use a server that saves a thread before it shows its question.",
                "a crash of the server loses the waiting threads",
            ),
            "relative path": Advice(
                "Its {saver} has a relative path, so a process that starts in another folder, or in a new "
                "container, finds no threads. The other cases do not test that.",
                "Give it an absolute path on a volume that outlives a deploy.",
                "the app's own saver has a relative path, so a deploy can lose every waiting thread",
            ),
            "": Advice(
                "As it is loaded here, the graph has its own {saver}, which keeps threads in the process. "
                "The other cases ran on a durable store in its place.",
                "Compile it with a durable saver, such as `PostgresSaver`. If your server does, name the "
                "builder, the factory or the `langgraph.json` that it uses.",
                "the app's own saver is in memory, so a restart loses every waiting thread",
            ),
        },
    ),
    "thread-jams": entry(
        "the thread jams: its next turn raises {subject:plain}",
        {
            "finished": Advice(
                "The earlier turn came to its end. This one raises in {node}, although a new thread takes "
                "its input.",
                "Reset what a turn leaves in the state when the next begins. If a thread is meant for one "
                "turn only, say so: `--skip turns`.",
            ),
            "other answer": Advice(
                "LangGraph stores an answer before the node has accepted it, and hands the node that one "
                "again in place of the next.",
                "Do not raise on a bad answer. Check it before you resume, or call `interrupt()` again in a "
                "loop.",
                "at {node}, the answer {answer} raises {subject:plain} and jams the thread: a valid one then "
                "raises too",
            ),
            "raised": Advice(
                "A turn raises when {changes}, and the next one, with the usual input, raises on what it "
                "left.",
                "Refuse such a value before it is stored, or clear up when a turn begins.",
            ),
            "": Advice(
                "After {hows:mishaps}, the turn is unfinished, and the next one raises on what it left.",
                "When a turn begins, close what the last one left open, or refuse new input until it has "
                "ended.",
            ),
        },
        details="raised",
        also=(IfFact("has_open_tool_call", " Here a tool call has no result: give it a `ToolMessage`."),),
    ),
    "type-changed": entry(
        "{subject:plain} comes back from the store as another type",
        {
            "": Advice(
                "The saver does not bring this value back as the type that it had before the pause.",
                "Keep lists, dicts and importable pydantic models in the state, and convert where the value "
                "is used.",
            )
        },
        details="change",
    ),
    "effect-unnamed": entry(
        "{write:write} that nobody named happens twice",
        {
            "resume": Advice("A resume or a retry runs {node} again from its first line.", _NAME_THE_WRITE),
            **dict.fromkeys(
                TWO_REQUESTS, Advice("After {hows:mishaps}, {node} runs again.", f"{_NAME_THE_WRITE} {_LOCK}")
            ),
            "": Advice("After {hows:mishaps}, {node} runs again.", _NAME_THE_WRITE),
        },
    ),
    "recovery-differs": entry(
        "after {hows:mishaps}, the run does not end as it otherwise does",
        {
            "": Advice(
                "What was done or held in the process before the mishap changes what happens after it.",
                "Make each node safe to run twice, and keep what it needs in the state rather than in the "
                "process.",
            ),
            **dict.fromkeys(TWO_REQUESTS, Advice("The second request is carried out too.", _LOCK)),
            **_OF_THE_SAVER,
            "order": Advice(
                "Saved results are matched to `@task` calls by position, and these calls can come in another "
                "order.",
                "Call tasks in a fixed order, from one place, and wait for them afterwards.",
            ),
            "answers by id": Advice(
                "In this release, answers that are given by interrupt id do not reach all of this graph's "
                "questions.",
                "Ask one question in each node, or upgrade LangGraph.",
            ),
        },
        details="departures",
    ),
    "fork-differs": entry(
        "a fork from the pause at {node} carries something from the branch that it left",
        {
            "": Advice(
                "A fork goes back in the checkpoints only. The cross-thread store, the process and, on some "
                "releases, saved answers keep what the other branch put there.",
                "Keep what belongs to one branch in the state.",
            ),
            "turn": Advice(
                "A fork goes back in the parent's checkpoints only. A subgraph that is compiled with "
                "`checkpointer=True`, the cross-thread store and the process keep what the other branch put "
                "there.",
                "Keep what belongs to one branch in the parent's state.",
                "a fork from an earlier turn carries something from the branch that it left",
            ),
        },
        details="departures",
    ),
    "answer-lost": entry(
        "after a kill, the reviewer is asked again at {node}",
        {
            "": Advice(
                "The process died while acting on an answer that was not saved yet.",
                "Record each answer with its interrupt id before resuming, and deliver it again by "
                f"interrupt id. A bare answer goes to whichever question is open by then. {_DOOR}",
            )
        },
        also=(IfFact("saves_late", ' `durability="sync"` makes this rarer.'),),
    ),
}
_WRITES = {
    "file": "a write to a file",
    "database": "a write to a database",
    "request": "a request",
    "subprocess": "a subprocess",
}


def _plain(effects: str | Sequence[str]) -> str:
    """`call:billing.refund` as `billing.refund`, and `tool:refund` as `the tool refund`."""
    if not isinstance(effects, str):
        return listed(map(_plain, effects))
    kind, _, name = effects.partition(":")
    return name if kind == "call" else f"the {kind} {name}" if kind in ("tool", "node") else effects


FORMS: dict[str, Callable[[Any], str]] = {
    "plain": _plain,
    "mishaps": lambda hows: listed((text for how, text in MISHAPS.items() if how in hows), "or"),
    "causes": lambda hows: listed(
        (text for how, text in MISHAPS.items() if any(own.endswith(f"/{how}") for own in hows)), "or"
    ),
    "write": _WRITES.__getitem__,
    "arrows": " -> ".join,
    "place": lambda nodes: ", ".join(nodes) or "the end",
}
