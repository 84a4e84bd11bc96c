"""A thread is its id, letter for letter."""

from replayproof.story import Lab, headlines, scenario

KEEPING, ASKING = "notes_graph.py:keeping", "notes_graph.py:asking"


def check_that_they_stay_apart(lab: Lab, threads: list[str]) -> None:
    notes = [f"note {number}" for number in range(len(threads))]
    with lab.process("app") as app:
        for thread, note in zip(threads, notes, strict=True):
            app.start({"note": note}, thread=thread)
        app.resume("yes", thread=threads[0])
        states = [app.state(thread=thread) for thread in threads]
        lab.check(
            "each thread's notes", [state.values.get("notes") for state in states], [[n] for n in notes]
        )
        lab.check("one answered", [state.questions for state in states], [[], *([n] for n in notes[1:])])
        listed = {state.values.get("note") for state in app.history(thread=threads[0])} - {None}
        lab.check("notes in the first thread's history", listed, {notes[0]})


@scenario(ASKING, needs={"interrupt"}, headline=headlines.APART)
def thread_ids_that_differ_by_case_spaces_or_accents_stay_apart(lab: Lab) -> None:
    """Ids that a database's collation may call equal are different threads, each with its own question."""
    check_that_they_stay_apart(lab, ["cafe", "Cafe", "cafe ", " cafe", "caf\u00e9", "cafe\u0301"])


@scenario(ASKING, needs={"interrupt"}, headline=headlines.APART)
def thread_ids_with_wildcards_and_separators_stay_apart(lab: Lab) -> None:
    """Ids that hold wildcards, quotes or separators, or that start with another id, are taken literally."""
    check_that_they_stay_apart(lab, ["a_%", "ab", "a_%:b", "a*", "a/b|c", "a'\"b"])


@scenario(ASKING, needs={"interrupt"}, headline=headlines.APART)
def long_thread_ids_are_not_cut_short(lab: Lab) -> None:
    """Two ids that differ only in their 200th character are different threads."""
    check_that_they_stay_apart(lab, ["x" * 199 + "1", "x" * 199 + "2"])


@scenario(KEEPING, needs={"built-in"})
def uuid_and_its_text_name_one_thread(lab: Lab) -> None:
    """A thread started with a `UUID` object is continued by a request that carries the id as text."""
    thread = "12345678-1234-4234-8234-123456789abc"
    with lab.process("app", thread=thread) as app:
        app.call("start_with_a_uuid", thread)
        app.start({"note": "by text"})
        lab.check("notes", app.state().values.get("notes"), ["by UUID", "by text"])


@scenario(KEEPING, needs={"built-in"})
def run_without_a_thread_id_is_refused(lab: Lab) -> None:
    """A graph that has a saver is invoked with no thread id. It raises before any node runs."""
    with lab.process("app") as app:
        lab.check("raises", app.call("start_without_a_thread", may_raise=True).raised, "ValueError")
    lab.check("nodes run", lab.runs("keep"), 0)
