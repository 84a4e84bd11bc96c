"""LangGraph does not wait for a checkpoint's put before it sends the writes that belong to it."""

from replayproof.story import Lab, scenario


@scenario("early_writes_graph.py:graph")
def writes_that_arrive_before_their_checkpoint_are_kept(lab: Lab) -> None:
    """A slow put is overtaken by its step's question, and by the result of a sibling that has finished."""
    with lab.step("writer") as writer:
        passed = writer.start({"order": 7}, order="writes-first").points
    saves = [point.split(":")[1] for point in passed if point.startswith("after:put")]
    lab.check("the last call that the saver gets", saves[-1:], ["put"])
    with lab.step("reader") as reader:
        lab.check("a question that arrived before its checkpoint", reader.state().questions, ["Cancel?"])
        reader.resume("yes")
    lab.check("runs of a sibling whose result arrived before its checkpoint", lab.effects("receipt"), 1)
