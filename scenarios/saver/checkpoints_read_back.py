"""What every saver owes its checkpoints. Each check is named for the fault that it would show."""

import itertools

from replayproof.story import Hazard, Lab, harms, scenario

GRAPH = "counter_graph.py:graph"
NO_SUCH_ID = "1f000000-0000-6000-8000-000000000000"

JSONB_REFUSES_NUL = Hazard(
    harm=harms.REFUSED_BY_JSONB,
    cause="PostgresSaver keeps a plain string channel in a jsonb column, which cannot hold U+0000.",
    remedy="Strip NUL characters from text such as a PDF's, or keep the text in a list or a dict.",
    source="https://www.postgresql.org/docs/current/datatype-json.html",
    documented=False,
)


@scenario(GRAPH)
def checkpoints_keep_their_order_parents_and_metadata(lab: Lab) -> None:
    """Twelve steps, so that a number sorted as text would show, are read back one by one."""
    with lab.step("writer") as writer:
        writer.start({"title": "set once", "until": 12})
    with lab.step("reader") as reader:
        latest, history = reader.state(), reader.history()
    lab.check("get_tuple returns the latest checkpoint", latest.values.get("counted"), list(range(1, 13)))
    lab.check("a channel that no later step wrote is kept", latest.values.get("title"), "set once")
    counted = [len(state.values.get("counted", [])) for state in history]
    if lab.check("list returns every checkpoint, newest first", counted, [*range(12, -1, -1), 0]):
        metadata = [(state.step, state.source) for state in history]
        lab.check(
            "metadata is kept", metadata, [*((step, "loop") for step in range(12, -1, -1)), (-1, "input")]
        )
        links = [newer.parent == older.checkpoint for newer, older in itertools.pairwise(history)]
        lab.check("each checkpoint links to its parent", [*links, history[-1].parent is None], [True] * 14)
        lab.check("get_tuple links to the parent too", latest.parent == history[1].checkpoint, True)


@scenario(GRAPH)
def list_honours_limit_before_and_filter(lab: Lab) -> None:
    """Paging and searching a thread's history, as get_state_history does."""
    with lab.process("only") as process:
        process.start({"until": 4})
        third = next((state.checkpoint for state in process.history() if state.step == 3), None)
        if not lab.check("the metadata of a listed checkpoint names step 3", third is not None, True):
            return
        for name, options, steps in (
            ("limit", {"limit": 2}, [4, 3]),
            ("before", {"before": third}, [2, 1, 0, -1]),
            ("before with limit", {"before": third, "limit": 2}, [2, 1]),
            ("a filter on text", {"filter": {"source": "input"}}, [-1]),
            ("a filter on a number", {"filter": {"step": 0}}, [0]),
            ("every key of a filter", {"filter": {"source": "input", "step": 2}}, []),
            ("the filter before the limit", {"filter": {"source": "input"}, "limit": 1}, [-1]),
        ):
            lab.check(f"list honours {name}", process.call("listed_steps", options).value, steps)


@scenario(GRAPH)
def checkpoint_is_found_by_its_id_alone(lab: Lab) -> None:
    """An id gives that checkpoint. An unknown id, or another thread's, gives nothing."""
    with lab.process("only", thread="mine") as process:
        process.start({"until": 2}, thread="theirs")
        process.start({"until": 2})
        history = process.history()
        first = min(history, key=lambda state: state.step or 0).checkpoint if history else {}
        unknown = {"checkpoint_ns": "", "checkpoint_id": NO_SUCH_ID}
        for name, thread, checkpoint, step in (
            ("get_tuple honours checkpoint_id", "mine", first, -1),
            ("an unknown checkpoint_id finds nothing", "mine", unknown, None),
            ("another thread's checkpoint_id finds nothing", "theirs", first, None),
        ):
            lab.check(name, process.call("step_of", thread, checkpoint).value, step)


@scenario(GRAPH)
def checkpoint_that_is_put_again_keeps_its_place(lab: Lab) -> None:
    """A put whose reply was lost is sent again: at once, or only after the next checkpoint has been saved."""
    for thread, step in (("at once", 2), ("late", 1)):
        with lab.process(thread, thread=thread) as process:
            process.start({"until": 2})
            found = [state.checkpoint for state in process.history() if state.step == step]
            if not lab.check(f"listed checkpoints of step {step}", len(found), 1):
                return
            process.call("put_again", found[0])
            listed = process.call("listed_steps", {}).value
            lab.check(f"a put retried {thread} is listed once, in its place", listed, [2, 1, 0, -1])
            lab.check(f"the latest step after a put retried {thread}", process.state().step, 2)


@scenario(GRAPH)
def fork_leaves_the_values_of_the_other_branch(lab: Lab) -> None:
    """Two children of one checkpoint change the same channel, so each gives it the next version."""
    with lab.process("only") as process:
        process.start({"title": "parent", "until": 1})
        parent = process.state().checkpoint
        forks = [process.update({"title": title}, checkpoint=parent).value for title in ("first", "second")]
        titles = [process.state(checkpoint=fork).values.get("title") for fork in forks]
    lab.check("two forks do not share a stored value", titles, ["first", "second"])


@scenario("counter_graph.py:nested")
def subgraph_checkpoints_stay_in_their_namespace(lab: Lab) -> None:
    """A waiting subgraph's checkpoints are newer than its parent's, and must not be taken for them."""
    with lab.step("writer") as writer:
        writer.start({"title": "parent"})
    with lab.step("reader") as reader:
        lab.check("get_tuple keeps to the parent's namespace", reader.state().next, ["review"])
        lab.check("list keeps to the parent's namespace", reader.call("listed_steps", {}).value, [0, -1])
        inner = [task.state and task.state.next for task in reader.state(subgraphs=True).tasks]
        lab.check("get_tuple finds the subgraph's checkpoint", inner, [["ask"]])
        lab.check("result", reader.resume("answered").value, {"title": "answered", "counted": []})


@scenario(GRAPH)
def editing_a_loaded_checkpoint_changes_nothing_stored(lab: Lab) -> None:
    """A saver that caches must hand out copies: nodes and reducers edit what they are given."""
    with lab.process("only") as process:
        process.start({"until": 2})
        process.call("edit_what_was_read")
        lab.check("get_tuple returns a copy", process.state().values.get("counted"), [1, 2])


@scenario(GRAPH)
def text_with_a_nul_character_is_saved(lab: Lab) -> None:
    """Text taken from PDFs and tool output often holds U+0000."""
    with lab.process("only") as process:
        raised = process.start({"title": "a\0b", "until": 1}, may_raise=True).raised
        saved = raised or process.state().values.get("title")
        lab.check("the text", saved, "a\0b", hazards=["UntranslatableCharacter"], because=JSONB_REFUSES_NUL)
        process.start({"title": ["a\0b"], "until": 1}, thread="in a list")
        lab.check(
            "remedy: the text, in a list", process.state(thread="in a list").values.get("title"), ["a\0b"]
        )
