"""Which shrunk cases a hazard of the catalogue already describes.

A hazard excuses only a case that takes all that it needs and nothing that it does not explain, and only
where its own scenario shows it too. So a release that has mended it gets no excuse, and neither does a saver.
"""

from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from replayproof.catalogue import select
from replayproof.explore.search import SWITCH, THE_STORE
from replayproof.model.exploration import ShrunkCase
from replayproof.model.harms import HarmKind
from replayproof.model.receipt import Receipt
from replayproof.model.verdicts import Hazard
from replayproof.runner import Case, plan
from replayproof.stores import Store, parse_stores

PARALLEL, SEVERAL = "parallel work", "several questions in one task"
SUBGRAPH, CALLED, TASK, SEND, GOTO = "a subgraph", "a called subgraph", "a task", "Send", "Command(goto)"
BARE, IDLE, EXIT = "a bare answer", "continuing with no answer", 'durability="exit"'
FAILURE, ROUTER, RETRY, BREAKPOINT = "a failure", "a failing router", "a retry policy", "a breakpoint"
CACHE, DELTA, FORK, EDIT, KILL = "a cache policy", "a delta channel", "a fork", "an edit", "a kill"
# These only decide which tasks share a step, or what a question sits in.
SHAPES = {PARALLEL, SEVERAL, SUBGRAPH, CALLED, TASK, SEND, GOTO, "answers one at a time", "async", "a loop"}
SHAPES |= {"a nested subgraph", "an entrypoint", "a tool node", "a router", "a join without a barrier"}
SHAPES |= {"a deferred node"}
# Ways for a task to be started once more.
_RERUNS = {IDLE, FAILURE, ROUTER, RETRY, BREAKPOINT, KILL}
_MISROUTED, _REPEATED, _RESULT = {"answer-misrouted"}, {"effect-repeated"}, {"pause-changes-result"}
_ASKS_AGAIN, _ENDS_EARLY = {"question-repeated", "answer-dropped"}, {"work-lost", *_RESULT}
_LISTS_ANSWERED = {"state-misreports: get_state lists an answered question"}


class Known(NamedTuple):
    name: str
    """Its findings' id is made of this, so it never changes."""
    harm: HarmKind
    """Tells it from another hazard that its scenario can show."""
    scenario: str


class CasePattern(NamedTuple):
    symptoms: Collection[str]
    """Each a code, or `code: how`."""
    needs: Collection[str]
    allows: Collection[str] = ()

    def fits(self, shrunk: ShrunkCase) -> bool:
        takes = {*shrunk.takes, THE_STORE} if shrunk.store else {*shrunk.takes}
        has_symptom = shrunk.code in self.symptoms or f"{shrunk.code}: {shrunk.how}" in self.symptoms
        return has_symptom and {*self.needs} <= takes <= {*self.needs, *self.allows, *SHAPES}


