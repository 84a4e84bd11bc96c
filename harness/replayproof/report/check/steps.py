"""A history in plain steps."""

import collections
import re

from replayproof.judging.deeds import calls_of
from replayproof.plays.history import Delivery, Exchange, History
from replayproof.plays.plan import Mishap, call_of, is_inside

_DECISIONS = {"edit": " by editing the state", "leave": " by never continuing", "call": " with your function"}


def steps_of(history: History) -> list[str]:
    calls = collections.defaultdict(list)
    for each in calls_of(history):
        calls[each.request].append(each.event.effect)
    steps, before = [], None
    for place, exchange in enumerate(history.exchanges):
        if exchange.kind != "look":
            counts = collections.Counter(calls[place])
            made = [name + f" {count} times" * (count > 1) for name, count in counts.items()]
            parts = [
                request_told(exchange, before),
                f"It calls {', '.join(made)}." * bool(made),
                ending_told(exchange),
            ]
            steps.append(" ".join(filter(None, parts)))
            before = exchange
    return steps


def request_told(exchange: Exchange, before: Exchange | None) -> str:
    new = set(exchange.troubles) - set(before.troubles if before else ())
    if exchange.kind == "input":
        is_open = before and before.stop and before.stop.waits
        what = (
            "start a thread"
            if not before
            else "send a message over the open question"
            if is_open
            else "send the next turn"
        )
    elif exchange.kind == "recover":
        what = "continue from the last checkpoint"
    elif exchange.kind == "fork":
        what = "fork from the earlier checkpoint at which it waited"
    elif exchange.kind == "again":
        what = "deliver the same answer again"
    else:
        what = " and ".join(map(_decision, exchange.deliveries)) or "continue"
        what = "call update_state with no change, then " * ("edit" in new) + what
        what += " by id" * ("answers by id" in new) + ", with parallel work arriving in the other order" * (
            "order" in new
        )
    if "race" in exchange.troubles:
        who = (
            "The second reviewer" if exchange.kind == "rival" else "Two reviewers load the thread. The first"
        )
        return f"{who} goes to {what}."
    setting = ["days later"] * ("delay" in new) + ["in a new process"] * bool(
        before and before.process != exchange.process
    )
    sentence = ", ".join([*setting, what])
    return f"{sentence[0].upper()}{sentence[1:]}."


def _decision(delivery: Delivery) -> str:
    verb = "reject" if delivery.rejects else "approve" if delivery.can_reject else "answer"
    if delivery.answer.kind == "continue":
        verb = "continue"
    return f"{verb} at {delivery.question.node}{_DECISIONS.get(delivery.answer.kind, '')}"


def ending_told(exchange: Exchange) -> str:
    stop, mishap = exchange.stop, exchange.mishap
    if mishap and (stop is None or (stop.raised and stop.raised.origin == "planned")):
        return _cut(mishap)
    assert stop is not None
    befell = f"{_cut(mishap)} " if mishap and mishap.kind.endswith(("failure", "cut")) else ""
    if stop.raised:
        return f"{befell}It raises {stop.raised.type}."
    return befell + (f"It waits at {', '.join(stop.nodes)}." if stop.waits else "It ends.")


def _in_a_saver_call(mishap: Mishap) -> str:
    method, _, saved = call_of(mishap.point).partition("#")[0].partition(":")
    doing = {"put": f"save the checkpoint of step {saved}", "put_writes": f"save the result of {saved}"}
    step = re.sub(r"(?=\d+$)", " ", mishap.point.rpartition("@")[2], count=1)
    when = f"at {step} of" if is_inside(mishap.point) else "before"
    what = "process is killed" if mishap.kind == "kill" else "saver's connection breaks"
    return f"The {what} {when} the call to {doing.get(method, 'load the thread')}."


def _cut(mishap: Mishap) -> str:
    if mishap.kind == "cut" or is_inside(mishap.point):
        return _in_a_saver_call(mishap)
    name = mishap.point.partition("#")[0]
    kind, _, rest = name.removeprefix("before:").removeprefix("after:").partition(":")
    if mishap.kind == "drop":
        return f"The client drops the stream after {rest}."
    if mishap.kind.endswith("failure"):
        return (
            f"{rest} does its work, then raises "
            f"{'ConnectionError' if mishap.kind == 'failure' else 'RuntimeError'}."
        )
    saving = "before" if name.startswith("before:") else "after"
    when = {
        "effect": f"right after {rest}",
        "node": f"as it enters {rest}",
        "put": f"{saving} the checkpoint of step {rest} is saved",
        "put_writes": f"{saving} the result of {rest} is saved",
    }.get(kind, "while it loads the thread")
    return f"The {'process is killed' if mishap.kind == 'kill' else 'request is cancelled'} {when}."
