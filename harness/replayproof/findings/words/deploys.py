"""The words for what a deploy does to stored threads. A `how` that starts with "deploy" is a rehearsal's."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from replayproof.findings.words.entries import Advice, IfFact, Text, parts_of
from replayproof.report.wording import counted

# The parts of a `how` that an audit's JSON gives as a reason's `topic`.
TOPICS = frozenset(
    {"approval-list", "middleware", "refused", "send", "stalls", "subgraph", "upgrade"}
    | {"alone", "astray", "guessed", "inverted", "later", "meant", "misread", "shown", "unseen"}
    | {"hindered", "machine", "masked", "raises", "unguessed", "unplayed", "unwitnessed"}
)
FURTHER_CAUSES = "further causes of this kind, which the list of threads names"
_MOST_PATHS = 3
_BEFORE = (
    IfFact("ways", "{ways:ways}, "),
    IfFact("inside", 'inside "{inside}": '),
    IfFact("key", 'in "{key}", '),
    IfFact("is_in_work", "in a stored input, result or answer, "),
    IfFact("is_in_question", "in the open question, "),
)
_AFTER = (
    IfFact("lacking", "; the thread lacks {lacking:paths}, which a fresh one has"),
    IfFact("stale", "; the thread holds another {stale:paths} than a fresh one"),
)
_IF_A_GUESS = IfFact(
    "is_guess", " This rests on the names in your code: a rehearsal with --old and --effect can overrule it."
)


_OR_MIGRATE = " Or name the change in a mapping, and move them with `replayproof migrate --mapping FILE`."
MOVABLE = frozenset(
    {"node-missing", "join-never-fires", "breakpoint-stuck", "key-renamed", "key-missing", "key-defaulted"}
    | {"key-dropped", "value-type", "value-rejected", "class-missing", "field-missing", "field-renamed"}
    | {"resume-raises"}
)
"""The faults that a mapping can mend."""


def _advice(
    cause: str, remedy: str, summaries: Text | Mapping[str, Text], code: str = ""
) -> dict[str, Advice]:
    """The same advice for each `how` of `summaries`. `code` is the name that `causes[]` has for them."""
    by_how = summaries if isinstance(summaries, Mapping) else {"": summaries}
    return {
        how: Advice(cause, (remedy, _IF_A_GUESS), (*_BEFORE, *parts_of(summary), *_AFTER), "values", code)
        for how, summary in by_how.items()
    }


_DRAIN = "or let these threads finish on the old code first."
_KEEP_THE_NODE = f"Keep a node under the old name, with its edges, {_DRAIN}"
_NOT_THE_APP = "This says nothing about the app, and the thread could not be judged."
_GIVE_IT = "Give that option, and run the audit again."
_NOTHING_PAST = "The rehearsal shows nothing past that point."
_CONFIRM = "Nothing, if this is meant. --show-values prints both."
_COMPARE = "Compare with --show-values. If the change is meant, name its path with --ignore."
_ALONE = "That is harmless if today's code treats these threads likewise.", "Give --old to find out."
_MEANT = "These threads get the new behaviour.", _CONFIRM
_NO_NODE = 'the thread is due to run "{node}", which the new graph lacks'
_STUCK = "cannot be passed once {gone:quoted} is gone from the graph"
_RAISES = ("the {side} code {raised:raises}", IfFact("line", " at {line}"), IfFact("node", ' in "{node}"'))
_CAUGHT = "{subject} raises {raised}, which the app catches"
_FIRES = "{subject} fires {after:times}, and {before:times} under the old code"
_NO_WITNESS = "and no fresh thread could be made to tell whether that is meant"
_UNDECIDED = "an approval and a rejection lead to the same, and in a fresh thread they do not"
_QUESTION = '{number:question} of "{node}"'
_MISREAD = {
    "swapped": "{subject} now runs on a rejection, and not on an approval",
    "node": 'the node "{subject}" now runs on a rejection, and not on an approval',
    "unstopped": "a rejection no longer stops {subject}",
    "same": "an approval and a rejection now lead to the same",
}
_REFUSED = "refused {refusal}. {refusal.remedy}"
_IGNORED, _DIFFER, _ASKED = (
    "rehearsal-answer-ignored",
    "rehearsal-effects-differ",
    "rehearsal-question-differs",
)
_INCONCLUSIVE = "rehearsal-inconclusive"

CODES: dict[str, dict[str, Advice]] = {
    "node-missing": _advice(
        "A resume raises nothing and skips the node. The thread looks finished, and if the node was inside "
        "a subgraph, the parent carries on without it.",
        _KEEP_THE_NODE,
        _NO_NODE,
    )
    | _advice(
        "A resume raises nothing and drops the work that was sent.",
        _KEEP_THE_NODE,
        {"send": 'a stored `Send` is addressed to "{node}", which the new graph lacks'},
    )
    | _advice(
        "A resume raises nothing and ends the run, so the answer is ignored and the tool never runs.",
        f"Keep the middleware in the agent's list under the same name, {_DRAIN}",
        {"middleware": _NO_NODE},
    ),
    "graph-missing": _advice(
        "The server has no graph to run these threads on.",
        "Keep the old name in `langgraph.json`. If another deployment serves it, name each graph "
        "with `#name`.",
        'the thread belongs to the graph "{subject}", which the new code lacks',
    ),
    "graph-uncertain": _advice(
        "The thread stores no `graph_id`, so it was given the verdict of the graph that suits it best.",
        "Audit each graph by its `#name`, and pick its threads with --thread.",
        "the thread also fits {subject}, which would harm it",
    ),
    "jammed-already": _advice(
        "Model providers refuse such a history, under the old code too. The deploy is not the cause.",
        "Have the code that calls the model give each such call a result in the prompt.",
        "the model's call of {tools:quoted} was never answered",
    )
    | _advice(
        "It cannot be continued today either. The deploy is not the cause.",
        "--show-values prints the message. Have the code accept what the thread holds.",
        {"deploy/raises": "the thread has failed, and under the old code it {raised:raises} again"},
    ),
    "unanswerable": _advice(
        'Aegra refuses an answer with 400 unless the status is "interrupted". The deploy is not the cause.',
        'Set the status to "interrupted" in the table "thread". The node runs again from its first line, so '
        "first see what the last run did.",
        'the thread waits for an answer, but its status in Aegra is "{subject}"',
    )
    | _advice(
        "Unless a run is at work on it this moment, its server was killed. Aegra then refuses every answer "
        "with 400, and without Redis nothing takes the run up again. The deploy is not the cause.",
        "Cancel the run, see what it did, and start one with no input, which goes on from the checkpoint.",
        {"busy": 'the thread has not finished, and its status in Aegra is "busy" with no live worker known'},
    ),
    "question-moved": _advice(
        "The middleware wants one decision for each listed call. It gets fewer, so the resume raises.",
        "Add the tool to the approval list once these threads have been answered, or have callers send a "
        "decision for its call too.",
        {"approval-list": "the question now covers {tools:quoted} too, and no answer does"},
    )
    | _advice(
        "An answer that is addressed to the old question's id reaches nothing.",
        f"Keep the plain node under this name and give the subgraph another, {_DRAIN}",
        {"subgraph": '"{node}" has become a subgraph, so its question gets a new id'},
    ),
    "question-removed": _advice(
        "The tool runs whatever the reviewer says, so a rejection does not stop it.",
        f"Keep the tool on the approval list, and the middleware's mode, {_DRAIN}",
        {"approval-list": "the approval middleware no longer asks about {tools:quoted} here"},
    ),
    "task-lost": _advice(
        "A resume ends without running the stored work.",
        f"Restore the node's edges and LangGraph's version, {_DRAIN}",
        {
            "": "{nodes:quoted} is due, but the new graph would not start it",
            "nothing": "the thread has stored work, but the new graph would start nothing",
        },
    ),
    "task-changed": _advice(
        "Stored results and answers belong to a task id that no longer comes up, so the work runs again.",
        "Keep the names of entrypoints, the names and order of `@task` calls, and the node's "
        f"joins, {_DRAIN}",
        {
            "question": "{nodes:quoted} gets a new task id, so its open question and earlier answers "
            "are lost",
            "finished": "{nodes:quoted} gets a new task id, so finished work runs again",
            "restart": '"{node}" gets a new task id, so its subgraph starts over',
            "order": '"{node}" calls other tasks before "{subject}", which then runs again',
            "again": '"{node}" calls "{subject}" more often, so another call may get the stored result',
            "uncalled": "{nodes:quoted} has stored the work of a `@task` that its new code is not "
            "seen to call",
        },
    ),
    "subgraph-lost": _advice(
        "The subgraph's progress and its open question are abandoned.",
        f"Keep calling the subgraph from this node, in its place and compiled as before, {_DRAIN}",
        {
            "": 'the subgraph of "{node}" has another `checkpointer` setting',
            "order": '"{node}" calls its subgraphs in another order',
        },
    ),
    "subgraph-unseen": _advice(
        "Its nodes and keys were not checked.",
        "Rehearse, or add the subgraph as a node or call it through a module-level name.",
        'the scan cannot find the subgraph that "{node}" calls',
    ),
    "join-never-fires": _advice(
        "The answer is used up, and the run ends normally without the node after the join.",
        f"List the join's sources as before, in the same order, {_DRAIN}",
        {
            "": 'the join into "{node}" waits for {absent:quoted}, which will not arrive',
            "gone": 'the join into "{node}" is gone, and nothing else leads there',
        },
    ),
    "breakpoint-stuck": _advice(
        "Every resume stops at the breakpoint again, with no error.",
        f"Keep the old node or key in the graph, even if unused, {_DRAIN}",
        {
            "": "the breakpoint before {nodes:quoted} " + _STUCK,
            "given": "an `interrupt_before` that callers give " + _STUCK,
        },
    ),
    "node-never-ran": _advice(
        "These threads go on without it. That is harmless if it is only a new name for a step that they ran.",
        f"If they need it, have a step after the wait do its work for threads which lack it, {_DRAIN}",
        '"{node}" lies behind the thread, which never ran it',
    ),
    "work-skipped": _advice(
        "These threads will never run it.",
        f"Keep a step after the wait that does the work for threads which lack it, {_DRAIN}",
        {
            "": '"{node}" lay ahead of the thread and now lies behind it',
            "cut off": "{nodes:quoted} lay ahead, and {kept:quoted} no longer leads there",
            "dead end": "no edge is seen to lead to {kept:quoted}, or on from there",
        },
    )
    | _advice(
        "These threads end without its work.",
        f"Make the route to it accept the values and the position that these threads have stored, {_DRAIN}",
        {
            "deploy": '"{node}" is skipped, which the old code and a fresh thread both run',
            "deploy/function": "{subject} is skipped, which the old code and a fresh thread both run",
        },
        "rehearsal-step-skipped",
    ),
    "work-repeated": _advice(
        "Its effects fire a second time.",
        f"Give its effects an idempotency key, {_DRAIN}",
        {
            "": '"{node}" has run and now lies ahead, so it runs again',
            "deploy": '"{node}" ran before the wait, and runs again after it',
        },
    ),
    "key-renamed": _advice(
        "The code ahead raises `KeyError` after the answer is used up, or goes on with a default.",
        "Keep the old key in the state, and read it where the new one has no value.",
        {
            "": 'the thread holds {held:quoted}, and the new code reads "{subject}"',
            "input": 'the stored input of "{node}" holds {held:quoted}, and it reads "{subject}"',
        },
    ),
    "key-missing": _advice(
        "The node raises `KeyError`, perhaps after the answer is used up.",
        f"Read the key with a default that suits these threads, {_DRAIN}",
        {
            "": '"{node}" reads "{subject}", which the thread lacks',
            "lost": '"{subject}" was written, but the checkpoint has lost its value',
        },
    ),
    "key-defaulted": _advice(
        "Nothing raises, but these threads go on with the default.",
        f"Confirm that the default suits them, {_DRAIN}",
        {
            "": '"{node}" reads the default of "{subject}", which has changed',
            "new": '"{node}" reads a default for "{subject}", which new threads have',
        },
    ),
    "key-dropped": _advice(
        "The value is gone from the thread at its next checkpoint.",
        "If anything still needs it, keep the key in the state until these threads have finished.",
        '"{subject}" is no longer in the state, so its stored value is lost',
    ),
    "channel-changed": _advice(
        "The stored value is lost or doubled, or the next write to it raises.",
        f"Keep the channel, reducer or `defer` setting, and put the new one under a new name, {_DRAIN}",
        {
            "": 'the new channel of "{subject}" does not restore its stored value',
            "defer": '"{node}" was triggered under another setting of `defer`',
            "deltas": '"{subject}" was stored as deltas, which its new channel ignores',
            "reducer": 'the reducer of "{subject}" raises {error:error} on its stored {held}',
            "merged": 'a stored write to "{subject}" is merged by another reducer than it was made for',
            "unmerged": 'merging the stored writes to "{subject}" raises {error:error}',
        },
    ),
    "value-type": _advice(
        "Nothing converts it, so the code ahead gets the old type.",
        f"Accept both types in the code ahead, {_DRAIN}",
        '"{path}" holds a value of type {subject} that its annotation does not allow',
    ),
    "value-names-node": _advice(
        "If a route is taken from this value, it leads nowhere.",
        "Map the old name to the new one in the routing function.",
        '"{subject}" holds the name of a node that the new graph lacks',
    ),
    "class-missing": _advice(
        "The code ahead gets plain data or `None` in place of the object.",
        "Leave an alias at the old module and name, such as `Order = Purchase`.",
        "{subject} cannot be loaded, so the value becomes {becomes:plain value}",
    ),
    "class-not-allowed": _advice(
        "The code ahead gets plain data in place of the object.",
        "Add the class to the serializer's `allowed_msgpack_modules`, or name it in the state's annotations.",
        "the serializer refuses {subject} and returns {becomes:plain value}",
    ),
    "class-in-script": _advice(
        "Under a server or any other entry point, the value becomes plain data.",
        "Define the class in a module that the script imports, and leave an alias in the script.",
        "{subject} was stored by a script, and loads only while the app is run as one",
    ),
    "field-missing": _advice(
        "Reading the field raises, perhaps after the answer is used up.",
        "Give the field a default, or read it with one.",
        {
            "": "{subject} loads without its required {absent:quoted}",
            "dict": '"{path}" lacks "{subject}", which the code ahead reads',
        },
    ),
    "field-renamed": _advice(
        "The stored value is silently replaced by the default.",
        "Accept the old name too. In a pydantic model: `Field(validation_alias=AliasChoices(new, old))`.",
        {
            "": "{subject} drops the stored {lost:quoted} and takes a default for {defaulted:quoted}",
            "dict": '"{path}" holds a field that it no longer declares, and the code ahead reads "{subject}"',
        },
    ),
    "field-dropped": _advice(
        "The stored value is lost.",
        "If anything still needs it, keep the field.",
        "{subject} drops the stored {lost:quoted}",
    ),
    "value-rejected": _advice(
        "LangGraph hides the error, and the code ahead gets a value that its class would not accept.",
        "Keep accepting the stored form: restore the member, field or type, or convert it in a validator.",
        {
            "": "{subject} rejects what was stored, so the value becomes {becomes:plain value}",
            "unvalidated": "{subject} loads unvalidated after {error:error}",
        },
    ),
    "value-changed": _advice(
        "The code ahead acts on another value than the one that was reviewed.",
        "Keep the field's type and an enum's values, and make validators leave a valid value as it is.",
        {
            "": '{subject} loads "{field}" as another value than was stored',
            "member": "a stored {subject} loads as another member",
            "converted": 'the state converts the {subject} in "{path}"',
        },
    ),
    "tool-missing": _advice(
        "An approval is used up, and the model is told that there is no such tool.",
        f"Keep a tool under the old name, {_DRAIN}",
        'the model has called "{subject}", and no tool of that name lies ahead',
    ),
    "tool-changed": _advice(
        "The call that is approved fails, or runs with other arguments than the reviewer saw.",
        f"Keep the tool's parameters, and give new ones a default, {_DRAIN}",
        {
            "": (
                'the tool "{subject}" ignores an argument of the stored call',
                IfFact("defaulted", ", and takes a default for {defaulted:quoted}"),
            ),
            "invalid": 'the tool "{subject}" refuses the stored call with {error:error}',
        },
    ),
    "resume-raises": _advice(
        "The thread cannot be resumed, and `get_state` may raise too.",
        "Give new fields of the state a default, and keep accepting the stored types.",
        {
            "": "taking up the thread raises {error:error}",
            "step": "building the state for the next step raises {error:error}",
            "turn": "building the state for the next turn raises {error:error}",
        },
    ),
    "unreadable": _advice(
        "The thread cannot be resumed, nor can it be told whether it has finished.",
        "If the database is encrypted or pickled, give --serializer or `--var LANGGRAPH_AES_KEY`. "
        "If the saver or its serializer has changed, give --old, which tells whether today's code reads it. "
        "Otherwise compare the thread's rows with a backup.",
        {
            "": "loading the latest checkpoint raises {error:error}",
            "only subgraphs": "the thread has checkpoints of subgraphs, but none of its own",
            "fields": "the latest checkpoint lacks some of a checkpoint's fields",
            "metadata": "the latest checkpoint's metadata is no mapping",
        },
    )
    | _advice(
        "The thread is not damaged. The new code's saver or serializer cannot read what the old one wrote.",
        f"Keep the saver's version and the serializer's settings, {_DRAIN}",
        {"upgrade": "the old code loads the thread, and the new code raises {error:error}"},
    )
    | _advice(
        "A resume would do the same. Loading a thread runs the constructors and validators of its classes.",
        "Call `get_state` on one of these threads to see where it stops. If it is only slow, "
        "raise --timeout.",
        {"stalls": "loading the thread hangs, or ends the process"},
    ),
    "old-format": _advice(
        "The scan may miss what an upgrade does to it.",
        "Rehearse with --old-env.",
        "the checkpoint predates LangGraph 0.4, and the scan does not know all of its format",
    ),
    "run-raises": _advice(
        "The resume fails, perhaps after the answer is used up.",
        "Make that line accept what stored threads hold and what callers send; --show-values prints the "
        "message. If callers change their answers with this deploy, give --old-answer and --old-reject.",
        {"deploy": _RAISES, "deploy/caught": _CAUGHT},
        "rehearsal-raises",
    )
    | _advice(
        "No fresh thread gets further, so the guess may be at fault. If it is not, the resume fails.",
        "Give what your callers send: --answer and --reject, --then, --replies or --context.",
        {"deploy/guessed": ("with what was guessed, ", *_RAISES), "deploy/guessed/caught": _CAUGHT},
        "rehearsal-raises",
    ),
    "question-lost": _advice(
        "Nobody is shown the question any more.",
        f"Keep the waiting node's name and the edges into it, {_DRAIN}",
        {"deploy": "`get_state` no longer shows the open question"},
        "rehearsal-wait-lost",
    )
    | _advice(
        "These threads go on without an approval that all others need.",
        f"Ask it after the wait too, for threads that have not answered it, {_DRAIN}",
        {"deploy/later": "a later question is skipped, which the old code and a fresh thread both ask"},
        "rehearsal-wait-lost",
    ),
    "answer-ignored": _advice(
        "What the reviewer says has no effect, so a rejection does not stop the action.",
        "Keep asking threads that were asked: keep the `interrupt()` call and the condition that leads to "
        f"it, or the tool on the approval list, {_DRAIN}",
        {"deploy": f"the answer to {_QUESTION} is never taken"},
        _IGNORED,
    )
    | _advice(
        "The answer is taken, but does not decide as it did.",
        "Keep reading the answers that callers send. If they change with this deploy, give the new ones as "
        "--answer and --reject, and today's as --old-answer and --old-reject.",
        {f"deploy/misread/{sign}": summary for sign, summary in _MISREAD.items()},
        _IGNORED,
    )
    | _advice(
        "If callers send what was guessed, their answer no longer decides.",
        "Give --answer and --reject to be sure.",
        {f"deploy/guessed/{sign}": f"with guessed answers, {summary}" for sign, summary in _MISREAD.items()},
        _IGNORED,
    )
    | _advice(
        "An approval may be used up with nothing to come of it.",
        "Give the --answer that callers send, and name what it must do with --effect.",
        {
            "deploy/unseen": "an approval does what a rejection does, and fires no effect",
            "deploy/unseen/function": "an approval no longer runs {subject}, and is not seen to do "
            "anything else",
        },
        _IGNORED,
    )
    | _advice(
        "A rejection leads to an action that you named as needing approval.",
        "Test the answer before the call. If it is meant to fire whatever the answer, add `:ungated` to it.",
        {
            "deploy/inverted": "{subject} fires on a rejection, and not on an approval",
            "deploy/inverted/unstopped": "a rejection does not stop {subject}",
        },
        _IGNORED,
    ),
    "answer-misrouted": _advice(
        "The reviewer answers one question, and the code takes it for another.",
        "Keep the order of the `interrupt()` calls, and ask anything new after them.",
        {
            "deploy": (
                f"the answer to {_QUESTION} goes to another question",
                IfFact("paths", ", which differs at {paths:paths}"),
            )
        },
        "rehearsal-answer-misdirected",
    ),
    "question-changed": _advice(
        "The reviewer saw the old question, or will be asked another.",
        _CONFIRM,
        {
            "deploy": _QUESTION + " reads differently at {paths:paths}",
            "deploy/next": "what is asked next differs at {paths:paths}",
        },
        _ASKED,
    )
    | _advice(
        *_ALONE, {"deploy/alone": "a later question is skipped, which a fresh thread is asked"}, _ASKED
    ),
    "key-changed": _advice(
        "The provider does not know the call for a repeat, and carries it out a second time.",
        f"Keep the old key for threads that began under the old code, {_DRAIN}",
        {"deploy": "{subject} may have been called already, and is called again with another {paths:paths}"},
        "rehearsal-key-changed",
    ),
    "answer-format": _advice(
        "Each code was rehearsed with its own. Callers that keep today's answers are misread, or raise.",
        "Change the callers with the deploy, or accept both forms. To be sure, give --answer and --reject.",
        {"deploy": "a yes is {before} to the old code, and {after} to the new"},
        "rehearsal-answer-format",
    ),
    "effects-differ": _advice(
        "The same answer leads to an action that neither today's threads nor new ones get.",
        f"Make the code ahead accept the values and the position that these threads have stored, {_DRAIN}",
        {
            "deploy": "{subject} is called as neither the old code nor a fresh thread calls it, "
            "at {paths:paths}",
            "deploy/count": f"{_FIRES}; a fresh thread shows that this is not meant",
            "deploy/undecided": _UNDECIDED,
        },
        _DIFFER,
    )
    | _advice(
        "This is what comes of an answer that is lost, ignored or misrouted.",
        "Repair that cause, which is listed for the same threads.",
        {"deploy/astray": _FIRES},
        _DIFFER,
    )
    | _advice(
        "The reviewer approves one thing, and another is done.",
        f"Act on the value that was shown, or ask these threads again after the stored question, {_DRAIN}",
        {
            "deploy/shown": "{subject} gets another {paths:paths} than the waiting reviewer was shown",
            "deploy/shown/fresh": "{subject} gets another {paths:paths} than the reviewer was shown, and "
            "than in a fresh thread",
            "deploy/shown/question": "{subject} gets a value that the reviewer was not shown: the stored "
            'question of "{asker}" differs at {paths:paths}',
        },
        _DIFFER,
    )
    | _advice(
        *_ALONE,
        {
            "deploy/alone": "{subject} gets another {paths:paths} than in a fresh thread, from a value that "
            "the thread lacks",
            "deploy/alone/count": "{subject} fires {after:times}, and {before:times} in a fresh thread",
            "deploy/alone/undecided": _UNDECIDED,
        },
        _DIFFER,
    )
    | _advice(
        *_MEANT,
        {
            "deploy/meant": "{subject} differs at {paths:paths}, as it does in a fresh thread",
            "deploy/meant/count": f"{_FIRES}; a fresh thread changes likewise",
        },
        _DIFFER,
    )
    | _advice(
        "The same answer leads to another action. The thread's input is not stored, or does not lead the old "
        "code back to where the thread stands.",
        _COMPARE,
        {
            "deploy/unwitnessed": "{subject} differs at {paths:paths}, " + _NO_WITNESS,
            "deploy/unwitnessed/count": f"{_FIRES}, {_NO_WITNESS}",
        },
        _DIFFER,
    ),
    "writes-differ": _advice(
        "Something that no --effect names is done another number of times.",
        "Name the function that does it with `--effect call:module.function`, to have its calls compared.",
        {"deploy": "there are {is_more:more} {subject:writes} than under the old code"},
        "rehearsal-writes-differ",
    ),
    "state-differs": _advice(
        "The same answer leads to another result.",
        _COMPARE,
        {
            "deploy": "the result differs at {paths:paths}",
            "deploy/lost": "the result differs at {paths:paths}, where the old code and a fresh thread agree",
        },
        "rehearsal-state-differs",
    )
    | _advice(
        *_MEANT,
        {"deploy/meant": "the result differs at {paths:paths}, as it does in a fresh thread"},
        "rehearsal-state-differs",
    ),
    "unstable": _advice(
        "Two plays of the same code differ there, so the old and the new cannot be compared.",
        "Script the source of chance with --replies, --stub or --setup, or name the path with --ignore.",
        {
            "deploy": "{paths:paths} varies from run to run",
            "deploy/arguments": "{paths:paths} of {subject} varies from run to run",
            "deploy/count": "how often {subject} fires varies from run to run",
        },
        "rehearsal-unstable",
    ),
    "inconclusive": _advice(
        f"{_NOTHING_PAST} The answer may not suit these threads, or they are broken already.",
        "--show-values prints the message. Give an --answer that they accept, and what the app needs: "
        "--context, --configurable, --var, --store-db.",
        {"deploy": _RAISES},
        _INCONCLUSIVE,
    )
    | _advice(
        _NOTHING_PAST,
        "Give the model's replies with --replies, or replace its client with --setup.",
        {
            "deploy/hindered": (*_RAISES, " after a model call that no scripted reply matches"),
            "deploy/hindered/caught": _CAUGHT,
        },
        _INCONCLUSIVE,
    )
    | _advice(
        _NOT_THE_APP, "Mend that, and run the audit again.", {"deploy/machine": "{trouble}"}, _INCONCLUSIVE
    )
    | _advice(
        "While anything is guessed, a value that may be a secret is masked. So the change was not seen.",
        "Give `--permit secrets`, or leave nothing to guess with --answer, --replies and --context.",
        {"deploy/masked": "a changed variable was masked like a secret in both codes: {variables}"},
        _INCONCLUSIVE,
    )
    | _advice(
        "What an approval does was not rehearsed.",
        "Give what your callers send: --answer and --reject.",
        {"deploy/unguessed": "no guessed answer decides anything, or leads to {nodes:quoted}"},
        _INCONCLUSIVE,
    )
    | _advice(
        "It was not continued.",
        "Give its next turn with --then.",
        {"deploy/unplayed": "the thread has no stored input to send again, or no readable rows"},
        _INCONCLUSIVE,
    ),
    "refused": _advice(
        _NOT_THE_APP,
        _GIVE_IT,
        {"": f"the app was {_REFUSED}", "loading": f"loading the thread's values was {_REFUSED}"},
    )
    | _advice(
        _NOT_THE_APP,
        _GIVE_IT,
        {
            "deploy/refused": f"a play was {_REFUSED}",
            "deploy/refused/database": "a play was refused the PostgreSQL database in {variables}. Give it a "
            "throwaway one: `--var '{subject}={{postgres}}'`.",
        },
        _INCONCLUSIVE,
    ),
    "alike": _advice(
        "They were not rehearsed, and are likely to be harmed in the same way.",
        "Repair what blocks the rehearsed ones, or leave out --sample.",
        {"deploy": "a thread of the same kind is blocked in rehearsal"},
        "rehearsal-alike",
    ),
    "not-moved": _advice(
        "The move would lose stored work or data.",
        "Let these threads finish on the old code.",
        {
            "unplaced": "the thread has stored work of a task that the old code is not seen to start",
            "deltas": '"{subject}" is stored as deltas, and its channel or reducer has changed',
            "both names": 'the thread holds "{subject}" under its old name and under its new one',
            "format": "the checkpoint has the format of a LangGraph before 0.5",
            "raises": "making the moved copy raises {error:error}",
        },
    )
    | _advice(
        "The value cannot be converted.",
        "Give the key a function in `[values]` that takes what these threads hold. Its result is stored.",
        {
            "converter": 'the converter of "{subject}" raises {error:error}',
            "unloadable deltas": '"{subject}" is stored as deltas, with an object that no longer loads',
        },
    )
    | _advice(
        "A run may be at work on it, and would act a second time after the move.",
        "Stop all that runs these threads. If the answer was cut off or went to code that skipped it, accept "
        "this: the move drops it, and the question stays open.",
        {"answered": "the thread holds an answer that no node has taken"},
    )
    | _advice(
        "What was proven is no longer what is stored.",
        "Stop all that runs these threads, and run the command again.",
        {"changed": "the thread gained a checkpoint or a write after it was read"},
    )
    | _advice(
        "Its values may have the new form already, and would be converted twice.",
        "Leave out the new code's threads with --thread. If the old code wrote all of these, accept this.",
        {"perhaps new": "the new code may have written the thread"},
    )
    | _advice(
        "Going back would ask its question again, and repeat what has been done since.",
        "Let it finish on the new code, or migrate it with the two versions swapped.",
        {"gone on": "the thread has gone on since it was moved"},
    ),
    "overtaken": _advice(
        "Two copies of the thread are live, so an approval can be acted on twice.",
        "Stop the old code and all that answers by `checkpoint_id`, and see what was done. If the moved copy "
        "has not gone on, --undo gives the thread back with the old code's progress.",
        "the old code went on with the old checkpoint after the move",
    )
    | _advice(
        "The move no longer counts. Unless the thread has finished, it needs another.",
        "Stop the old code, and all that answers by `checkpoint_id`.",
        {"superseded": "the old code went on with the thread after the move, and left the moved copy behind"},
    )
    | _advice(
        "The old code skips a renamed node and drops a renamed key, so it may act unapproved or wrongly.",
        "Stop the old code, and see what the thread did. If it still waits, have it answered again.",
        {
            "passed over": "the moved thread was continued, and no node is seen to have taken the answer",
            "misread": "the old code went on with the moved checkpoint",
        },
    ),
}
for _code in MOVABLE:
    CODES[_code] = {
        how: advice._replace(remedy=(*parts_of(advice.remedy), _OR_MIGRATE))
        for how, advice in CODES[_code].items()
    }
_WRITES = {
    "file": "writes to files",
    "database": "writes to a database",
    "request": "requests",
    "subprocess": "subprocesses",
}
_RAISED = {"ProcessFailure": "hangs or ends its process", "MissingReply": "cannot go on"}


def _error(error: tuple[str, Sequence[tuple[str, str]]]) -> str:
    name, problems = error
    return f"{name} ({'; '.join(f'{field}: {kind}' for field, kind in problems)})" if problems else name


def _way(rejects: bool, number: int) -> str:
    if number:
        return f"with --{'reject' if rejects else 'answer'} {number}"
    return "on rejection" if rejects else "on approval"


FORMS: dict[str, Callable[[Any], str]] = {
    "quoted": lambda names: ", ".join(f'"{name}"' for name in names),
    "paths": lambda paths: ", ".join(paths[:_MOST_PATHS]) + (" and more" if paths[_MOST_PATHS:] else ""),
    "error": _error,
    "raises": lambda name: _RAISED.get(name, f"raises {name}"),
    "plain value": lambda name: "None" if name == "NoneType" else f"a plain {name}",
    "question": lambda number: f"question {number}" if number else "the stored question",
    "times": lambda count: counted(count, "time"),
    "more": lambda is_more: "more" if is_more else "fewer",
    "writes": _WRITES.__getitem__,
    "ways": lambda ways: " and ".join(_way(*way) for way in ways),
}
