"""Which shrunk cases a hazard of the catalogue already describes.

A hazard excuses only a case that takes all that it needs and nothing that it does not explain, and only
where its own scenario shows it too. So a release that has mended it gets no excuse, and neither does a saver.
"""

import functools
from dataclasses import dataclass

from replayproof.catalogue import select
from replayproof.explore.search import SWITCH
from replayproof.model.exploration import ShrunkCase
from replayproof.model.verdicts import Hazard
from replayproof.runner import Case, Workbench, plan
from replayproof.stores import Store, parse_stores
from replayproof.story import Scenario

PARALLEL, SEVERAL, IN_TURN = "parallel work", "several questions in one task", "answers one at a time"
SUBGRAPH, CALLED, TASK = "a subgraph", "a called subgraph", "a task"
BARE, IDLE, EXIT = "a bare answer", "continuing with no answer", 'durability="exit"'
FAILURE, ROUTER, RETRY, BREAKPOINT = "a failure", "a failing router", "a retry policy", "a breakpoint"
CACHE = "a cache policy"
DELTA, FORK, EDIT, KILL = "a delta channel", "a fork", "an edit", "a kill"
# These only decide which tasks share a step, or what a question sits in.
_SHAPES = {
    PARALLEL,
    SEVERAL,
    IN_TURN,
    SUBGRAPH,
    CALLED,
    TASK,
    "a nested subgraph",
    "an entrypoint",
    "a tool node",
    "Send",
    "a router",
    "Command(goto)",
    "a join without a barrier",
    "a loop",
    "a deferred node",
    "async",
}
# Ways for a task to be started once more.
_REPEATS = (IDLE, FAILURE, ROUTER, RETRY, BREAKPOINT, KILL)
_ASKS_AGAIN = ("question-repeated", "answer-dropped")
_LISTS_ANSWERED = ("state-misreports: get_state lists an answered question",)
_RESULT = "pause-changes-result"


@dataclass(frozen=True)
class Known:
    name: str
    """Of the hazard, in the file of its scenario."""
    scenario: str
    symptoms: tuple[str, ...]
    """Each a code, or `code: how`."""
    needs: tuple[str, ...]
    allows: tuple[str, ...] = ()
    is_of_sql_savers: bool = False

    @functools.cached_property
    def story(self) -> Scenario:
        return select([self.scenario])[0]

    @property
    def hazard(self) -> Hazard:
        hazard: Hazard = self.story.story.__globals__[self.name]
        return hazard

    def fits(self, shrunk: ShrunkCase) -> bool:
        has_symptom = {shrunk.code, f"{shrunk.code}: {shrunk.how}"} & {*self.symptoms}
        takes = {*self.needs} <= {*shrunk.takes} <= {*self.needs, *self.allows, *_SHAPES}
        needs_store = self.is_of_sql_savers or SWITCH in self.needs
        return bool(has_symptom) and takes and needs_store == (shrunk.store is not None)

    def is_shown(self, bench: Workbench, environments: list[str], store: Store) -> bool:
        # Some scenarios need a store that outlives a process, and one hazard needs a sync one.
        stores = [store] if self.is_of_sql_savers else [*parse_stores(["memory"]), store]
        cases = plan([self.story], environments[:1], stores)
        if environments[1:]:
            cases = [Case(self.story, tuple(environments), store, switch_at=1)]
        found = (finding for case in cases for finding in bench.run_aside(case).findings)
        return any(each.hazard and each.hazard.cause == self.hazard.cause for each in found)