# The narrower of two hazards that may fit one case comes first.
KNOWN = {
    Known("LOOKS_FINISHED", "stuck", "next_names_the_node_at_its_second_question"): [
        CasePattern({"state-misreports: the thread looks finished"}, (), _RERUNS),
        # With no question to show, a caller that waits cannot be told from one that has ended.
        CasePattern({"work-lost"}, {BREAKPOINT, CALLED}),
    ],
    Known("QUESTION_STAYS_STORED", "stuck", "answered_branch_is_no_longer_listed"): [
        CasePattern(_LISTS_ANSWERED, {PARALLEL})
    ],
    Known("QUESTION_STAYS_STORED", "stuck", "answered_subgraph_at_a_breakpoint_lists_no_question"): [
        CasePattern(_LISTS_ANSWERED, {SUBGRAPH, BREAKPOINT})
    ],
    Known("SUBGRAPH_COUNTS_AS_WAITING", "stuck", "last_open_question_takes_a_bare_answer"): [
        CasePattern({"run-raises: RuntimeError"}, {BARE, PARALLEL})
    ],
    Known("SUBGRAPH_COUNTS_AS_WAITING", "stuck", "question_beside_a_stopped_subgraph_takes_a_bare_answer"): [
        CasePattern({"run-raises: RuntimeError"}, {BARE, PARALLEL, SUBGRAPH, BREAKPOINT})
    ],
    Known("FAILURE_IS_CACHED", "lost", "cached_node_runs_again_after_it_fails"): [
        CasePattern(_ENDS_EARLY, {CACHE, FAILURE})
    ],
    Known("EDIT_FORGETS_THE_GOTO", "lost", "edit_at_a_breakpoint_keeps_the_goto_target"): [
        CasePattern(_ENDS_EARLY, {EDIT, GOTO}, {BREAKPOINT, CACHE})
    ],
    Known("ID_OF_A_LATER_RELEASE", "unapproved", "second_answer_by_id_reaches_its_question"): [
        CasePattern(_MISROUTED | _ASKS_AGAIN, {SWITCH, THE_STORE, SEVERAL}, {BARE})
    ],
    Known("PAUSE_IS_CACHED", "stuck", "cached_node_takes_its_answer"): [
        CasePattern({"run-raises: IndexError"}, {CACHE})
    ],
    Known("RETRY_COUNTS_ON", "lost", "retried_node_keeps_its_answer"): [
        CasePattern(_ASKS_AGAIN, {FAILURE, RETRY})
    ],
    Known("ROUTER_IS_NOT_RETRIED", "lost", "run_goes_on_after_its_router_fails"): [
        CasePattern(_ENDS_EARLY, {FAILURE, ROUTER}, {CACHE})
    ],
    Known("EDIT_SENDS_AGAIN", "repeated", "edit_after_a_fan_out_does_not_send_again"): [
        CasePattern(_REPEATED | {"question-repeated"}, {EDIT, SEND})
    ],
    Known("UPDATE_FORGETS_THE_STEP", "repeated", "edit_while_a_branch_waits_keeps_its_finished_sibling"): [
        CasePattern(_REPEATED, {EDIT, PARALLEL})
    ],
    Known("FORK_REPLAYS_THE_OTHER_BRANCH", "corrupted", "delta_fork_holds_nothing_of_the_other_branch"): [
        CasePattern(_RESULT | {"fork-differs"}, {DELTA, FORK})
    ],
    Known("EXIT_STORES_THE_DELTA_AGAIN", "corrupted", "delta_write_is_stored_once_under_exit_durability"): [
        CasePattern(_RESULT, {DELTA, EXIT, PARALLEL}),
        # The question of a `Send` is named after its state, so with another state it passes for another.
        CasePattern(_MISROUTED, {DELTA, EXIT, PARALLEL, SEND}),
    ],
    Known(
        "EXIT_SAVES_LOADED_WRITES_AGAIN", "corrupted", "finished_branch_is_booked_once_under_exit_durability"
    ): [CasePattern(_RESULT, {EXIT, PARALLEL}, _RERUNS)],
    Known("EXIT_SAVES_NO_FINISHED_SUBGRAPH", "repeated", "called_subgraph_acts_once_under_exit_durability"): [
        CasePattern(_REPEATED | _MISROUTED | _ASKS_AGAIN, {EXIT, SUBGRAPH}, _RERUNS | {BARE})
    ],
    Known("SUBGRAPH_FORGETS_FINISHED_WORK", "repeated", "finished_branch_in_a_subgraph_is_reused"): [
        CasePattern(_REPEATED, {SUBGRAPH}, _RERUNS)
    ],
    Known("BREAKPOINT_DROPS_THE_ANSWER", "lost", "answer_outlives_a_breakpoint_in_a_called_subgraph"): [
        CasePattern(_ASKS_AGAIN, {BREAKPOINT, CALLED})
    ],
    Known("LAST_ANSWER_IS_NOT_STORED", "lost", "finished_branch_of_a_subgraph_keeps_its_answers"): [
        CasePattern(_ASKS_AGAIN, {THE_STORE, SUBGRAPH, SEVERAL}, _RERUNS),
        # The question that is asked again takes a bare answer that was meant for its sibling.
        CasePattern(_MISROUTED, {THE_STORE, SUBGRAPH, SEVERAL, PARALLEL, BARE}),
    ],
    Known("BARE_ANSWER_LINGERS", "unapproved", "continuing_leaves_the_second_question_open"): [
        CasePattern(_MISROUTED, {BARE, asks_twice}, _RERUNS) for asks_twice in (SEVERAL, TASK)
    ],
    Known(
        "BARE_ANSWER_STAYS_WITH_THE_PARENT", "unapproved", "continuing_leaves_a_subgraphs_next_question_open"
    ): [CasePattern(_MISROUTED, {BARE, SUBGRAPH}, _RERUNS)],
}
NAMES = {known.scenario: known.name for known in KNOWN}


def fitting(shrunk: ShrunkCase) -> Iterator[Known]:
    return (known for known, patterns in KNOWN.items() if any(pattern.fits(shrunk) for pattern in patterns))


def shown_hazard(
    shrunk: ShrunkCase, run: Callable[[Case], Receipt], store: Store
) -> tuple[str, Hazard] | None:
    """The first scenario that fits the case and shows its hazard in the case's place, with that hazard."""
    # Some scenarios need a store that outlives a process, and one hazard needs a sync one.
    stores = [store] if shrunk.store else [*parse_stores(["memory"]), store]
    for known in fitting(shrunk):
        (scenario,) = select([known.scenario])
        switching = [Case(scenario, tuple(shrunk.environments), store, switch_at=1)]
        for case in switching if shrunk.environments[1:] else plan([scenario], shrunk.environments, stores):
            receipt = run(case)
            causes = {cause for cause, harm in receipt.about.harms.items() if harm.kind == known.harm}
            for judgement in receipt.findings:
                if judgement.hazard and judgement.hazard.cause in causes:
                    return known.scenario, judgement.hazard
    return None
