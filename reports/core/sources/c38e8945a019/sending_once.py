"""Sending one email, once, and the one that was approved."""

from replayproof.story import Hazard, Lab, harms, headlines, scenario
from replayproof.story.hazards import DOCS

ORDER = {"order": "7", "text": "Write to the customer about order 7."}

EFFECT_PRECEDES_ITS_RECORD = Hazard(
    harm=harms.REPEATED_UNRECORDED,
    cause="An effect happens before its node's result is saved. Killed in between, the node runs again.",
    remedy="Give the effect an idempotency key made of thread id, node and business key.",
    source=f"{DOCS}/durable-execution",
    documented=True,
)
KEY_CHANGES = Hazard(
    harm=harms.REPEATED_UNRECORDED,
    cause="A key that is made anew on each attempt lets every attempt through.",
    remedy="Make the key of thread id, node and business key.",
    source=f"{DOCS}/durable-execution",
    documented=False,
)
GATE_TOO_EARLY = Hazard(
    harm=harms.APPROVED_UNSEEN,
    cause="The text is written after the approval, so nobody has seen what is sent.",
    remedy="Put the gate right before sending, and show the final text in the question.",
    source=f"{DOCS}/interrupts",
    documented=False,
)


def killed_after_sending(lab: Lab, email: dict[str, str]) -> int:
    """How many emails go out in all."""
    before = lab.effects("send")
    thread = email.get("key", "no key")
    lab.process(f"victim, {thread}", thread=thread).start(email, hold_at="effect:send").kill()
    with lab.process(f"recovery, {thread}", thread=thread) as process:
        process.proceed()
        lab.check(f"{thread}: the run finishes", process.state().next, [])
    return lab.effects("send") - before


@scenario("email_graph.py:graph", needs={"durable"}, tags={"core"}, headline=headlines.ACTS_ONCE)
def kill_after_an_effect_repeats_it(lab: Lab) -> None:
    """Killed after sending and before the checkpoint, the recovered run sends again."""
    lab.check("emails", killed_after_sending(lab, ORDER), 1, hazards=[2], because=EFFECT_PRECEDES_ITS_RECORD)
    lab.check("drafts", lab.runs("draft"), 1)


@scenario("email_graph.py:graph", needs={"durable"}, tags={"core"})
def stable_key_sends_once_across_a_kill(lab: Lab) -> None:
    """A key of thread id, node and order sends once across a kill. A key made per attempt does not."""
    lab.check("remedy: emails, stable key", killed_after_sending(lab, {**ORDER, "key": "stable"}), 1)
    lab.check("attempts, stable key", lab.runs("send"), 2)
    changing = killed_after_sending(lab, {**ORDER, "key": "per attempt"})
    lab.check("emails, key per attempt", changing, 1, hazards=[2], because=KEY_CHANGES)


@scenario("email_graph.py:gate_before_sending", needs={"durable"}, tags={"core"})
def gate_belongs_right_before_sending(lab: Lab) -> None:
    """A gate before drafting approves other words than are sent. A gate right before sending does not."""
    for gate, hazards in (("gate_before_drafting", [False]), ("gate_before_sending", [])):
        with lab.process("ask", f"email_graph.py:{gate}", thread=gate) as process:
            shown = process.start(ORDER).questions
        with lab.process("approve", f"email_graph.py:{gate}", thread=gate) as process:
            process.resume(True)
        sent = [effect.details["text"] for effect in lab.effect_log("send")[-1:]]
        name = f"{gate}: what was approved is sent" if hazards else "remedy: what was approved is sent"
        lab.check(name, sent == shown, True, hazards=hazards, because=GATE_TOO_EARLY)
    lab.check("emails", lab.effects("send"), 2)