# The narrower of two entries that may fit one case comes first.
KNOWN = (
    Known(
        "LOOKS_FINISHED",
        "next_names_the_node_at_its_second_question",
        ("state-misreports: the thread looks finished",),
        (),
        _REPEATS,
    ),
    Known("QUESTION_STAYS_STORED", "answered_branch_is_no_longer_listed", _LISTS_ANSWERED, (PARALLEL,)),
    Known(
        "QUESTION_STAYS_STORED",
        "answered_subgraph_at_a_breakpoint_lists_no_question",
        _LISTS_ANSWERED,
        (SUBGRAPH, BREAKPOINT),
    ),
    Known(
        "SUBGRAPH_COUNTS_AS_WAITING",
        "last_open_question_takes_a_bare_answer",
        ("run-raises: RuntimeError",),
        (BARE, PARALLEL),
    ),
    Known(
        "SUBGRAPH_COUNTS_AS_WAITING",
        "question_beside_a_stopped_subgraph_takes_a_bare_answer",
        ("run-raises: RuntimeError",),
        (BARE, PARALLEL, SUBGRAPH, BREAKPOINT),
    ),
    # With no question to show, a caller that waits cannot be told from one that has ended.
    Known(
        "LOOKS_FINISHED", "next_names_the_node_at_its_second_question", ("work-lost",), (BREAKPOINT, CALLED)
    ),
    Known(
        "FAILURE_IS_CACHED", "cached_node_runs_again_after_it_fails", ("work-lost", _RESULT), (CACHE, FAILURE)
    ),
    Known(
        "EDIT_FORGETS_THE_GOTO",
        "edit_at_a_breakpoint_keeps_the_goto_target",
        ("work-lost", _RESULT),
        (EDIT, "Command(goto)"),
        (BREAKPOINT, CACHE),
    ),
    Known(
        "ID_OF_A_LATER_RELEASE",
        "second_answer_by_id_reaches_its_question",
        ("answer-misrouted", *_ASKS_AGAIN),
        (SWITCH, SEVERAL),
        (BARE,),
    ),
    Known("PAUSE_IS_CACHED", "cached_node_takes_its_answer", ("run-raises: IndexError",), (CACHE,)),
    Known("RETRY_COUNTS_ON", "retried_node_keeps_its_answer", _ASKS_AGAIN, (FAILURE, RETRY)),
    Known(
        "ROUTER_IS_NOT_RETRIED",
        "run_goes_on_after_its_router_fails",
        ("work-lost", _RESULT),
        (FAILURE, ROUTER),
        (CACHE,),
    ),
    Known(
        "EDIT_SENDS_AGAIN",
        "edit_after_a_fan_out_does_not_send_again",
        ("effect-repeated", "question-repeated"),
        (EDIT, "Send"),
    ),
    Known(
        "UPDATE_FORGETS_THE_STEP",
        "edit_while_a_branch_waits_keeps_its_finished_sibling",
        ("effect-repeated",),
        (EDIT, PARALLEL),
    ),
    Known(
        "FORK_REPLAYS_THE_OTHER_BRANCH",
        "delta_fork_holds_nothing_of_the_other_branch",
        (_RESULT, "fork-differs"),
        (DELTA, FORK),
    ),
    Known(
        "EXIT_STORES_THE_DELTA_AGAIN",
        "delta_write_is_stored_once_under_exit_durability",
        (_RESULT,),
        (DELTA, EXIT, PARALLEL),
    ),
    # The question of a `Send` is named after its state, so with another state it passes for another question.
    Known(
        "EXIT_STORES_THE_DELTA_AGAIN",
        "delta_write_is_stored_once_under_exit_durability",
        ("answer-misrouted",),
        (DELTA, EXIT, PARALLEL, "Send"),
    ),
    Known(
        "EXIT_SAVES_LOADED_WRITES_AGAIN",
        "finished_branch_is_booked_once_under_exit_durability",
        (_RESULT,),
        (EXIT, PARALLEL),
        _REPEATS,
    ),
    Known(
        "EXIT_SAVES_NO_FINISHED_SUBGRAPH",
        "called_subgraph_acts_once_under_exit_durability",
        ("effect-repeated", "answer-misrouted", *_ASKS_AGAIN),
        (EXIT, SUBGRAPH),
        (*_REPEATS, BARE),
    ),
    Known(
        "SUBGRAPH_FORGETS_FINISHED_WORK",
        "finished_branch_in_a_subgraph_is_reused",
        ("effect-repeated",),
        (SUBGRAPH,),
        _REPEATS,
    ),
    Known(
        "BREAKPOINT_DROPS_THE_ANSWER",
        "answer_outlives_a_breakpoint_in_a_called_subgraph",
        _ASKS_AGAIN,
        (BREAKPOINT, CALLED),
    ),
    Known(
        "LAST_ANSWER_IS_NOT_STORED",
        "finished_branch_of_a_subgraph_keeps_its_answers",
        _ASKS_AGAIN,
        (SUBGRAPH, SEVERAL),
        _REPEATS,
        is_of_sql_savers=True,
    ),
    # The question that is asked again takes a bare answer that was meant for its sibling.
    Known(
        "LAST_ANSWER_IS_NOT_STORED",
        "finished_branch_of_a_subgraph_keeps_its_answers",
        ("answer-misrouted",),
        (SUBGRAPH, SEVERAL, PARALLEL, BARE),
        is_of_sql_savers=True,
    ),
    Known(
        "BARE_ANSWER_LINGERS",
        "continuing_leaves_the_second_question_open",
        ("answer-misrouted",),
        (BARE, SEVERAL),
        _REPEATS,
    ),
    Known(
        "BARE_ANSWER_LINGERS",
        "continuing_leaves_the_second_question_open",
        ("answer-misrouted",),
        (BARE, TASK),
        _REPEATS,
    ),
    Known(
        "BARE_ANSWER_STAYS_WITH_THE_PARENT",
        "continuing_leaves_a_subgraphs_next_question_open",
        ("answer-misrouted",),
        (BARE, SUBGRAPH),
        _REPEATS,
    ),
)


def describing_scenario(shrunk: ShrunkCase, bench: Workbench, store: Store) -> str | None:
    fitting = (each for each in KNOWN if each.fits(shrunk))
    return next((each.scenario for each in fitting if each.is_shown(bench, shrunk.environments, store)), None)


def known_hazard(shrunk: ShrunkCase) -> Known | None:
    return next((each for each in KNOWN if each.scenario == shrunk.known), None)
