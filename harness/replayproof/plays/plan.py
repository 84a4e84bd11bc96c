"""A plan: what is done to one thread, as data. Its moves hold no value of the user's, only places."""

from __future__ import annotations

import itertools
from dataclasses import dataclass, field
from typing import Literal

from replayproof.plays.conversation import Conversation, ModelScript
from replayproof.wire.points import Point
from replayproof.wire.records import Record

Order = Literal["eager", "lag", "writes-first", "free"]
MishapKind = Literal["kill", "failure", "lasting failure", "drop", "cancel", "cut", "stop"]
Ability = Literal["restart", "crash", "delay", "race", "fork", "edit", "order", "second thread", MishapKind]
"""What a host may be able to do beyond sending inputs and answers."""


@dataclass(frozen=True)
class Mishap(Record):
    """Something that cuts a request short."""

    kind: MishapKind
    """A failure is a `ConnectionError`, which retry policies retry. A lasting one is a `RuntimeError`.
    A cut breaks the saver's connection, and a stop is a SIGTERM to a server."""
    point: Point
    """Where. A stream is dropped after the update of `node:NAME`."""


@dataclass(frozen=True)
class Send(Record):
    """The input of a turn, whether or not the thread has finished the one before."""

    turn: int = 0
    mishap: Mishap | None = None


@dataclass(frozen=True)
class Look(Record):
    """Read where a thread stands that somebody else began."""


@dataclass(frozen=True)
class Respond(Record):
    """Answer pause after pause until the turn ends. Questions are numbered from 0 in each turn."""

    pauses: int | None = None
    """Stop after this many."""
    before: int | None = None
    """Stop when the question of this number, or a later one, is open."""
    reject: list[int] = field(default_factory=list)
    only_at: list[str] | None = None
    """The node of each question to expect. Stop at any other, such as a redraft's."""
    pick: int | None = None
    """Of the questions that are open at once, answer only the one at this place, counting round."""
    by_id: bool = False
    restarts: bool = False
    """Each answer arrives at a new process."""
    touch: bool = False
    """First call `update_state` with no change."""
    backwards: bool = False
    """Parallel tools and tasks arrive in the other order."""
    insists: bool = False
    """Continue even if nothing seems to be open."""
    mishap: Mishap | None = None


@dataclass(frozen=True)
class Proceed(Record):
    """Continue a waiting thread with no answer."""

    touch: bool = False
    """First call `update_state`."""


@dataclass(frozen=True)
class AnswerAfterEdit(Record):
    """Call `update_state` with no change, and look at the thread. Then answer by id."""


@dataclass(frozen=True)
class Correct(Record):
    """If a generated value has made the app raise, give the usual answer, or else send the next turn."""


@dataclass(frozen=True)
class Redeliver(Record):
    """Send the last answer once more."""


@dataclass(frozen=True)
class Resend(Record):
    """The request that a kill has cut short comes again, as a client or a queue sends it."""


@dataclass(frozen=True)
class ApproveStale(Record):
    """Approve the question that was open before the one that is open now."""


@dataclass(frozen=True)
class Race(Record):
    """Two processes load the waiting thread. One approves and finishes; then the other goes on."""

    loaded_at: Point
    """The point at which a resume has read all that it will."""
    second_rejects: bool = False


@dataclass(frozen=True)
class RaceTurns(Record):
    """Two processes load the thread, each with one of the next two turns. Then one goes after the other."""

    loaded_at: Point


@dataclass(frozen=True)
class Restart(Record):
    days_later: int = 0


@dataclass(frozen=True)
class Crash(Record):
    """The process is killed while it is idle."""


@dataclass(frozen=True)
class Recover(Record):
    """A new process goes on from the last checkpoint, or sends the input again if that was lost."""

    breakpoints: list[str] = field(default_factory=list)
    """Where the app waits for a person, so that nobody would just continue from there."""
    days_later: int = 0
    restarts: bool = True
    """After a failure, the same process can go on instead."""


@dataclass(frozen=True)
class Fork(Record):
    """Go back to the checkpoint at which a question of this turn was open, and run on from there."""

    question: int


@dataclass(frozen=True)
class ForkTurn(Record):
    """Go back to where the turn before this one ended, and send this turn's input again."""


@dataclass(frozen=True)
class Meanwhile(Record):
    """Make these moves on a second thread, which has the conversation's `other_inputs`."""

    moves: list[Move]


@dataclass(frozen=True)
class IfEnded(Record):
    """Make these moves only if the thread has come to its end."""

    moves: list[Move]


@dataclass(frozen=True)
class WhileWaiting(Record):
    """Make one round of moves after another, for as long as the thread waits."""

    rounds: list[list[Move]]
    most_answers: int
    """Give up on a question that is still open after so many answers."""


Move = (
    (Send | Look | Respond | Proceed | AnswerAfterEdit | Correct | Redeliver | Resend | ApproveStale)
    | (Race | RaceTurns | Restart | Crash | Recover | Fork | ForkTurn)
    | (Meanwhile | IfEnded | WhileWaiting)
)


@dataclass(frozen=True)
class Plan(Record):
    """A plan's id is made of its `repr`, which thus leaves out the user's values."""

    moves: list[Move]
    conversation: Conversation = field(repr=False)
    order: Order = "eager"
    """Whether saves land as early or as late as they may, or the writes early and their checkpoints late."""
    inspects: bool = False
    """Compare what a node is given before and after a pause, which costs a copy of each input."""
    undoubles: str | None = field(default=None, repr=False)
    """With `inspects`: an update that repeats what this key holds replaces it."""
    replies: ModelScript | None = field(default=None, repr=False)
    """What the model says, if not what the host has been told already."""
    reseeded: bool = field(default=False, repr=False)
    """Begin under another hash seed than other plans, as any two real processes have."""
    is_direct: bool = field(default=False, repr=False)
    """Past the app's door or server."""


def needs_of(move: Move) -> set[Ability]:
    wanted: dict[Ability, object] = {}
    match move:
        case Respond():
            wanted = {"restart": move.restarts, "edit": move.touch, "order": move.backwards}
        case Proceed():
            wanted = {"edit": move.touch}
        case Restart():
            wanted = {"restart": True, "delay": move.days_later}
        case Crash():
            wanted = {"crash": True}
        case Resend():
            wanted = {"restart": True}
        case Recover():
            wanted = {"restart": move.restarts, "delay": move.days_later}
        case AnswerAfterEdit():
            wanted = {"edit": True}
        case Race() | RaceTurns():
            wanted = {"race": True}
        case Fork() | ForkTurn():
            wanted = {"fork": True}
        case Meanwhile():
            wanted = {"second thread": True}
        case IfEnded():
            return {ability for inner in move.moves for ability in needs_of(inner)}
        case WhileWaiting():
            return {ability for inner in itertools.chain(*move.rounds) for ability in needs_of(inner)}
    if isinstance(move, Send | Respond) and move.mishap:
        wanted[move.mishap.kind] = True
    return {ability for ability, is_needed in wanted.items() if is_needed}
