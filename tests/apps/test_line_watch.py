"""Which of the project's statements and functions a play is seen to run."""

from replayproof.worker.apps.line_watch import compiled_with_notes

SOURCE = b"""
def refund():
    pass
def notify():
    "Tells the customer."
def pay(is_approved):
    "Pays."
    if is_approved:
        refund()
    notify()
"""


def test_a_function_that_does_nothing_is_seen_to_run_and_keeps_its_docstring():
    reached = set()
    app = {"__replayproof_reached__": reached.add}
    exec(compiled_with_notes(SOURCE, "/shop/app.py", "app.py"), app)
    app["pay"](False)
    assert reached == {("app.py", 5, "notify"), ("app.py", 8, "pay"), ("app.py", 10, "pay")}
    app["pay"](True)
    assert {("app.py", 3, "refund"), ("app.py", 9, "pay")} <= reached
    assert (app["notify"].__doc__, app["pay"].__doc__) == ("Tells the customer.", "Pays.")
