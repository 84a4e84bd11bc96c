"""Each reason's code with what it leads to and how to repair it, and the tally of threads by cause."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from replayproof.commands.audit.lists import ThreadLists
from replayproof.model.audit import STATUSES, Cause, Reason, Status, Symptom, Thread

_MOST_CAUSES, _MOST_SYMPTOMS = 200, 10
# The thread's answer goes astray. The scan tells why, and a rehearsal shows what comes of it.
_STRAYINGS = (
    "node-missing",
    "task-lost",
    "task-changed",
    "subgraph-lost",
    "question-removed",
    "question-moved",
)
_SIGNS_OF_STRAYING = {
    ("rehearsal-wait-lost", ""),
    ("rehearsal-answer-ignored", ""),
    ("rehearsal-answer-misdirected", ""),
    ("rehearsal-effects-differ", "astray"),
}
_DRAIN = "or let these threads finish on the old code first."
_REHEARSE = "A rehearsal that gets through settles it."
_UNSEEN = (
    "If it no longer asks these threads, it runs to its end, and a rejection does not stop the action.",
    _REHEARSE,
)
_NOT_THE_APP = "This says nothing about the app, and the thread could not be judged."
_REFUSED = (_NOT_THE_APP, "Give that option, and run the audit again.")
_ALONE = ("That is harmless if today's code treats these threads likewise.", "Give --old to find out.")
_CONFIRM = "Nothing, if this is meant. --show-values prints both."

# A key is a code, or `code/topic`.
ADVICE = {
    "node-missing": (
        "A resume raises nothing and skips the node. The thread looks finished, and if the node was inside "
        "a subgraph, the parent carries on without it.",
        f"Keep a node under the old name, with its edges, {_DRAIN}",
    ),
    "node-missing/send": (
        "A resume raises nothing and drops the work that was sent.",
        f"Keep a node under the old name, with its edges, {_DRAIN}",
    ),
    "node-missing/middleware": (
        "A resume raises nothing and ends the run, so the answer is ignored and the tool never runs.",
        f"Keep the middleware in the agent's list under the same name, {_DRAIN}",
    ),
    "graph-missing": (
        "The server has no graph to run these threads on.",
        "Keep the old name in langgraph.json. If another deployment serves it, name each graph with #name.",
    ),
    "graph-uncertain": (
        "The thread stores no graph_id, so it was given the verdict of the graph that suits it best.",
        "Audit each graph by its #name, and pick its threads with --thread.",
    ),
    "jammed-already": (
        "Model providers refuse such a history, under the old code too. The deploy is not the cause.",
        "Have the code that calls the model give each such call a result in the prompt.",
    ),
    "question-moved/approval-list": (
        "The middleware wants one decision for each listed call. It gets fewer, so the resume raises.",
        "Add the tool to the approval list once these threads have been answered, or have callers send a "
        "decision for its call too.",
    ),
    "question-moved/subgraph": (
        "An answer that is addressed to the old question's id reaches nothing.",
        f"Keep the plain node under this name and give the subgraph another, {_DRAIN}",
    ),
    "question-removed/approval-list": (
        "The tool runs whatever the reviewer says, so a rejection does not stop it.",
        f"Keep the tool on the approval list, and the middleware's mode, {_DRAIN}",
    ),
    "question-removed/unseen": _UNSEEN,
    "question-uncertain/unseen": _UNSEEN,
    "unreadable/stalls": (
        "A resume would do the same. Loading a thread runs the constructors and validators of its classes.",
        "Call get_state on one of these threads to see where it stops. If it is only slow, raise --timeout.",
    ),
    "task-lost": (
        "A resume ends without running the stored work.",
        f"Restore the node's edges and LangGraph's version, {_DRAIN}",
    ),
    "task-changed": (
        "Stored results and answers belong to a task id that no longer comes up, so the work runs again.",
        f"Keep the names of entrypoints, the names and order of @task calls, and the node's joins, {_DRAIN}",
    ),
    "subgraph-lost": (
        "The subgraph's progress and its open question are abandoned.",
        f"Keep calling the subgraph from this node, compiled as before, {_DRAIN}",
    ),
    "subgraph-unseen": (
        "Its nodes and keys were not checked.",
        "Rehearse, or add the subgraph as a node or call it through a module-level name.",
    ),
    "join-never-fires": (
        "The answer is used up, and the run ends normally without the node after the join.",
        f"List the join's sources as before, in the same order, {_DRAIN}",
    ),
    "breakpoint-stuck": (
        "Every resume stops at the breakpoint again, with no error.",
        f"Keep the old node or key in the graph, even if unused, {_DRAIN}",
    ),
    "node-never-ran": (
        "These threads go on without it. That is harmless if it is only a new name for a step that they ran.",
        f"If they need it, have a step after the wait do its work for threads which lack it, {_DRAIN}",
    ),
    "work-skipped": (
        "These threads will never run it.",
        f"Keep a step after the wait that does the work for threads which lack it, {_DRAIN}",
    ),
    "work-repeated": ("Its effects fire a second time.", f"Give its effects an idempotency key, {_DRAIN}"),
    "key-renamed": (
        "The code ahead raises KeyError after the answer is used up, or goes on with a default.",
        "Keep the old key in the state, and read it where the new one has no value.",
    ),
    "key-missing": (
        "The node raises KeyError, perhaps after the answer is used up.",
        f"Read the key with a default that suits these threads, {_DRAIN}",
    ),
    "key-defaulted": (
        "Nothing raises, but these threads go on with the default.",
        f"Confirm that the default suits them, {_DRAIN}",
    ),
    "key-dropped": (
        "The value is gone from the thread at its next checkpoint.",
        "If anything still needs it, keep the key in the state until these threads have finished.",
    ),
    "channel-changed": (
        "The stored value is lost or doubled, or the next write to it raises.",
        f"Keep the channel, reducer or `defer` setting, and put the new one under a new name, {_DRAIN}",
    ),
    "value-type": (
        "Nothing converts it, so the code ahead gets the old type.",
        f"Accept both types in the code ahead, {_DRAIN}",
    ),
    "value-names-node": (
        "If a route is taken from this value, it leads nowhere.",
        "Map the old name to the new one in the routing function.",
    ),
    "class-missing": (
        "The code ahead gets plain data or None in place of the object.",
        "Leave an alias at the old module and name, such as `Order = Purchase`.",
    ),
    "class-not-allowed": (
        "The code ahead gets plain data in place of the object.",
        "Add the class to the serializer's allowed_msgpack_modules, or name it in the state's annotations.",
    ),
    "class-in-script": (
        "Under a server or any other entry point, the value becomes plain data.",
        "Define the class in a module that the script imports, and leave an alias in the script.",
    ),
    "field-missing": (
        "Reading the field raises, perhaps after the answer is used up.",
        "Give the field a default, or read it with one.",
    ),
    "field-renamed": (
        "The stored value is silently replaced by the default.",
        "Accept the old name too. In a pydantic model: Field(validation_alias=AliasChoices(new, old)).",
    ),
    "field-dropped": ("The stored value is lost.", "If anything still needs it, keep the field."),
    "value-rejected": (
        "LangGraph hides the error, and the code ahead gets a value that its class would not accept.",
        "Keep accepting the stored form: restore the member, field or type, or convert it in a validator.",
    ),
    "value-changed": (
        "The code ahead acts on another value than the one that was reviewed.",
        "Keep the field's type and an enum's values, and make validators leave a valid value as it is.",
    ),
    "tool-missing": (
        "An approval is used up, and the model is told that there is no such tool.",
        f"Keep a tool under the old name, {_DRAIN}",
    ),
    "tool-changed": (
        "The call that is approved fails, or runs with other arguments than the reviewer saw.",
        f"Keep the tool's parameters, and give new ones a default, {_DRAIN}",
    ),
    "question-removed": (
        "The node runs to its end whatever the reviewer says, so a rejection does not stop the action.",
        f"Keep the interrupt() call, {_DRAIN}",
    ),
    "question-uncertain": (
        "If the node no longer asks these threads the same questions, their answers go astray.",
        _REHEARSE,
    ),
    "question-moved": (
        "Answers are matched to interrupt() calls by position, so they can reach the wrong question.",
        "Keep the order of the calls, and ask anything new after them or in a node of its own.",
    ),
    "resume-raises": (
        "The thread cannot be resumed, and get_state may raise too.",
        "Give new fields of the state a default, and keep accepting the stored types.",
    ),
    "unreadable": (
        "The thread cannot be resumed, nor can it be told whether it has finished.",
        "If the database is encrypted or pickled, give --serializer or --var LANGGRAPH_AES_KEY. "
        "Otherwise compare the thread's rows with a backup.",
    ),
    "old-format": ("The scan may miss what an upgrade does to it.", "Rehearse with --old-env."),
    "jammed-already/raises": (
        "It cannot be continued today either. The deploy is not the cause.",
        "--show-values prints the message. Have the code accept what the thread holds.",
    ),
    "rehearsal-raises": (
        "The resume fails, perhaps after the answer is used up.",
        "Make that line accept what stored threads hold and what callers send; --show-values prints the "
        "message. If callers change their answers with this deploy, give --old-answer and --old-reject.",
    ),
    "rehearsal-raises/guessed": (
        "No fresh thread gets further, so the guess may be at fault. If it is not, the resume fails.",
        "Give what your callers send: --answer and --reject, --then, --replies or --context.",
    ),
    "rehearsal-wait-lost": (
        "Nobody is shown the question any more.",
        f"Keep the waiting node's name and the edges into it, {_DRAIN}",
    ),
    "rehearsal-wait-lost/later": (
        "These threads go on without an approval that all others need.",
        f"Ask it after the wait too, for threads that have not answered it, {_DRAIN}",
    ),
    "rehearsal-answer-ignored": (
        "What the reviewer says has no effect, so a rejection does not stop the action.",
        f"Keep asking threads that were asked: keep the interrupt() call and the condition that leads to it, "
        f"or the tool on the approval list, {_DRAIN}",
    ),
    "rehearsal-answer-ignored/misread": (
        "The answer is taken, but does not decide as it did.",
        "Keep reading the answers that callers send. If they change with this deploy, give the new ones as "
        "--answer and --reject, and today's as --old-answer and --old-reject.",
    ),
    "rehearsal-answer-ignored/guessed": (
        "If callers send what was guessed, their answer no longer decides.",
        "Give --answer and --reject to be sure.",
    ),
    "rehearsal-answer-ignored/unseen": (
        "An approval may be used up with nothing to come of it.",
        "Give the --answer that callers send, and name what it must do with --effect.",
    ),
    "rehearsal-answer-ignored/inverted": (
        "A rejection leads to an action that you named as needing approval.",
        "Test the answer before the call. If it is meant to fire whatever the answer, add :ungated to it.",
    ),
    "rehearsal-key-changed": (
        "The provider does not know the call for a repeat, and carries it out a second time.",
        f"Keep the old key for threads that began under the old code, {_DRAIN}",
    ),
    "rehearsal-answer-format": (
        "Each code was rehearsed with its own. Callers that keep today's answers are misread, or raise.",
        "Change the callers with the deploy, or accept both forms. To be sure, give --answer and --reject.",
    ),
    "rehearsal-answer-misdirected": (
        "The reviewer answers one question, and the code takes it for another.",
        "Keep the order of the interrupt() calls, and ask anything new after them.",
    ),
    "rehearsal-question-differs": ("The reviewer saw the old question, or will be asked another.", _CONFIRM),
    "rehearsal-effects-differ": (
        "The same answer leads to an action that neither today's threads nor new ones get.",
        f"Make the code ahead accept the values and the position that these threads have stored, {_DRAIN}",
    ),
    "rehearsal-effects-differ/astray": (
        "This is what comes of an answer that is lost, ignored or misrouted.",
        "Repair that cause, which is listed for the same threads.",
    ),
    "rehearsal-effects-differ/shown": (
        "The reviewer approves one thing, and another is done.",
        f"Act on the value that was shown, or ask these threads again after the stored question, {_DRAIN}",
    ),
    "rehearsal-effects-differ/alone": _ALONE,
    "rehearsal-question-differs/alone": _ALONE,
    "rehearsal-effects-differ/meant": ("These threads get the new behaviour.", _CONFIRM),
    "rehearsal-effects-differ/unwitnessed": (
        "The same answer leads to another action. The thread's input is not stored, or does not lead the old "
        "code back to where the thread stands.",
        "Compare with --show-values. If the change is meant, name its path with --ignore.",
    ),
    "rehearsal-writes-differ": (
        "Something that no --effect names is done another number of times.",
        "Name the function that does it with --effect call:module.function, to have its calls compared.",
    ),
    "rehearsal-step-skipped": (
        "These threads end without its work.",
        f"Make the route to it accept the values that these threads have stored, {_DRAIN}",
    ),
    "rehearsal-state-differs": (
        "The same answer leads to another result.",
        "Compare with --show-values. If the change is meant, name its path with --ignore.",
    ),
    "rehearsal-state-differs/meant": ("These threads get the new behaviour.", _CONFIRM),
    "rehearsal-unstable": (
        "Two plays of the same code differ there, so the old and the new cannot be compared.",
        "Script the source of chance with --replies, --stub or --setup, or name the path with --ignore.",
    ),
    "rehearsal-inconclusive": (
        "The rehearsal shows nothing past that point. The answer may not suit these threads, or they are "
        "broken already.",
        "--show-values prints the message. Give an --answer that they accept, and what the app needs: "
        "--context, --configurable, --var, --store-db.",
    ),
    "rehearsal-inconclusive/hindered": (
        "The rehearsal shows nothing past that point.",
        "Give the model's replies with --replies, or replace its client with --setup.",
    ),
    "rehearsal-inconclusive/refused": _REFUSED,
    "refused": _REFUSED,
    "rehearsal-inconclusive/machine": (_NOT_THE_APP, "Mend that, and run the audit again."),
    "rehearsal-inconclusive/masked": (
        "While anything is guessed, a value that may be a secret is masked. So the change was not seen.",
        "Give --permit secrets, or leave nothing to guess with --answer, --replies and --context.",
    ),
    "rehearsal-inconclusive/unguessed": (
        "What an approval does was not rehearsed.",
        "Give what your callers send: --answer and --reject.",
    ),
    "rehearsal-inconclusive/unplayed": ("It was not continued.", "Give its next turn with --then."),
    "rehearsal-alike": (
        "They were not rehearsed, and are likely to be harmed in the same way.",
        "Repair what blocks the rehearsed ones, or leave out --sample.",
    ),
}


class Tally:
    """Counts threads by status and by cause, in memory that does not grow with their number."""

    def __init__(self, spool: Path) -> None:
        self.counts: dict[Status, int] = dict.fromkeys(STATUSES, 0)
        self.lists: ThreadLists[Reason] = ThreadLists(spool, lambda reason: reason.code)
        self._firsts: dict[Reason, tuple[Reason, list[str]]] = {}
        self._symptoms: dict[Reason, dict[tuple[str, str], Symptom]] = {}

    def add(self, threads: Iterable[Thread]) -> None:
        for thread in threads:
            self.counts[thread.status] += 1
            if not thread.reasons:
                continue
            for group, reason in {self._group(each): each for each in self._causes_in(thread)}.items():
                self._firsts.setdefault(
                    group, (reason, [node for node in thread.at if "__start__" not in node])
                )
                self.lists.add(group, thread.thread_id)

    def causes(self) -> list[Cause]:
        """Blocking ones first, then by the number of threads."""
        causes = [
            Cause(
                each.code,
                each.detail,
                each.status,
                group.count,
                group.sample_ids,
                *ADVICE[f"{each.code}/{each.topic}".rstrip("/")],
                group.file,
                self._firsts[each][0].paths,
                self._firsts[each][0].values,
                list(self._symptoms.get(each, {}).values()),
                self._firsts[each][1],
            )
            for each, group in self.lists.groups().items()
        ]
        return sorted(
            causes, key=lambda each: (-STATUSES.index(each.status), -each.count, each.code, each.detail)
        )

    def _causes_in(self, thread: Thread) -> Iterator[Reason]:
        """Its reasons, but for those that follow from another. They are noted as its symptoms."""
        root = None
        for reason in thread.reasons:
            is_sign = (reason.code, reason.topic) in _SIGNS_OF_STRAYING
            if root and is_sign and self._note_symptom(root, reason, thread.thread_id):
                continue
            if not root and reason.status == "blocked" and (is_sign or reason.code in _STRAYINGS):
                root = self._group(reason)
            yield reason

    def _note_symptom(self, cause: Reason, reason: Reason, thread_id: str) -> bool:
        known, key = self._symptoms.setdefault(cause, {}), (reason.code, reason.detail)
        if key in known:
            known[key] = replace(known[key], count=known[key].count + 1)
        elif len(known) < _MOST_SYMPTOMS:
            known[key] = Symptom(*key, 1, [thread_id], reason.paths, reason.values)
        return key in known

    def _group(self, reason: Reason) -> Reason:
        reason = Reason(reason.code, reason.detail, reason.status, reason.topic)
        if reason in self.lists or len(self.lists) < _MOST_CAUSES:
            return reason
        return Reason(
            reason.code,
            "further causes of this kind, which the list of threads names",
            reason.status,
            reason.topic,
        )
