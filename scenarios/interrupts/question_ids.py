"""Answering by the id that was shown, after something else has happened to the thread."""

from replayproof.story import Harm, Hazard, Lab, scenario
from replayproof.story.hazards import CODE

GRAPH = "claim_graph.py:graph"
ASKED = ["Pay claim 7?"]

EDIT_REPLACES_THE_QUESTION = Hazard(
    harm=Harm("lost", "An edit hides the waiting question, and an answer by its id is dropped"),
    cause="update_state writes a new checkpoint, and the question stays with the old one. Its id is made "
    "from the checkpoint's, so the node asks anew under another id and the answer fits nothing.",
    remedy="After update_state, call invoke(None) so that the node asks again, and answer the new id.",
    source=f"{CODE}/langgraph/langgraph/pregel/_algo.py",
    documented=False,
)
REFUSED_ANSWER_COMES_FIRST = Hazard(
    harm=Harm("stuck", "An answer that its node raises on jams the thread"),
    cause="The refused answer is stored with its task. A later answer by id is put behind it, so "
    "interrupt() returns the refused one again.",
    remedy="Validate before resuming. To free a jammed thread, call update_state(None, as_node=NODE) with "
    "the node before the question, then invoke(None), and answer the new id.",
    source=f"{CODE}/langgraph/langgraph/pregel/_algo.py",
    documented=False,
)


@scenario(GRAPH, needs={"interrupt-ids"})
def question_keeps_its_id_after_an_edit(lab: Lab) -> None:
    """A note is added with `update_state` while a claim waits. It should stay listed, and take its answer."""
    with lab.process("app") as app:
        (shown,) = app.start({"claim": 7}).interrupts
        app.update({"note": "urgent"})
        edited = app.state()
        lab.check("next", edited.next, ["review"])
        lab.check("listed", edited.questions, ASKED, hazards=[[]], because=EDIT_REPLACES_THE_QUESTION)
        seen = [app.resume({shown.id: "yes"}).questions, lab.effects("pay", note="urgent")]
        known = [EDIT_REPLACES_THE_QUESTION.when([ASKED, 0])]
        lab.check("questions and payments after the answer", seen, [[], 1], hazards=known)

        app.start({"claim": 7}, thread="asked again")
        app.update({"note": "checked"}, thread="asked again")
        app.proceed(thread="asked again")
        waiting = app.state(thread="asked again")
        lab.check("remedy: listed after invoke(None)", waiting.questions, ASKED)
        app.resume({question.id: "yes" for question in waiting.interrupts}, thread="asked again")
    lab.check("remedy: payments after an answer by the new id", lab.effects("pay", note="checked"), 1)


@scenario(GRAPH, needs={"interrupt-ids"}, parameters={"refused": ["bare", "by id"]})
def answer_by_id_is_taken_after_a_refused_one(lab: Lab, refused: str) -> None:
    """A node raises on the answer "maybe". The reviewer then sends "yes" by id, which should pay."""
    with lab.process("app") as app:
        (shown,) = app.start({"claim": 7}).interrupts
        maybe = "maybe" if refused == "bare" else {shown.id: "maybe"}
        lab.check('"maybe" raises', app.resume(maybe, may_raise=True).raised, "ValueError")
        seen = [app.resume({shown.id: "yes"}, may_raise=True).raised, lab.effects("pay")]
        known = [REFUSED_ANSWER_COMES_FIRST.when(["ValueError", 0])]
        lab.check('what "yes" raises, and payments', seen, [None, 1], hazards=known)
        if seen[0]:
            app.update(None, as_node="file")
            app.resume({question.id: "yes" for question in app.proceed().interrupts})
            lab.check("remedy: payments once it is asked anew", lab.effects("pay"), 1)
