"""Histories made by hand, of an app that asks in `review` and pays in `pay`."""

from replayproof.findings.words import words_for
from replayproof.judging.references import JudgedPlay, References, Rules
from replayproof.plays.conversation import Answer
from replayproof.plays.events import Ask, Call, CodeLine, Execution, Started
from replayproof.plays.history import Delivery, Exchange, History, Question, Stop
from replayproof.plays.plan import Mishap
from replayproof.wire.points import Point

KILL = Mishap("kill", Point("effect", "call:bank.pay"))


def points(*spellings):
    return list(map(Point.parse, spellings))


def line(number):
    return CodeLine("app.py", number, f"mark {number}")


def execution(node, attempt=1, task=None):
    task = task or f"/{node} "
    return Execution(node, task, f"{task}{attempt}")


def started(node, attempt=1):
    return Started(execution(node, attempt), 1, "")


def call(effect="pay", attempt=1, *, node="pay", task=None, key=None, raised=None, asks=False, **arguments):
    by = execution(node, attempt, task)
    return Call(by, f"call:bank.{effect}", arguments or {"order": 7}, key, line(20), raised, asks)


def question(node="review", value="Refund?", index=0, **more):
    facts = {"kind": "interrupt", "line": line(10 + index), **more}
    return Question(node=node, task=execution(node).task, index=index, value=value, **facts)


REFUND = question()


def asks(asked=REFUND, attempt=1):
    return Ask(execution(asked.node, attempt), asked.index, asked.value, line=asked.line)


def hears(asked=REFUND, answer=True, attempt=2):
    return Ask(execution(asked.node, attempt), asked.index, asked.value, True, answer, asked.line)


def yes(asked=REFUND, number=0):
    return Delivery(asked, number, Answer("value", True), can_reject=True)


def no(asked=REFUND, number=0, value=False):
    return Delivery(asked, number, Answer("value", value), rejects=True, can_reject=True)


def request(kind, *events, gives=(), waits=(), state=None, returned=None, raised=None, at=None, **more):
    """`at` is the checkpoint that it leaves. One with the mishap `KILL` has no stop."""
    stop = Stop(list(waits), 1, state or {}, returned, at, raised=raised)
    facts = {"turn": 0, "process": 0, "stop": None if more.get("mishap") == KILL else stop, **more}
    return Exchange(kind, deliveries=list(gives), events=list(events), **facts)


def asking(*events, asked=REFUND, **more):
    return request("input", started(asked.node), *events, asks(asked), waits=[asked], **more)


def approving(*events, asked=REFUND, number=0, **more):
    begins = started(asked.node, 2), hears(asked)
    return request("answer", *begins, *events, gives=[yes(asked, number)], **more)


def rejecting(*events, asked=REFUND, number=0, **more):
    begins = started(asked.node, 2), hears(asked, False)
    return request("answer", *begins, *events, gives=[no(asked, number)], **more)


def history(*exchanges, **more):
    return History(list(exchanges), **more)


APPROVED = history(asking(), approving(started("pay"), call()))
REJECTED = history(asking(), rejecting())


def faults(checker, played, rules=None, **references):
    return list(checker(JudgedPlay(played, References(**references), rules or Rules())))


def details(fault):
    return words_for(fault).details


def found(checker, played, rules=None, **references):
    """Each fault's code, verdict and cause."""
    return [(each.code, each.verdict, each.how) for each in faults(checker, played, rules, **references)]
