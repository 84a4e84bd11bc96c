"""A history in plain steps."""

import collections
from collections.abc import Collection

from replayproof.judging.deeds import calls_of
from replayproof.plays.history import Delivery, Exchange, History
from replayproof.plays.plan import Mishap

_DECISIONS = {"edit": " by editing the state", "leave": " by never continuing", "call": " with your function"}
_REQUESTS = {
    "look": "look at the thread",
    "recover": "continue from the last checkpoint",
    "fork": "fork from the earlier checkpoint at which it waited",
    "turn fork": "fork from where the turn before ended, with the same input",
    "again": "deliver the same answer again",
    "edit": "call update_state with no change",
}
_OTHER = "send another input"
_RAISES = {"failure": "ConnectionError", "lasting failure": "RuntimeError"}
_BEFALLS = {
    "kill": "process is killed",
    "cancel": "request is cancelled",
    "cut": "saver's connection breaks",
    "stop": "server gets SIGTERM",
}
_MANNERS = {
    "edit": "call update_state with no change, then {}",
    "answers by id": "{} by id",
    "order": "{}, with parallel work arriving in the other order",
}


def steps_of(history: History) -> list[str]:
    steps, before = [], None
    for exchange in told_exchanges(history):
        steps += meanwhile_told(exchange)
        steps.append(f"{request_told(exchange, before)}{_calls(exchange)} {ending_told(exchange)}")
        before = exchange
    return steps


def told_exchanges(history: History) -> list[Exchange]:
    """A look is a step only if a server acts then, or if it is the last."""
    last = history.exchanges[-1]
    return [own for own in history.exchanges if own.kind != "look" or own.events or own is last]


def meanwhile_told(exchange: Exchange) -> list[str]:
    return [
        f"In a second thread of the same process, {_sent(other, None, ()) if other.deliveries else _OTHER}."
        f"{_calls(other)} {ending_told(other)}"
        for other in exchange.meanwhile
    ]


def _calls(exchange: Exchange) -> str:
    counts = collections.Counter(call.event.effect for call in calls_of(History([exchange])))
    made = ", ".join(f"{name} {count} times" if count > 1 else name for name, count in counts.items())
    return f" It calls {made}." if made else ""


def request_told(exchange: Exchange, before: Exchange | None) -> str:
    new = set(exchange.troubles) - set(before.troubles if before else ())
    what = _REQUESTS.get(exchange.kind) or _sent(exchange, before, new)
    if "two turns" in exchange.troubles:
        return (
            "The second goes on." if exchange.kind == "rival" else "Two turns load the thread. One goes on."
        )
    if "stale answer" in new:
        what = f"approve the earlier question at {exchange.deliveries[0].question.node}"
    elif exchange.caller and exchange.kind == "recover":
        what = "let the serving code recover"
    if before and before.kind == "edit":
        what += " by id"
    if exchange.kind == "rival":
        return f"The second reviewer goes to {what}."
    if "race" in exchange.troubles:
        return f"Two reviewers load the thread. The first goes to {what}."
    if before and before.process != exchange.process:
        what = f"in a new process, {what}"
    return f"Days later, {what}." if "delay" in new else f"{what[0].upper()}{what[1:]}."


def _sent(exchange: Exchange, before: Exchange | None, new_troubles: Collection[str]) -> str:
    if exchange.kind == "input" and before:
        return (
            "send a message over the open question"
            if before.stop and before.stop.waits
            else "send the next turn"
        )
    if exchange.kind == "input":
        return "start a thread"
    what = " and ".join(map(_decision, exchange.deliveries)) or "continue"
    for trouble, manner in _MANNERS.items():
        what = manner.format(what) if trouble in new_troubles else what
    return what


def _decision(delivery: Delivery) -> str:
    verb = "reject" if delivery.rejects else "approve" if delivery.can_reject else "answer"
    if delivery.answer.kind == "continue":
        verb = "continue"
    if delivery.answer.change:
        verb = f"answer {delivery.answer.change}"
    return f"{verb} at {delivery.question.node}{_DECISIONS.get(delivery.answer.kind, '')}"


def ending_told(exchange: Exchange, thread: str = "It") -> str:
    stop, mishap = exchange.stop, exchange.mishap
    if mishap and (stop is None or (stop.raised and stop.raised.origin == "planned")):
        return _cut(mishap)
    assert stop is not None
    befell = f"{_cut(mishap)} " if mishap and mishap.kind in (*_RAISES, "cut") else ""
    if stop.raised:
        return f"{befell}It raises {stop.raised.type}."
    if mishap and mishap.kind == "drop" and exchange.caller:
        befell = f"The client disconnects {_moment(mishap)}. "
    if stop.is_stalled:
        return f"{befell}{thread} has work left, but neither runs nor shows a question."
    if exchange.kind == "look" and stop.checkpoint is None and stop.step is None:
        return "The thread is gone."
    return befell + (f"{thread} waits at {', '.join(stop.nodes)}." if stop.waits else f"{thread} ends.")


def _cut(mishap: Mishap) -> str:
    name = mishap.point.name
    if mishap.kind == "drop":
        return f"The client drops the stream after {name}."
    if mishap.kind in _RAISES:
        return f"{name} does its work, then raises {_RAISES[mishap.kind]}."
    return f"The {_BEFALLS[mishap.kind]} {_moment(mishap)}."


def _moment(mishap: Mishap) -> str:
    point, name = mishap.point, mishap.point.name
    saved = {"put": f"the checkpoint of step {name}", "put_writes": f"the result of {name}"}.get(point.kind)
    if mishap.kind == "cut" or point.edge == "inside":
        moment = f"at {point.step} {point.number} of" if point.edge == "inside" else "before"
        when = f"{moment} the call to {f'save {saved}' if saved else 'load the thread'}"
    elif saved:
        when = f"{point.edge} {saved} is saved"
    else:
        others = {"effect": f"right after {name}", "node": f"as it enters {name}"}
        when = others.get(point.kind, "while it loads the thread")
    return when
