"""A ticket waits in a one-node graph."""

from replayproof.story import Harm, Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import CODE, DOCS

TICKET = {"ticket": "T-1"}
YES, NO, TEXT = {"approve": True}, {"approve": False}, {"approve": "false"}

TRUTHY_TEXT = Hazard(
    harm=Harm("unapproved", 'The answer "false" approves'),
    cause='The answer arrives unchecked, and the string "false" is true to Python.',
    remedy="Accept only a real boolean, and ask again for anything else.",
    source=f"{DOCS}/interrupts",
    documented=False,
)
BAD_ANSWER_STAYS = Hazard(
    harm=Harm("stuck", "An answer that its node raises on jams the thread"),
    cause="An answer is stored before the node reads it. If the node raises on it, every later resume "
    "hands the node that same answer first.",
    remedy="Do not raise on a bad answer: call interrupt() again, or validate before resuming.",
    source=f"{DOCS}/interrupts",
    documented=False,
)
FILE_IS_THE_RUN = Hazard(
    harm=harms.DATABASE_FILE_IS_LOST,
    cause="The file is the only record of the wait, and SQLite silently creates an empty one in its place.",
    remedy="Keep the file on storage that outlives a deploy, and back it up.",
    source=f"{CODE}/checkpoint-sqlite/langgraph/checkpoint/sqlite/__init__.py",
    documented=False,
)
NAME_IS_THE_ADDRESS = Hazard(
    harm=harms.NODE_IS_RENAMED,
    cause="A checkpoint addresses the waiting node by name. Under another name nothing is due, so the "
    "thread looks finished.",
    remedy="Keep a node of the old name until no thread waits in it. `replayproof audit` finds them.",
    source=f"{DOCS}/backward-compatibility",
    documented=False,
)


@scenario("ticket_graph.py:graph", needs={"durable"}, tags={"core"})
def ticket_is_approved_from_a_third_process(lab: Lab) -> None:
    """Start, status and approve are three processes. The pending node clears, and the ticket is approved."""
    with lab.process("start") as starter:
        starter.start(TICKET)
    with lab.process("status") as viewer:
        lab.check("pending before", viewer.state().next, ["review"])
    with lab.process("approve") as approver:
        approver.resume(YES)
        state = approver.state()
    lab.check("pending after", state.next, [])
    lab.check("state", state.values, {**TICKET, "approved": True})
    lab.check("distinct processes", len({starter.pid, viewer.pid, approver.pid}), 3)


@scenario("ticket_graph.py:graph", tags={"core"})
def rejection_is_still_there_later(lab: Lab) -> None:
    """A rejection ends the run, and a later status finds that result."""
    with lab.step("start") as process:
        process.start(TICKET)
    with lab.step("reject") as process:
        lab.check("result", process.resume(NO).value, {**TICKET, "approved": False})
    with lab.step("status") as process:
        state = process.state()
    lab.check("state, later", state.values, {**TICKET, "approved": False})
    lab.check("pending, later", state.next, [])


@scenario("ticket_graph.py:graph", tags={"core"}, headline=headlines.GOES_ON)
def raising_on_a_bad_answer_jams_the_thread(lab: Lab) -> None:
    """The text "false" passes a truthiness test. Raising on it jams the thread; asking again recovers."""
    with lab.step("start") as process:
        for validation in ("truthiness", "raise", "ask again"):
            process.start({**TICKET, "validation": validation}, thread=validation)
    with lab.step("bad answer") as process:
        approved = process.resume(TEXT, thread="truthiness").value.get("approved")
        lab.check('"false" approves', approved, False, hazards=[True], because=TRUTHY_TEXT)
        lab.check(
            "raising refuses it", process.resume(TEXT, thread="raise", may_raise=True).raised, "ValueError"
        )
        asked = process.resume(TEXT, thread="ask again").questions
        lab.check("remedy: asking again refuses it", asked, ["Answer with true or false."])
    with lab.step("valid answer") as process:
        jammed = process.resume(YES, thread="raise", may_raise=True)
        lab.check(
            "after raising, a valid answer raises",
            jammed.raised,
            None,
            hazards=["ValueError"],
            because=BAD_ANSWER_STAYS,
        )
        recovered = process.resume(YES, thread="ask again")
        lab.check(
            "remedy: after asking again, a valid answer approves", recovered.value.get("approved"), True
        )


@scenario("ticket_graph.py:graph", tags={"core"})
def approving_one_ticket_leaves_the_other_waiting(lab: Lab) -> None:
    """Two tickets wait in one store. Approving the first does not touch the second."""
    with lab.step("start") as process:
        for ticket in ("T-1", "T-2"):
            process.start({"ticket": ticket}, thread=ticket)
    with lab.step("approve") as process:
        process.resume(YES, thread="T-1")
    with lab.step("status") as process:
        first, second = process.state(thread="T-1"), process.state(thread="T-2")
    lab.check("first ticket", first.values, {"ticket": "T-1", "approved": True})
    lab.check("second ticket", second.values, {"ticket": "T-2"})
    lab.check("second ticket's question", second.questions, ["Approve T-2?"])


@scenario("ticket_graph.py:graph", needs={"sqlite-file"}, tags={"core"})
def deleted_file_leaves_nothing_to_resume(lab: Lab) -> None:
    """With the checkpoint file gone, no review is pending and nothing says so. A backup brings it back."""
    database = lab.dir / "checkpoints.sqlite"
    with lab.process("start") as process:
        process.start(TICKET)
    backup = database.read_bytes()
    database.unlink()
    lab.fault("delete the file")
    with lab.process("status") as process:
        lab.check("pending", process.state().next, ["review"], hazards=[[]], because=FILE_IS_THE_RUN)
    database.write_bytes(backup)
    lab.fault("restore the backup")
    with lab.process("restored") as process:
        lab.check("remedy: pending, restored", process.state().next, ["review"])


@scenario("ticket_graph.py:graph", needs={"durable"}, tags={"core"}, headline=headlines.RENAMED)
def renaming_the_node_strands_the_review(lab: Lab) -> None:
    """After a rename the approval is swallowed without an error. Keeping the old node lets it finish."""
    with lab.process("start") as process:
        for thread in ("stranded", "kept"):
            process.start(TICKET, thread=thread)
    with lab.process("renamed", "ticket_graph.py:renamed", thread="stranded") as process:
        lab.check(
            "pending", process.state().next, ["human_review"], hazards=[[]], because=NAME_IS_THE_ADDRESS
        )
        process.resume(YES)
        approved = process.state().values
        lab.check(
            "state", approved, {**TICKET, "approved": True}, hazards=[TICKET], because=NAME_IS_THE_ADDRESS
        )
    with lab.process("old node kept", "ticket_graph.py:renamed_keeping_the_old", thread="kept") as process:
        lab.check(
            "remedy: state, with the old node kept", process.resume(YES).value, {**TICKET, "approved": True}
        )


@scenario("ticket_graph.py:with_outbox", tags={"core"})
def outbox_keyed_by_ticket_holds_one_message(lab: Lab) -> None:
    """The review step runs three times for one ticket, and its outbox holds one message for each ticket."""
    with lab.step("start") as process:
        process.start(TICKET)
    with lab.step("bad answer") as process:
        process.resume(TEXT)
    with lab.step("approve") as process:
        process.resume(YES)
        lab.check("runs of the step", lab.runs("review"), 3)
        process.start({"ticket": "T-2"}, thread="another")
    lab.check("outbox", [effect.details["ticket"] for effect in lab.effect_log("queued")], ["T-1", "T-2"])
